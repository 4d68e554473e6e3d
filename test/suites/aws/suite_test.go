// Package aws_test checks the product beside the real AWS provider, on that provider's in-memory APIs. Each scene has a
// pool and an EC2NodeClass of its name in the one cluster, so that their waits overlap. All run in real time.
package aws_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	"github.com/samber/lo"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

var (
	isSoak = flag.Bool("soak", false, "run a hundred random rollouts, in place of the other specs")
	isLong = flag.Bool("long", false, "check the estimated end where instances are slow to shut down, in place of the other specs")

	ctx            = context.Background()
	env            *suite.Env
	history        *suite.History
	claims         *suite.Lives
	availability   *suite.Availability
	controller     *cluster.Process
	metricsAddress string
)

func TestAWS(t *testing.T) { suite.Run(t, "AWS") }

// start leaves the controller to the caller.
func start() {
	env = suite.Start(cluster.Options{
		RunKarpenter: true, AWS: true, Records: true, KarpenterEnv: []string{"FEATURE_GATES=NodeRepair=true"},
	})
	claims, availability, history = env.RecordLives(), env.RecordAvailability(), nil
}

// runReplica starts one of the controllers that share a Lease.
func runReplica(args ...string) *cluster.Process {
	leases := []rbacv1.PolicyRule{{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"get", "create", "update"}}}
	user := env.NewUser(fixtures.ControllerPermissions, leases)
	return env.RunController(user, append(args, "--interval=1s", "--leader-elect", "--leader-election-namespace=default")...)
}

// The order is that of time. A spec that waits for something comes after those that can run meanwhile.
var _ = Describe("beside the AWS provider,", Ordered, ContinueOnFailure, func() {
	if *isSoak || *isLong {
		return
	}
	BeforeAll(func() {
		start()
		metricsAddress = fmt.Sprint("127.0.0.1:", lo.Must(cluster.FreePort()))
		controller = runReplica("--metrics-bind-address=" + metricsAddress)
		play(slices.Concat(healthyScenes, stuckScenes, quietScenes, nodeClassScenes))
	})
	sameFromSnapshot("as the rollouts start")
	Describe("a pool whose new nodes drift again", loopSpecs)
	Describe("a pool with no rollout", quietSpecs)
	Describe("a rollout that is stuck", stuckSpecs)
	sameFromSnapshot("once some have stalled")
	Describe("a healthy rollout is never Stalled where", healthySpecs)
	Describe("the gate after an edit of a NodeClass", gateSpecs)
	Describe("the history", historySpecs)
	sameFromSnapshot("at the end")
	Describe("a snapshot", snapshotSpecs)
})
