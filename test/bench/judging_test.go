package main

import (
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

func at(second int64) time.Time { return time.Unix(second, 0) }

func TestOnlyAMissAtFullSizeOrAFailureFailsTheRun(t *testing.T) {
	g, out := NewWithT(t), &strings.Builder{}
	measure := func(isJudged bool, peak mebibytes) *report {
		r := newReport(out, isJudged)
		r.begin("pods")
		judgeShare(r, "memory", 10, peak, theBaseline, 100)
		r.note("a later figure", "%d", 7)
		return r
	}
	g.Expect(measure(true, 10).conclude()).To(Succeed())
	g.Expect(measure(false, 11).conclude()).To(Succeed())

	out.Reset()
	g.Expect(measure(true, 11).conclude()).To(MatchError(ContainSubstring("MISSED pods, memory")))
	g.Expect(out.String()).To(ContainSubstring(
		"| `pods` | memory | 1/10 of the baseline's | **missed:** 11.0 MiB, 1/9.1 of 100.0 MiB |\n" +
			"| `pods` | a later figure | none | 7 |\n"))

	failed := measure(false, 10)
	failed.fail(errors.New("no pass ran"))
	g.Expect(failed.conclude()).To(MatchError(ContainSubstring("FAILED pods")))
}

func TestAnUrgentVersionExcusesOnlyTheGapBeforeItsOwnWrite(t *testing.T) {
	var writes []cluster.Request
	for pool, seconds := range map[string][]int64{"web": {0, 1, 20, 22, 28}, "batch": {21, 33}} {
		for _, second := range seconds {
			write := cluster.Request{Received: at(second)}
			write.ObjectRef.Name = pool
			writes = append(writes, write)
		}
	}
	g := NewWithT(t)
	g.Expect(measureSpacing(writes, at(10), nil)).To(Equal(spacing{writes: 5, judged: 4, closest: 2 * time.Second}))
	g.Expect(measureSpacing(writes, at(10), map[string][]time.Time{"web": {at(23)}})).
		To(Equal(spacing{writes: 5, exceptions: 1, judged: 3, closest: 6 * time.Second}))
}

func TestOnlyTheRenewalOfAWatchIsNoExtraRequest(t *testing.T) {
	request := func(second int64, verb, query string) cluster.Request {
		return cluster.Request{Received: at(second), Verb: verb, RequestURI: "/api/v1/pods?" + query}
	}
	extra := []cluster.Request{
		request(12, "watch", "watch=true&fieldSelector=spec.nodeName%3Da"),
		request(13, "watch", "watch=true&sendInitialEvents=true"),
		request(14, "list", "limit=500"),
	}
	usual := []cluster.Request{
		request(0, "watch", "watch=true&sendInitialEvents=true"),
		request(11, "watch", "watch=true&resourceVersion=5"),
	}
	NewWithT(t).Expect(extraRequests(append(usual, extra...), at(10))).To(Equal(extra))
}
