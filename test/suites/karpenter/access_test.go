package karpenter_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/samber/lo"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

func permissions(group, resource string, verbs ...string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}}
}

func accessSpecs() {
	listed := func(user cluster.User) func() []string {
		return func() []string {
			return lo.FilterMap(lo.Must(env.Requests(user.Name)), func(r cluster.Request, _ int) (string, bool) {
				isLaterPage := strings.Contains(r.RequestURI, "continue=")
				return r.Verb + " " + r.ObjectRef.Resource, !isLaterPage
			})
		}
	}

	It("makes one list of each kind for all pools, and reads pods only when a node waits", func() {
		explained("pdb", drifted(2))
		// The two requests without a resource discover that of the NodeClass's kind.
		always := []string{"list nodepools", "list nodeclaims", "list nodes", "list events", "list leases", "get ", "get ", "list kwoknodeclasses"}
		user := env.NewUser(permissions("*", "*", "list"))
		Expect(prose("explain", "--kubeconfig", user.Kubeconfig)).NotTo(Or(ContainSubstring("Not shown"), ContainSubstring("Lease")))
		Eventually(listed(user)).Should(ConsistOf(append(always, "list pods", "list poddisruptionbudgets", "list disruptionrecords")))

		env.CreatePool("idle", one)
		user = env.NewUser(permissions("*", "*", "list"))
		prose("explain", "idle", "--kubeconfig", user.Kubeconfig)
		Eventually(listed(user)).Should(ConsistOf(always))
	})

	It("says which sections the user may not read, and prints the rest", func() {
		explained("pdb", drifted(2))
		user := env.NewUser(permissions("karpenter.sh", "*", "list"), permissions("", "nodes", "list"))
		Expect(prose("explain", "pdb", "--verbose", "--kubeconfig", user.Kubeconfig)).To(And(
			ContainSubstring("Nodes: 2 nodes, 2 drifted"),
			ContainSubstring("Not shown: pods could not be read"), ContainSubstring("Not shown: Karpenter's events"), ContainSubstring("Not shown: the controller's Lease"),
		))
	})

	It("still explains the budgets to a user who may read no nodes, but gives scripts no counts", func() {
		user := env.NewUser(permissions("karpenter.sh", "nodepools", "list", "watch"))
		Expect(prose("explain", "scheduled", "--kubeconfig", user.Kubeconfig)).To(And(ContainSubstring("frozen"), ContainSubstring("nodes could not be counted")))
		env.CreatePool("uncounted", one)
		Expect(items[explanation]("explain", "uncounted", "--kubeconfig", user.Kubeconfig)[0].NodesBasis).To(Equal("Assumed"))
		Expect(items[explanation]("explain", "uncounted", "--kubeconfig", user.Kubeconfig)[0].Disruption).To(BeNil())
		Eventually(startPlugin("wait", "scheduled", "--for=frozen", "--kubeconfig", user.Kubeconfig)).Should(gexec.Exit(2))
		Eventually(startPlugin("estimate", "scheduled", "--per-node=1m", "--kubeconfig", user.Kubeconfig)).Should(gexec.Exit(2))
	})
}

func stoppedControllerSpecs() {
	It("agrees with a new one, and warns once that has stopped too", func() {
		explained("pdb", drifted(2))
		env.CreatePool("watched", one)
		controller := env.RunController(env.NewUser(permissions("*", "*", "*")), "--interval=1s", "--leader-elect", "--leader-election-namespace=kube-system")
		DeferCleanup(func() {
			Expect(env.Kubectl("delete", "lease", "-n", "kube-system", "disruption-status")).Error().NotTo(HaveOccurred())
		})
		Eventually(func(g Gomega) {
			stored := env.AwaitCurrent("pdb").Status.Disruption
			g.Expect(stored).To(HaveField("Holds", HaveLen(1)))
			g.Expect(items[explanation]("explain", "pdb")[0].Disruption).To(Equal(stored))
			g.Expect(items[explanation]("status", "pdb")[0].Disruption).To(Equal(stored))
		}, 2*time.Minute, time.Second).Should(Succeed())
		env.AwaitCurrent("watched")
		Expect(prose("explain", "watched", "pdb", "--verbose")).NotTo(ContainSubstring("Warning"))

		controller.Stop()
		env.SetBudgets("watched", `[{nodes: "2"}]`)
		Eventually(prose, time.Minute, time.Second).WithArguments("explain", "watched", "--verbose").Should(And(
			ContainSubstring("Lease kube-system/disruption-status has expired"), ContainSubstring("stale: it is from generation 1, and the pool is at 2"),
		))
		user := env.NewUser(permissions("karpenter.sh", "nodepools", "list"))
		Expect(prose("explain", "pdb", "--verbose", "--kubeconfig", user.Kubeconfig)).To(ContainSubstring("2 nodes (from the stored status), 2 drifted"))
	})
}
