package records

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

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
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
	records *cluster.Records
	client  client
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

// amendWorkloads does not bring back a record that has been deleted.
func (s *store) amendWorkloads(ctx context.Context, name string, workloads []v1.Workload) error {
	return s.write(ctx, func(ctx context.Context) error {
		err := s.client.Amend(ctx, name, v1.Record{Workloads: workloads})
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

// retain deletes the surplus records until the context ends.
func (s *store) retain(ctx context.Context, isLeaving func(name string) bool) {
	for {
		changed := s.changed
		for _, summary := range s.options.surplus(s.records.List(), isLeaving, s.options.Clock.Now()) {
			if s.delete(ctx, summary.Name) != nil {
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

// surplus returns the records that are too old or too many, the oldest first. It spares those of nodes that are
// still going.
func (o Options) surplus(
	all []*snapshot.RecordSummary, isLeaving func(name string) bool, now time.Time,
) []*snapshot.RecordSummary {
	ended := lo.Reject(all, func(r *snapshot.RecordSummary, _ int) bool { return r.Open != nil && isLeaving(r.Name) })
	old := lo.CountBy(ended, func(r *snapshot.RecordSummary) bool { return now.Sub(r.LastTime) > o.Retention })
	count := max(len(all)-o.Limit, old)
	if count == 0 {
		return nil
	}
	slices.SortFunc(ended, func(a, b *snapshot.RecordSummary) int {
		return cmp.Or(a.LastTime.Compare(b.LastTime), cmp.Compare(a.Name, b.Name))
	})
	return lo.Slice(ended, 0, count)
}
