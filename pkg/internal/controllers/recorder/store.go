package recorder

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot/record"
)

const (
	// Without the CRD or the permission, we look again when there is something to record, or after a long time.
	minRetryDelay = 10 * time.Second
	maxRetryDelay = time.Hour
	// retentionInterval is how often records are checked for their age, which takes no request.
	retentionInterval = 10 * time.Second
)

var (
	errOff       = errors.New("recording is off")
	errNotListed = errors.New("the records have not been listed yet")
)

// store is the DisruptionRecords of the cluster.
type store struct {
	options Options
	lives   *observe.Lives
	client  publish.Records
	count   func(error)

	wanted, changed chan struct{}
	// unavailable is why the records cannot be had, or nil.
	unavailable atomic.Pointer[error]
	isFailing   atomic.Bool
}

func newStore(config *rest.Config, options Options, count func(error)) (*store, error) {
	lives, livesErr := observe.NewLives(config)
	client, clientErr := publish.NewRecords(config)
	s := &store{options: options, lives: lives, client: client, count: count, wanted: make(chan struct{}, 1), changed: make(chan struct{}, 1)}
	lives.OnChange = func() { signal(s.changed) }
	if options.Retention == 0 {
		s.unavailable.Store(&errOff)
	}
	return s, errors.Join(livesErr, clientErr)
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (s *store) whyUnavailable() error { return lo.FromPtr(s.unavailable.Load()) }

// follow watches the records for as long as they can be had.
func (s *store) follow(ctx context.Context, track func(context.Context, string) func(error)) {
	for ctx.Err() == nil {
		watching, stop := context.WithCancel(ctx)
		report := track(watching, record.Resource)
		s.lives.Follow(watching, func(err error) {
			if !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
				if report(err); err == nil {
					s.unavailable.Store(nil)
				}
				return
			}
			if s.unavailable.Swap(&err) == nil {
				logr.FromContextOrDiscard(ctx).Info("keeping no history; to have one, install the DisruptionRecord CRD and grant the "+
					"RBAC permissions on it, as the chart does", "cause", string(apierrors.ReasonForError(err)))
			}
			stop()
		})
		stop()
		select {
		case <-ctx.Done():
		case <-time.After(minRetryDelay):
		}
		select {
		case <-ctx.Done():
		case <-s.wanted:
		case <-time.After(maxRetryDelay):
		}
	}
}

func (s *store) create(ctx context.Context, name string, r record.Record) error {
	return s.write(ctx, func(ctx context.Context) error {
		err := s.client.Create(ctx, name, r)
		// The reply to an earlier try was lost, or the last leader was quicker than the watch.
		if apierrors.IsAlreadyExists(err) {
			return s.client.Amend(ctx, name, record.Record{DrainedTime: r.DrainedTime, EndTime: r.EndTime, HeldBy: r.HeldBy})
		}
		return err
	})
}

func (s *store) amend(ctx context.Context, name string, r record.Record) error {
	return s.write(ctx, func(ctx context.Context) error {
		err := s.client.Amend(ctx, name, r)
		if apierrors.IsNotFound(err) {
			return s.client.Create(ctx, name, r)
		}
		return err
	})
}

// write logs only the first of a run of failures.
func (s *store) write(ctx context.Context, request func(context.Context) error) error {
	if _, isListed := s.lives.Get(""); !isListed {
		signal(s.wanted)
		return errNotListed
	}
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := request(limited)
	s.count(err)
	if wasFailing := s.isFailing.Swap(err != nil); err != nil && !wasFailing && ctx.Err() == nil {
		logr.FromContextOrDiscard(ctx).Error(err, "cannot write DisruptionRecords; the status is not affected")
	}
	return err
}

// retain deletes the records that are too old or too many, but for those of nodes that are still going.
func (s *store) retain(ctx context.Context, isLeaving func(name string) bool) {
	for {
		lives := slices.DeleteFunc(s.lives.List(), func(life *snapshot.Life) bool { return life.Open != nil && isLeaving(life.Name) })
		changed := s.changed
		for _, life := range s.due(lives) {
			if s.write(ctx, func(ctx context.Context) error { return s.client.Delete(ctx, life.Name) }) != nil {
				changed = nil
				break
			}
		}
		// The watch brings the deletions meanwhile, and a burst of records makes one round.
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(retentionInterval):
		}
	}
}

func (s *store) due(lives []*snapshot.Life) []*snapshot.Life {
	oldest := s.options.Clock.Now().Add(-s.options.Retention)
	count := max(s.lives.Len()-s.options.Limit, lo.CountBy(lives, func(life *snapshot.Life) bool { return life.LastTime.Before(oldest) }))
	if count <= 0 {
		return nil
	}
	slices.SortFunc(lives, func(a, b *snapshot.Life) int {
		return cmp.Or(a.LastTime.Compare(b.LastTime), cmp.Compare(a.Name, b.Name))
	})
	return lo.Slice(lives, 0, count)
}
