package aws_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// sameFromSnapshot looks at all the scenes, wherever each has got to.
func sameFromSnapshot(when string) {
	It("a snapshot gives each pool the verdict of the live cluster "+when, func() {
		env.ExpectSameFromSnapshot(pluginPath(), "status")
		env.ExpectSameFromSnapshot(pluginPath(), "explain")
	})
}

func snapshotSpecs() {
	It("has no secret of a pod or a NodeClass", func() {
		const planted = "PLANTED_7f3a"
		applyf("%s", fixtures.EC2NodeClass("planted", "{userData: "+planted+", tags: {"+planted+": "+planted+"}}"))
		DeferCleanup(kubectl, "delete", "ec2nodeclass", "planted", "--wait=false")
		// With do-not-disrupt, its manager and last-applied-configuration are among what the plugin decodes.
		applyf(`{apiVersion: v1, kind: Pod, metadata: {name: planted,
			annotations: {karpenter.sh/do-not-disrupt: "true", %[1]s: %[1]s}},
			spec: {schedulerName: none, containers: [{name: app, image: never-pulled, command: [%[1]s], args: [%[1]s],
			env: [{name: %[1]s, value: %[1]s}]}]}}`, planted)
		DeferCleanup(kubectl, "delete", "pod", "planted")
		for _, object := range []string{"pod/planted", "ec2nodeclass/planted"} {
			const applied = `{.metadata.annotations.kubectl\.kubernetes\.io/last-applied-configuration}`
			Expect(kubectl("get", object, "-o=jsonpath="+applied)).To(ContainSubstring(planted))
		}

		taken := lo.Must(cluster.Output(env.Command(pluginPath(), "snapshot")))
		Expect(lo.Filter(strings.Split(taken, "\n"), func(line string, _ int) bool {
			return strings.Contains(line, `"name":"planted"`)
		})).To(ContainElements(
			And(HavePrefix(`{"kind":"Pod"`), ContainSubstring(`"karpenter.sh/do-not-disrupt":"true"`),
				ContainSubstring("kubectl-client-side-apply")),
			And(HavePrefix(`{"kind":"EC2NodeClass"`), ContainSubstring(fixtures.Image(1))),
		))
		Expect(taken).NotTo(Or(ContainSubstring(planted), ContainSubstring(secret), ContainSubstring("last-applied")))
	})

	DescribeTable("can be kubectl's own output", func(format string) {
		dump := kubectl("get", "nodepools,ec2nodeclasses,nodeclaims,nodes,pods,pdb,events", "-A",
			"--show-managed-fields", "-o", format)
		o := pluginWith(dump, "status", "--snapshot", "-")
		Expect(o).To(And(HaveField("Code", 0), HaveField("Text", ContainSubstring("the newest timestamp in the file"))))
		for _, s := range healthyScenes {
			Expect(o.Text).To(ContainSubstring(" " + s.name + " "))
		}
	}, Entry(nil, "json"), Entry(nil, "yaml"))
}
