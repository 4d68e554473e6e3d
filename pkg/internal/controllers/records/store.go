package records

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
)

const (
	// Without the CRD or the permission, we look again when there is something to record, or after a long time.
	minRetryDelay = 10 * time.Second
	maxRetryDelay = time.Hour
)

var (
	errOff       = errors.New("recording is off")
	errNotListed = errors.New("the records have not been listed yet")
)

// store is the DisruptionRecords of the cluster.
type store struct {
	options Options
	records *cluster.Records
	client  *client
	count   func(error)

	wanted, changed chan struct{}
	// unavailable is why the records cannot be had, or nil.
	unavailable atomic.Pointer[error]
	isFailing   atomic.Bool
}

func newStore(config *rest.Config, options Options, count func(error)) (*store, error) {
	s := &store{options: options, count: count, wanted: make(chan struct{}, 1), changed: make(chan struct{}, 1)}
	var recordsErr, clientErr error
	s.records, recordsErr = cluster.NewRecords(config, func() { signal(s.changed) })
	s.client, clientErr = newClient(config)
	if options.Retention == 0 {
		s.unavailable.Store(&errOff)
	}
	return s, errors.Join(recordsErr, clientErr)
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
		report := track(watching, v1.RecordResource)
		s.records.Follow(watching, func(err error) {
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

func (s *store) create(ctx context.Context, name string, r v1.Record) error {
	return s.write(ctx, func(ctx context.Context) error {
		err := s.client.Create(ctx, name, r)
		// The reply to an earlier try was lost, or the last leader was quicker than the watch.
		if apierrors.IsAlreadyExists(err) {
			return s.client.Amend(ctx, name, v1.Record{DrainedTime: r.DrainedTime, EndTime: r.EndTime, HeldBy: r.HeldBy})
		}
		return err
	})
}

func (s *store) amend(ctx context.Context, name string, r v1.Record) error {
	return s.write(ctx, func(ctx context.Context) error {
		err := s.client.Amend(ctx, name, r)
		if apierrors.IsNotFound(err) {
			return s.client.Create(ctx, name, r)
		}
		return err
	})
}

// amendIfStored does not bring back a record that has been deleted.
func (s *store) amendIfStored(ctx context.Context, name string, r v1.Record) error {
	return s.write(ctx, func(ctx context.Context) error {
		err := s.client.Amend(ctx, name, r)
		return lo.Ternary(apierrors.IsNotFound(err), nil, err)
	})
}

func (s *store) delete(ctx context.Context, name string) error {
	return s.write(ctx, func(ctx context.Context) error { return s.client.Delete(ctx, name) })
}

// write logs only the first of a run of failures.
func (s *store) write(ctx context.Context, request func(context.Context) error) error {
	if !s.records.IsListed() {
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
