// Package karpenter_test checks what the NodePool, the plugin and the dashboard say of the real Karpenter's rollouts.
// A cluster takes one controller, so there is a cluster for each way to run it: not at all, in real time, and on a
// clock that jumps. In each, every scene has a pool of its own, so that their waits overlap. A spec relies on the
// BeforeAll of its containers and never on another spec, so any can be run alone.
package karpenter_test

import (
	"context"
	"flag"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

var (
	isLong = flag.Bool("long", false, "run the specs that wait for Karpenter's own time-outs, in place of the others")

	ctx = context.Background()
	// env is the cluster of the specs that are running.
	env *stage
)

// stage is a cluster, with what is known of its pools.
type stage struct {
	*suite.Env
	// launching has the size of each pool whose nodes have not been waited for yet.
	launching map[string]int32
	// old has the NodeClaims that each pool had when it was drifted.
	old map[string][]string
}

func TestKarpenter(t *testing.T) { suite.Run(t, "Karpenter") }

// start runs a new cluster until the calling node ends.
func start(options cluster.Options) {
	// No other cluster should have to wait for a compiler.
	pluginPath()
	options.RunKarpenter = true
	options.KarpenterEnv = append(options.KarpenterEnv, "FEATURE_GATES=StaticCapacity=true")
	env = &stage{Env: suite.Start(options), launching: map[string]int32{}, old: map[string][]string{}}
}

// useNewerCRD is for the plugin, which reads files as this CRD would. Karpenter's upgrades also bring the CRD first.
func useNewerCRD() {
	file := filepath.Join(deploy.KarpenterCRDs(tools.NewerKarpenter), "karpenter.sh_nodepools.yaml")
	Expect(kubectl("replace", "-f", file)).To(ContainSubstring("replaced"))
}

// restartKarpenter frees it to tell why it leaves a node alone. It sends one event in minutes for a node, and has
// spent that on saying that the node was new.
func restartKarpenter(meanwhile ...func()) {
	env.KillKarpenter()
	for _, act := range meanwhile {
		act()
	}
	Expect(env.StartKarpenter()).To(Succeed())
}
