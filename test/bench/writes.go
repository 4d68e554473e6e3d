package main

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

const spacingTarget = "an interval apart for each pool, except after an edit of its spec, " +
	"at the edge of a schedule, or to take back `RolledOut=True`"

// judgeWrites judges the gap before each status write that falls into the work.
func (b *bench) judgeWrites(what string, r running, work func()) {
	since := time.Now()
	urgent := b.urgentVersions(work)
	found := measureSpacing(b.statusWritesSince(r, r.started), since, urgent)
	Expect(found.writes).NotTo(BeZero(), "no pool was written")
	figure := fmt.Sprintf("%d of %d writes were exceptions", found.exceptions, found.writes)
	if found.judged > 0 {
		figure += fmt.Sprintf(", and the others came after at least %s", found.closest.Truncate(time.Millisecond))
	}
	b.judge(what, spacingTarget, found.judged == 0 || found.closest >= interval, "%s", figure)
}

// urgentVersions returns when each pool was seen to get a status that need not wait for the interval. The audit log
// does not say what a write held.
func (b *bench) urgentVersions(work func()) map[string][]time.Time {
	list := untypedPools()
	Expect(b.Client.List(ctx, list)).To(Succeed())
	stored := map[string]fixtures.Pool{}
	for _, item := range list.Items {
		stored[item.GetName()] = decodePool(&item)
	}
	from := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}}
	watcher, err := b.Client.Watch(ctx, untypedPools(), from)
	Expect(err).NotTo(HaveOccurred())

	urgent := map[string][]time.Time{}
	var hasEnded atomic.Bool
	together(func() {
		defer watcher.Stop()
		defer hasEnded.Store(true)
		work()
	}, func() {
		for event := range watcher.ResultChan() {
			if event.Type != watch.Modified {
				continue
			}
			pool, now := decodePool(event.Object), time.Now()
			if isUrgent(stored[pool.Name], pool, now) {
				urgent[pool.Name] = append(urgent[pool.Name], now)
			}
			stored[pool.Name] = pool
		}
		Expect(hasEnded.Load()).To(BeTrue(), "the watch of the pools ended early")
	})
	return urgent
}

func isUrgent(before, after fixtures.Pool, now time.Time) bool {
	edge := before.Disruption().NextChangeTime
	return after.Condition().ObservedGeneration != before.Condition().ObservedGeneration ||
		edge != nil && !now.Before(edge.Time) ||
		isRolledOut(before) && !isRolledOut(after)
}

type spacing struct {
	// Of the writes, those are judged that are neither an exception nor a pool's first.
	writes, exceptions, judged int
	closest                    time.Duration
}

// measureSpacing takes an urgent version for the work of the last write that had arrived when it was seen.
func measureSpacing(writes []cluster.Request, since time.Time, urgent map[string][]time.Time) (found spacing) {
	var gaps []time.Duration
	for pool, ofPool := range lo.GroupBy(writes, nameOf) {
		arrivals := lo.Map(ofPool, func(write cluster.Request, _ int) time.Time { return write.Received })
		slices.SortFunc(arrivals, time.Time.Compare)
		exceptions := lo.Map(urgent[pool], func(seen time.Time, _ int) int {
			return lo.CountBy(arrivals, seen.After) - 1
		})
		for i, arrival := range arrivals {
			if arrival.Before(since) {
				continue
			}
			found.writes++
			if slices.Contains(exceptions, i) {
				found.exceptions++
			} else if i > 0 {
				gaps = append(gaps, arrival.Sub(arrivals[i-1]))
			}
		}
	}
	found.judged, found.closest = len(gaps), lo.Min(gaps)
	return found
}
