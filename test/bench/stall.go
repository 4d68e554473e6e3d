package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// flipping names a pool of one node, its namespace, and the PodDisruptionBudget that alone holds it.
const flipping = "flipping"

// stall fills the cluster with pods, and then has PodDisruptionBudgets hold every node.
func (b *bench) stall() {
	b.driftOneByOne(func() { b.loadWorkloads(b.pools) })
	b.againstRelease()

	progress("marking all %d nodes Drifted", b.nodes)
	inParallel(0, b.pools, b.markHeld)
	b.addFlippingPool()
	r := b.startController()
	b.awaitAll(func(p fixtures.Pool) bool {
		return p.Rollout().State == v1.RolloutStalled && p.Rollout().LastStallCause == string(v1.HoldPodDisruptionBudget)
	})
	b.whileStalled(r)
	ourPeak := peakMiB(r.PID())
	b.outagesInStall(r)
	r.Stop()

	_, peak := b.runBaseline(b.nodes+1, "-pods")
	report("peak memory, all nodes held", "at most 1/12, aim 1/20", peak/ourPeak >= 12, "%.1f MiB, 1/%.1f of the baseline's %.0f MiB", ourPeak, peak/ourPeak, peak)
	b.lookUps()
	b.pluginOnStall()
}

// againstRelease compares the two controllers while pods exist, but no node is outdated.
func (b *bench) againstRelease() {
	settle := func(binary string) (peak float64, requests []cluster.Request) {
		r := b.startBinary(binary, "--interval=1s")
		defer r.Stop()
		r.meanPass(b.rewriteNodeClasses)
		return peakMiB(r.PID()), b.requestsSince(r, time.Time{})
	}
	released, _ := settle(filepath.Join(b.programs, "release", "disruption-status"))
	ours, requests := settle(filepath.Join(b.programs, "disruption-status"))
	reads := lo.CountBy(requests, func(r cluster.Request) bool {
		return !r.IsWrite() && lo.Contains([]string{"pods", "poddisruptionbudgets", "events"}, r.ObjectRef.Resource)
	})
	report("reads of pods, PDBs and events, no node outdated", "0", reads == 0, "%d", reads)
	report("peak memory, no node outdated", "within 5% of the release's", ours <= 1.05*released, "%.1f MiB, %.2fx the release's %.1f MiB", ours, ours/released, released)
}

func (b *bench) addFlippingPool() {
	b.CreatePool(flipping, usualBudgets(), onNodeClass(poolName(0)))
	b.CreateMachine(cloudMachine(flipping, flipping))
	b.SetClaimCondition(flipping, karpv1.ConditionTypeDrifted, "NodePoolDrifted", time.Now())
	Expect(b.Client.Create(ctx, blockingPDB(corev1.NamespaceDefault, flipping))).To(Succeed())
	Expect(b.Client.Create(ctx, realPod(corev1.NamespaceDefault, flipping, flipping))).To(Succeed())
	b.pools++
}

// whileStalled watches for two minutes, in which one PodDisruptionBudget flips and nothing else changes.
func (b *bench) whileStalled(r running) {
	const length = 2 * time.Minute
	time.Sleep(interval)
	since := time.Now()
	pass, _ := r.meanPass(func() {
		for flip, ticks := 1, time.Tick(3*time.Second); time.Since(since) < length; flip++ {
			b.flip(flip%2 == 1)
			<-ticks
		}
	})
	ofFlipping, ofOthers := lo.FilterReject(b.statusWritesSince(r, since), func(write cluster.Request, _ int) bool { return write.ObjectRef.Name == flipping })
	perSecond := float64(len(b.requestsSince(r, since))) / length.Seconds()
	report("a stall, once reported", "no write, at most one request a second", len(ofOthers) == 0 && perSecond <= 1,
		"%d writes, %.2f requests a second with the watches, %s a pass", len(ofOthers), perSecond, short(pass))
	report("a PDB that flips every 3s for two minutes", "at most 3 writes", len(ofFlipping) <= 3, "%d", len(ofFlipping))
}

// flip writes the status of the flipping PodDisruptionBudget as Kubernetes' disruption controller does.
func (b *bench) flip(allows bool) {
	pdb := blockingPDB(corev1.NamespaceDefault, flipping)
	Expect(b.Client.Get(ctx, client.ObjectKeyFromObject(pdb), pdb)).To(Succeed())
	condition := metav1.Condition{Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.InsufficientPodsReason}
	pdb.Status.DisruptionsAllowed = 0
	if allows {
		pdb.Status.DisruptionsAllowed, condition.Status, condition.Reason = 1, metav1.ConditionTrue, policyv1.SufficientPodsReason
	}
	pdb.Status.ObservedGeneration, condition.ObservedGeneration = pdb.Generation, pdb.Generation
	meta.SetStatusCondition(&pdb.Status.Conditions, condition)
	Expect(b.Client.Status().Update(ctx, pdb)).To(Succeed())
}

// lookUps times what the controller would do in place of watching the pods.
func (b *bench) lookUps() {
	const sample = 20
	perNode := lo.Duration(func() {
		for i := range sample {
			Expect(b.Client.List(ctx, &corev1.PodList{}, client.MatchingFields{"spec.nodeName": nodeName(nodesPerPool - 1 - i)})).To(Succeed())
		}
	}) / sample
	pages := 0
	whole := lo.Duration(func() {
		for list := (&corev1.PodList{}); pages == 0 || list.Continue != ""; pages++ {
			Expect(b.Client.List(ctx, list, client.Limit(500), client.Continue(list.Continue))).To(Succeed())
		}
	})
	progress("in place of a watch: %s for the pods of one node, so %d requests and %s for all; or %d pages and %s for one list",
		short(perNode), b.nodes, short(perNode*time.Duration(b.nodes)), pages, short(whole))
}

func (b *bench) pluginOnStall() {
	plugin := filepath.Join(b.programs, "kubectl-karpenter_budgets")
	pluginTime, pluginPeak := b.runToEnd(b.Command(plugin, "status"))
	kubectlTime, kubectlPeak := b.runToEnd(b.KubectlCommand("get", "nodes,nodeclaims,pods,pdb", "-A", "-o", "json"))
	report("time of status", "at most 1/6", ratio(kubectlTime, pluginTime) >= 6, "%s, 1/%.1f of kubectl's %s", short(pluginTime), ratio(kubectlTime, pluginTime), short(kubectlTime))
	report("memory of status", "at most 1/12", kubectlPeak/pluginPeak >= 12, "%.1f MiB, 1/%.1f of kubectl's %.0f MiB", pluginPeak, kubectlPeak/pluginPeak, kubectlPeak)

	pluginTime, pluginPeak = b.runToEnd(b.Command(plugin, "blockers"))
	report("time of blockers", "at most 1/8", ratio(kubectlTime, pluginTime) >= 8, "%s, 1/%.1f of kubectl's %s", short(pluginTime), ratio(kubectlTime, pluginTime), short(kubectlTime))
	report("memory of blockers", "at most 1/50", kubectlPeak/pluginPeak >= 50, "%.1f MiB, 1/%.1f of kubectl's %.0f MiB", pluginPeak, kubectlPeak/pluginPeak, kubectlPeak)

	length := func(what string, limit int, args ...string) {
		text, err := cluster.Output(b.Command(plugin, args...))
		Expect(err).NotTo(HaveOccurred())
		lines := strings.Count(text, "\n")
		report(what, fmt.Sprint("under ", limit, " lines"), lines < limit, "%d lines", lines)
	}
	length("explain for a pool with 500 held pods", 100, "explain", poolName(0))
	length("blockers, with every node held", 350, "blockers")
	length("blockers --by node, with every node held", 120, "blockers", "--by=node")
}
