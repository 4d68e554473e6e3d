// Package crd keeps the addition on the NodePool CRD, and tells the controller whether it is there.
// It imports addition, patch and mirror.
package crd

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"

	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

const (
	// pauseAfterRefusal is how long the CRD is left alone once it is forbidden or keeps being reverted.
	pauseAfterRefusal = time.Hour
	// tick is how often a pause is checked against the clock. A tick sends no request.
	tick = time.Second
	// doubtedRefusals is how often in a row a watch that has worked is tried again though forbidden. An API
	// server that has just started forbids everything until it has loaded its roles.
	doubtedRefusals = 6
)

// Keeper follows the CRD.
type Keeper struct {
	client   Client
	extender extender
	clock    clock.PassiveClock
	onChange func()

	presence  atomic.Int32
	known     chan struct{}
	knownOnce sync.Once
	doubted   atomic.Bool
	// notice is the last explanation logged, so that each is logged once.
	notice string
}

// Options configure a Keeper.
type Options struct {
	// Extend allows the keeper to make the addition.
	Extend bool
	Clock  clock.PassiveClock
	// OnChange is called when Presence has changed, and OnWrite with the outcome of each patch.
	OnChange func()
	OnWrite  func(error)
}

// New returns a keeper that has yet to run.
func New(client Client, options Options) *Keeper {
	return &Keeper{
		client:   client,
		extender: extender{client: client, enabled: options.Extend, clock: options.Clock, onWrite: options.OnWrite},
		clock:    options.Clock,
		onChange: options.OnChange,
		known:    make(chan struct{}),
	}
}

// Known is closed once Presence has an answer.
func (k *Keeper) Known() <-chan struct{} { return k.known }

// Presence tells whose status.disruption the CRD has.
func (k *Keeper) Presence() extension.Presence { return extension.Presence(k.presence.Load()) }

// Doubt reports that the server has pruned the field. A keeper that may not watch the CRD looks again.
func (k *Keeper) Doubt() { k.doubted.Store(true) }

// Run keeps the addition until the context ends.
func (k *Keeper) Run(ctx context.Context) {
	for ctx.Err() == nil {
		k.watchUntilForbidden(ctx)
		k.pauseBlind(ctx)
	}
}

func (k *Keeper) watchUntilForbidden(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()

	newest := make(latest, 1)
	var wasDown bool
	var patience int
	watching.Go(func() {
		k.client.source().Follow(ctx, newest, func(err error) {
			switch {
			case errors.Is(err, kube.ErrGap):
				return
			case err == nil:
				patience = doubtedRefusals
			case apierrors.IsForbidden(err):
				if patience--; patience < 0 {
					stop()
				}
			case !wasDown:
				logr.FromContextOrDiscard(ctx).Error(err, "cannot watch the NodePool CRD; trying again until the API server answers")
			}
			wasDown = err != nil
		})
	})
	for ticks := time.Tick(tick); ; {
		select {
		case <-ctx.Done():
			return
		case crd := <-newest:
			k.extender.see(crd)
		case <-ticks:
		}
		if presence, hindrance, decided := k.extender.tend(ctx); decided {
			k.conclude(ctx, presence, hindrance)
		}
	}
}

// pauseBlind passes the pause for which the CRD may not be read, and goes by the published schema.
func (k *Keeper) pauseBlind(ctx context.Context) {
	k.Doubt()
	for end, ticks := k.clock.Now().Add(pauseAfterRefusal), time.Tick(tick); ctx.Err() == nil && k.clock.Now().Before(end); {
		if k.doubted.Swap(false) {
			presence, err := k.client.publishedPresence(ctx)
			if err == nil || apierrors.IsForbidden(err) {
				k.conclude(ctx, presence, readForbidden)
			} else {
				k.Doubt()
			}
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

func (k *Keeper) conclude(ctx context.Context, presence extension.Presence, why hindrance) {
	if notice := explain(presence, why); notice != k.notice {
		k.notice = notice
		logr.FromContextOrDiscard(ctx).Info(notice)
	}
	changed := extension.Presence(k.presence.Swap(int32(presence))) != presence
	k.knownOnce.Do(func() { close(k.known) })
	if changed {
		k.onChange()
	}
}

// latest is a sink that holds only the newest CRD, or nil for one that is gone.
type latest chan *extension.CRD

func (l latest) Put(crd *extension.CRD) {
	select {
	case <-l:
	default:
	}
	l <- crd
}

func (l latest) Delete(*extension.CRD) { l.Put(nil) }

func (l latest) Replace(crds []*extension.CRD) { l.Put(append(crds, nil)[0]) }
