package plugin_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// recorded serves a file of testdata/clusters. Each is made up after a cause in a public report, and has one pool, apps.
func recorded(name string) *world {
	GinkgoHelper()
	w := newWorld()
	decoder := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(lo.Must(os.ReadFile(filepath.Join("testdata", "clusters", name+".yaml")))))
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return w
		}
		Expect(err).NotTo(HaveOccurred())
		resource := strings.Replace(strings.ToLower(object.GetKind())+"s", "classs", "classes", 1)
		if object.GetKind() != "Event" {
			w.add(resource, object)
			continue
		}
		event := &corev1.Event{}
		Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, event)).To(Succeed())
		w.add(resource, event)
	}
}

var _ = Describe("a recorded cluster", func() {
	DescribeTable("is explained", func(name, subject string, checkCode int, want ...string) {
		w := recorded(name)
		o := w.onMonday("explain " + subject)
		for _, text := range want {
			Expect(o.prose()).To(ContainSubstring(text), o.err)
		}
		Expect(o.prose()).NotTo(MatchRegexp(`Look again|still starting|node selectors|NodePoolLimits`))
		Expect(w.onMonday("status --check").code).To(Equal(checkCode))
	},
		Entry(nil, "not-ready-and-expiring", "apps", 1, "apps: NodeClassNotReady", "can launch no node", "SubnetsReady=False", "Expiry takes 2 nodes"),
		Entry(nil, "stuck-deletion", "apps", 1, "1 node is stuck", "No pod is left to evict",
			"uses up the whole budget, which keeps 7 empty nodes", "Read Karpenter's log"),
		Entry(nil, "karpenter-idle", "apps", 0, "Karpenter has had budget for 20h and has replaced nothing", "karpenter_cluster_state_synced"),
		Entry(nil, "nodeclaim-without-node", "nodeclaim/apps-2", 0, "initialized 4d23h59m ago and has no Node", "kubectl delete nodeclaim/apps-2"),
		Entry(nil, "node-without-nodeclaim", "node/node-2", 0, "deleting for 8h, and has no NodeClaim", "karpenter.sh/termination"),
		Entry(nil, "reservation-full", "apps", 0, "(InsufficientCapacity)", "No reserved capacity is free for a replacement"),
		Entry(nil, "terminate-first", "apps", 0, "apps: Progressing (BudgetExhausted)", "apps-1 is draining"),
		Entry(nil, "loop-security-group", "apps", 1, "apps: Stalled (DriftLoop)", "(SecurityGroupDrift)", `"reasons":["Drifted"]`, "status.securityGroups"),
		Entry(nil, "loop-missing-label", "apps", 1, "apps: Stalled (DriftLoop)", "(RequirementsDrifted on kubernetes.io/arch)"),
		Entry(nil, "new-image", "apps --verbose", 0, "Class/main: image changed from img-old to img-new", "The pool's template was not edited."),
		Entry(nil, "churn", "apps", 0, "8 nodes went in the last 27m, most as Underutilized", "3 are under 10m old", "consolidateAfter"),
		Entry(nil, "node-is-gone", "node/node-7", 0, "It went 8m ago as Drifted", "It evicted Deployment shop/web"),
		Entry(nil, "spot-interruption", "apps", 0, "apps-1 is draining after a spot interruption"),
		Entry(nil, "expiry-wave", "apps", 0, "3 nodes expire within", "do not slow expiry"),
	)

	It("leads status with a pool that cannot launch and whose nodes are about to expire", func() {
		w := recorded("not-ready-and-expiring")
		w.pdb("checkout", "checkout", 0, 1, 1)
		w.machine(w.pool("a-stall", "{}"), 1).drifted().pod("checkout")
		Expect(w.onMonday("status").out).To(MatchRegexp(`^NAME.*\napps .* expiry in \d+m +NodePoolNotReady\na-stall +Stalled`))
	})
})
