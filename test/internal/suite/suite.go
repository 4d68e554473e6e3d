// Package suite is what every Ginkgo suite on a real cluster starts from. It imports cluster, fixtures,
// invariants, tools and the product's exported packages.
package suite

import (
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/rand"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/invariants"
	_ "github.com/disruptionstatus/disruption-status/test/seed" // fixes the seed
)

// Run runs a package's specs. Waits are generous, since no test is about speed.
func Run(t *testing.T, name string) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	SetDefaultConsistentlyDuration(3 * time.Second)
	SetDefaultConsistentlyPollingInterval(200 * time.Millisecond)
	ctrllog.SetLogger(logr.Discard())
	rand.Seed(GinkgoRandomSeed())
	RunSpecs(t, name)
}

// Env is a cluster with its fixtures.
type Env struct {
	*cluster.Cluster
	fixtures.Fixtures
	// Binary is the path of disruption-status, built from the checkout without the race detector.
	Binary string

	checker     *invariants.Checker
	stopChecker func()
}

// Start starts a cluster that ends with the calling node: the suite for BeforeSuite, the container for
// BeforeAll, else the spec. Only one cluster can run at a time. That node fails if any NodePool breaks
// an invariant in the meantime.
func Start(options cluster.Options) *Env {
	GinkgoHelper()
	// Both are built before it is this cluster's turn.
	binary, err := buildPlain()
	Expect(err).NotTo(HaveOccurred())
	Expect(buildForRaces()).Error().NotTo(HaveOccurred())
	c, err := cluster.Start(options)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(c.Stop)
	env := &Env{Cluster: c, Fixtures: fixtures.New(c.Client), Binary: binary}
	env.checker, env.stopChecker = invariants.Watch(c)
	DeferCleanup(func() { env.stopChecker() })
	DeferCleanup(env.ExpectInvariants)
	if options.RunKarpenter && !options.AWS && !options.Azure {
		env.CreateNodeClass()
	}
	return env
}

// ExpectInvariants waits until the effect of every write so far has been checked.
func (e *Env) ExpectInvariants() {
	GinkgoHelper()
	Eventually(e.checker.Violations).Should(BeEmpty(), "NodePools broke invariants")
}

// Restore takes the cluster back to a backup. The invariants are checked up to then, and afresh from there.
func (e *Env) Restore(backup string) {
	GinkgoHelper()
	e.ExpectInvariants()
	e.stopChecker()
	Expect(e.RestoreEtcd(backup)).To(Succeed())
	e.checker, e.stopChecker = invariants.Watch(e.Cluster)
}

// AwaitCurrent waits until a pool's condition is from its present spec, and returns the pool.
func (e *Env) AwaitCurrent(name string) (pool fixtures.Pool) {
	GinkgoHelper()
	Eventually(func() fixtures.Pool {
		pool = e.Pool(name)
		return pool
	}).Should(Satisfy(fixtures.Pool.IsCurrent))
	return pool
}

// Poll returns a function, for Eventually and Consistently, that reads a pool.
func (e *Env) Poll(name string) func() fixtures.Pool {
	return func() fixtures.Pool { return e.Pool(name) }
}

// Writes returns the write requests of a user, successful or not, but for those to a Lease.
func (e *Env) Writes(username string) []cluster.Request {
	GinkgoHelper()
	requests, err := e.Requests(username)
	Expect(err).NotTo(HaveOccurred())
	return lo.Filter(requests, func(r cluster.Request, _ int) bool { return r.IsWrite() && r.ObjectRef.Resource != "leases" })
}
