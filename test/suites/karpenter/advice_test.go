package karpenter_test

import (
	"cmp"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/kubelet"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// startsSlowly leaves time for a fix that is not safe to take the workload down.
func startsSlowly(d *appsv1.Deployment) {
	kubelet.Script{kubelet.OtherImages: {ReadyAfter: 5 * time.Second}}.Apply(&d.Spec.Template.ObjectMeta)
}

func requireAvailable(pool string, pods int) {
	kubectl("create", "pdb", pool, "--selector=app="+pool, fmt.Sprint("--min-available=", pods))
}

// follow takes the first choice that explain gives, which must match the pattern.
func follow(pool, pattern string, flags ...string) suite.Choice {
	GinkgoHelper()
	first, _ := env.AskAdvice(pluginPath(), pool, flags...)
	Expect(first.Fix).To(MatchRegexp(pattern), pool)
	return env.Follow(first)
}

// askAdvice takes the advice as it stands once the hold is named. On a clock that is ahead, any NodeClaim that is just
// launching would seem to hold the whole cluster, so all scenes ask before any acts.
func (s *stall) askAdvice() {
	GinkgoHelper()
	var flags []string
	if !s.atOnce {
		flags = []string{"--at=" + time.Now().Add(cmp.Or(s.lead, usualLead)).UTC().Format(time.RFC3339)}
	}
	s.first, s.other = env.AskAdvice(pluginPath(), s.pool, flags...)
}

func (s *stall) followAdvice() {
	GinkgoHelper()
	env.Follow(s.first)
	if s.takesOther {
		env.Follow(s.other)
	}
	if s.byHand != nil {
		s.byHand(s.pool)
	}
}

// followed is the choice that was to end the stall.
func (s *stall) followed() suite.Choice { return lo.Ternary(s.takesOther, s.other, s.first) }
