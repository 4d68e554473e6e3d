package karpenter_test

import (
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// expectPluginNames checks that the plugin comes to the stored verdict and opens with it.
func expectPluginNames(pool string, flags ...string) {
	GinkgoHelper()
	stored := env.Pool(pool)
	hold := firstHold(stored)

	var report struct {
		Items []struct{ Disruption v1.DisruptionStatus }
	}
	Expect(json.Unmarshal([]byte(plugin(append([]string{"status", pool, "-o=json"}, flags...)...)), &report)).To(Succeed())
	live := report.Items[0].Disruption
	Expect(live.Rollout.Summary).To(Equal(stored.Rollout().Summary))
	Expect(lo.FirstOrEmpty(live.Holds)).To(And(HaveField("Kind", hold.Kind), HaveField("Lasting", hold.Lasting), HaveField("Objects", Equal(hold.Objects))))

	text := plugin(append([]string{"explain", pool}, flags...)...)
	GinkgoWriter.Print(text)
	opening := strings.Join(lo.Slice(strings.Split(text, "\n"), 0, 3), " ")
	Expect(opening).To(And(ContainSubstring(string(hold.Kind)), ContainSubstring(lo.FirstOrEmpty(hold.Objects))))
}
