package disruption

import (
	"testing"
	"time"
	"unique"

	. "github.com/onsi/gomega"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

type (
	claim  = snapshot.NodeClaim
	events = []*snapshot.Event
)

// second counts from the deletion of the NodeClaim.
func second(n int) time.Time { return time.Date(2026, time.March, 2, 12, 0, n, 0, time.UTC) }

func event(at int, reason, message string) *snapshot.Event {
	return &snapshot.Event{
		Kind: "NodeClaim", Object: "web-1", Reason: reason, Message: message, First: second(at), Last: second(at),
		Reading: karpenter.Read(reason, message),
	}
}

func deleted(edits ...func(*claim)) *claim {
	c := &claim{
		Shape: unique.Make(snapshot.Shape{}), RegistrationTime: second(-3600), Initialized: true,
		Cause: v1.CauseDeleted, Deleted: second(0),
	}
	for _, edit := range edits {
		edit(c)
	}
	return c
}

func booting(c *claim)     { c.Initialized, c.RegistrationTime = false, time.Time{} }
func rebooting(c *claim)   { c.Initialized, c.Cause = false, v1.CauseRebooting }
func drained(c *claim)     { c.TellsOfDrain = true }
func terminating(c *claim) { c.InstanceTerminating, c.TerminationStepTime = true, second(1) }

func drainEnds(at int, grace string) func(*claim) {
	return func(c *claim) { c.DrainDeadline, c.TerminationGracePeriod = second(at), grace }
}

func TestTheCauseIsWhatDeletedTheNodeClaim(t *testing.T) {
	acted, echo := event(0, "TerminatingOnInterruption", ""), event(0, "InstanceTerminating", "Instance is terminating")
	for name, c := range map[string]struct {
		claim  *claim
		events events
		cause  v1.Cause
		detail string
	}{
		"by hand, and EC2 reports the termination": {deleted(), events{echo}, "Deleted", ""},
		"by hand, and then a spot warning":         {deleted(), events{event(9, "SpotInterrupted", "")}, "Deleted", ""},
		"no start, and EC2 reports that":           {deleted(booting), events{echo}, "FailedToStart", ""},
		"a spot warning": {
			deleted(booting), events{echo, acted, event(0, "SpotInterrupted", "")}, "Interrupted", "SpotInterrupted",
		},
		"terminated in the console": {deleted(), events{echo, acted}, "Interrupted", "InstanceTerminating"},
		"a notice that was dropped": {deleted(), events{acted, event(30, "InstanceTerminating", "")}, "Interrupted", ""},
		"a failed status check, which ends the drain as repair does": {
			deleted(drainEnds(0, "")), events{event(0, "InstanceUnhealthy", ""), acted}, "Interrupted", "InstanceUnhealthy",
		},
		"a pick that only its event shows, and an interruption meanwhile": {
			deleted(), events{acted, event(20, "DisruptionTerminating", "Disrupting NodeClaim: Underutilized")}, "Underutilized", "",
		},
		"repair":                             {deleted(drainEnds(0, "")), events{echo}, "Unhealthy", ""},
		"repair, with a grace period":        {deleted(drainEnds(-1, "24h")), nil, "Unhealthy", ""},
		"repair, by a clock that is ahead":   {deleted(drainEnds(1, "")), nil, "Unhealthy", ""},
		"a failed reboot":                    {deleted(rebooting), nil, "Unhealthy", ""},
		"by hand, with no grace":             {deleted(drainEnds(0, "0s")), nil, "Deleted", ""},
		"by hand, and repaired in the drain": {deleted(drainEnds(600, "")), nil, "Deleted", ""},
	} {
		t.Run(name, func(t *testing.T) {
			isTrue := And(HaveField("Cause", c.cause), HaveField("Detail", c.detail))
			NewWithT(t).Expect(Describe(c.claim, c.events)).To(isTrue)
			late := Describe(c.claim, nil)
			Correct(&late, c.claim, c.events, false)
			NewWithT(t).Expect(late).To(isTrue, "when the events come late")
		})
	}
}

func TestAnInstanceWasLostIfKarpenterHadNothingToWaitFor(t *testing.T) {
	down := &snapshot.Node{NotReadySince: second(-60)}
	for name, c := range map[string]struct {
		claim  *claim
		node   *snapshot.Node
		goneAt int
		cause  v1.Cause
	}{
		"its Node is NotReady":              {deleted(terminating), down, 1, "InstanceLost"},
		"its Node is gone":                  {deleted(terminating), nil, 1, "InstanceLost"},
		"repair came first":                 {deleted(terminating, drainEnds(0, "")), down, 1, "Unhealthy"},
		"a NotReady node is drained":        {deleted(terminating, drained), down, 8, "Deleted"},
		"an old release shuts one down":     {deleted(terminating), down, 60, "Deleted"},
		"an old release ends a Ready node":  {deleted(terminating), &snapshot.Node{Ready: true}, 1, "Deleted"},
		"it turns NotReady in the shutdown": {deleted(terminating), &snapshot.Node{NotReadySince: second(5)}, 9, "Deleted"},
		"somebody removes the finalizers":   {deleted(), nil, 1, "Deleted"},
		"it never registered":               {deleted(terminating, booting), nil, 1, "FailedToStart"},
	} {
		t.Run(name, func(t *testing.T) {
			r := Describe(c.claim, nil)
			Correct(&r, c.claim, nil, WasLost(c.claim, c.node, second(c.goneAt)))
			NewWithT(t).Expect(r.Cause).To(Equal(c.cause))
		})
	}
}

func TestAnEmptyNodeIsChurnOnlyIfItWasNeverUsed(t *testing.T) {
	counts := func(lastPodEvent time.Time) bool {
		r := Describe(deleted(func(c *claim) { c.Cause, c.LastPodEventTime = "Empty", lastPodEvent }), nil)
		return CountsAsChurn(snapshot.Summarize(&r))
	}
	g := NewWithT(t)
	g.Expect(counts(time.Time{})).To(BeTrue())
	g.Expect(counts(second(-30))).To(BeFalse())
	g.Expect(CountsAsChurn(snapshot.Summarize(&v1.Record{Cause: "Empty"}))).To(BeFalse(), "a record that does not say")
}
