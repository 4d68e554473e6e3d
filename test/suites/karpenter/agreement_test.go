package karpenter_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// verdict is what a scene has arranged to hold its pool.
type verdict struct {
	kind v1.HoldKind
	// object is what the hold must name, if anything.
	object    string
	isStalled bool
}

// summary counts the pool's old NodeClaims in the cluster, and asks the product nothing.
func (v verdict) summary(pool string) string {
	old := env.old[pool]
	progress := fmt.Sprintf("%d/%d", len(lo.Without(old, claimNames(pool)...)), len(old))
	if v.isStalled {
		return fmt.Sprintf("%s Stalled (%s)", progress, v.kind)
	}
	return progress + " Progressing"
}

// expectVerdict checks that the stored status and the plugin each tell what the scene has arranged.
func expectVerdict(pool string, want verdict, flags ...string) {
	GinkgoHelper()
	stored := env.Pool(pool)
	shown := items[struct{ Disruption v1.DisruptionStatus }](append([]string{"status", pool}, flags...)...)[0].Disruption
	for source, status := range map[string]v1.DisruptionStatus{"stored": stored.Disruption(), "the plugin's": shown} {
		Expect(status.Rollout).To(HaveField("Summary", want.summary(pool)), source)
		Expect(lo.FirstOrEmpty(status.Holds)).To(And(
			HaveField("Kind", want.kind),
			HaveField("Objects", ContainElements(lo.Compact([]string{want.object}))),
		), source)
	}
	hold := firstHold(stored)
	Expect(shown.Holds[0]).To(And(HaveField("Lasting", hold.Lasting), HaveField("Objects", Equal(hold.Objects))))

	text := plugin(append([]string{"explain", pool}, flags...)...)
	GinkgoWriter.Print(text)
	opening, _, _ := strings.Cut(strings.Join(strings.Fields(text), " "), " Fix: ")
	Expect(opening).To(And(ContainSubstring(string(want.kind)), ContainSubstring(lo.FirstOrEmpty(hold.Objects))))
}
