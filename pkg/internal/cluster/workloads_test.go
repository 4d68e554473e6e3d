package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func podWith(changes string) *snapshot.Pod {
	return trimPod(overlaid[corev1.Pod](`{metadata: {namespace: shop, name: web-1, labels: {app: web, pod-template-hash: abc}},
		spec: {nodeName: node-a}, status: {startTime: "2026-03-01T10:00:00Z"}}`, changes))
}

func pdbWith(changes string) *snapshot.PDB {
	return trimPDB(overlaid[policyv1.PodDisruptionBudget](`{metadata: {namespace: shop, name: web, generation: 1},
		spec: {selector: {matchLabels: {app: web}}}, status: {observedGeneration: 1, expectedPods: 3, desiredHealthy: 2}}`, changes))
}

var _ = Describe("the workloads", func() {
	DescribeTable("name a pod by what to change", func(owner, want string) {
		Expect(podWith("metadata: {ownerReferences: [" + owner + "]}").Owner()).To(Equal(want))
	},
		Entry(nil, "{controller: true, kind: ReplicaSet, name: web-abc}", "Deployment shop/web"),
		Entry(nil, "{controller: true, kind: ReplicaSet, name: web-other}", "ReplicaSet shop/web-other"),
		Entry(nil, `{controller: true, kind: Job, name: "a\e[2J"}`, `Job shop/a\x1b[2J`),
		Entry(nil, "{kind: ConfigMap, name: web}", "Pod shop/web-1"),
	)

	DescribeTable("read do-not-disrupt as Karpenter does", func(value string, isSet bool, until time.Time) {
		pod := podWith("metadata: {annotations: {karpenter.sh/do-not-disrupt: '" + value + "'}}")
		Expect(pod).To(And(HaveField("DoNotDisrupt", isSet), HaveField("DoNotDisruptUntil()", until)))
	},
		Entry(nil, "true", true, time.Time{}),
		Entry(nil, "2h", true, time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)),
		Entry(nil, "True", false, time.Time{}),
		Entry(nil, "-1h", false, time.Time{}),
	)

	It("keep nothing of a pod's annotations or environment", func() {
		pod := podWith("{metadata: {annotations: {token: hunter2}}, spec: {containers: [{env: [{name: TOKEN, value: hunter2}]}]}}")
		Expect(json.Marshal([]any{pod, pod.Workload.Value()})).To(And(ContainSubstring("web-1"), Not(ContainSubstring("hunter2"))))
	})

	DescribeTable("read of a PDB", func(changes, field string, want any) {
		Expect(pdbWith(changes)).To(HaveField(field, want))
	},
		Entry(nil, "spec: {maxUnavailable: 1}", "Forbids", false),
		Entry(nil, "{spec: {maxUnavailable: 0%}, status: {observedGeneration: 0}}", "Forbids", true),
		Entry(nil, "spec: {minAvailable: 100%}", "Forbids", true),
		Entry(nil, "{spec: {minAvailable: 3}, status: {desiredHealthy: 3}}", "IsBehind", false),
		Entry(nil, "{spec: {minAvailable: 3}, status: {desiredHealthy: 3, observedGeneration: 0}}", "IsBehind", true),
		Entry(nil, "status: {conditions: [{type: DisruptionAllowed, reason: SyncFailed}]}", "SyncFailed", true),
		Entry(nil, "metadata: {ownerReferences: [{controller: true, kind: CephCluster, name: main}]}", "Owner", "CephCluster shop/main"),
		Entry(nil, "metadata: {ownerReferences: [{kind: Application, name: main}]}", "Owner", ""),
	)

	It("count the unfinished pods of a PDB with a whole minAvailable, and each once as it gets a node", func() {
		store, pdb := newWorkloads(), pdbWith("spec: {minAvailable: 2}")
		store.pods.Replace([]*snapshot.Pod{podWith(""), podWith("{metadata: {name: web-2}, spec: {nodeName: ''}}"), podWith("metadata: {namespace: other}")})
		store.pdbs.Replace([]*snapshot.PDB{pdb, pdbWith("{metadata: {name: other}, spec: {maxUnavailable: 1}}")})
		store.events.Replace(nil)
		Expect(store.of(nil).UnfinishedPods).To(Equal(map[*snapshot.PDB]int32{pdb: 2}))
		store.pods.Put(podWith("metadata: {name: web-2}"))
		Expect(store.of(nil).UnfinishedPods).To(Equal(map[*snapshot.PDB]int32{pdb: 2}))
		store.pods.Delete(podWith(""))
		Expect(store.of(nil).UnfinishedPods).To(Equal(map[*snapshot.PDB]int32{pdb: 1}))
	})

	It("date do-not-disrupt by its field manager", func() {
		Expect(podWith(`metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}, managedFields: [
			{time: "2026-03-01T11:00:00Z", fieldsV1: {"f:metadata": {"f:annotations": {"f:karpenter.sh/do-not-disrupt": {}}}}},
			{time: "2026-03-01T12:00:00Z", fieldsV1: {"f:status": {}}}]}`).Since).To(Equal(time.Date(2026, 3, 1, 11, 0, 0, 0, time.UTC)))
	})

	DescribeTable("find the PDBs of a pod", func(changes string, selects bool) {
		index := snapshot.NewPDBIndex([]*snapshot.PDB{pdbWith(changes)})
		isSelected := len(index.Selecting(podWith(""))) > 0
		Expect(isSelected).To(Equal(selects))
	},
		Entry(nil, "", true),
		Entry(nil, "metadata: {namespace: other}", false),
		Entry(nil, "spec: {selector: {matchLabels: {tier: gold}}}", false),
		Entry(nil, "spec: {selector: {matchLabels: null}}", true),
		Entry(nil, "spec: {selector: null}", false),
		Entry(nil, "spec: {selector: {matchLabels: null, matchExpressions: [{key: app, operator: In, values: [api, web]}]}}", true),
	)

	DescribeTable("read the cause in Karpenter's event", func(message string, cause karpenter.Cause, pools, pods []string) {
		event := trimEvent(&corev1.Event{Reason: "DisruptionBlocked", Message: message})
		Expect(event).To(And(HaveField("Cause", cause), HaveField("PoolsAtLimit", pools), HaveField("Pods", pods)))
	},
		Entry(nil, "Cannot disrupt Node: state node is nominated for a pending pod", karpenter.CauseNominated, nil, nil),
		Entry(nil, `Pdb "shop/web" prevents pod evictions`, karpenter.CausePDB, nil, nil),
		Entry(nil, "Not all pods would schedule, shop/a => would schedule against uninitialized nodeclaim/x", karpenter.CauseAwaitsNode, nil, nil),
		Entry(nil, `Not all pods would schedule, shop/a => all available instance types exceed limits for nodepool: "web.eu"`,
			karpenter.CauseUnschedulable, []string{"web.eu"}, []string{"shop/a"}),
		Entry(nil, "(combined from similar events): Not all pods would schedule, shop/b => node limits have been exhausted for nodepool (NodePool=web) and 2 other(s)",
			karpenter.CauseUnschedulable, []string{"web"}, nil),
	)

	It("are loading until each source has answered or failed, and leave out one that fails", func() {
		store, members := newWorkloads(), []snapshot.Member{{Claim: &snapshot.NodeClaim{Name: "a", NodeName: "node-a"}}}
		store.pods.Replace([]*snapshot.Pod{podWith(""), podWith("metadata: {namespace: other}")})
		store.pdbs.Replace(nil)
		store.events.report(kube.ErrGap)
		Expect(store.of(members).Unread).To(Equal([]snapshot.Unread{{Source: snapshot.SourceEvents, Loading: true}}))

		store.events.report(errors.New("down"))
		before := store.of(members)
		Expect(before.Unread).To(ConsistOf(HaveField("Source", snapshot.SourceEvents)))
		store.pods.Delete(podWith(""))
		store.pdbs.Put(pdbWith("metadata: {namespace: other}"))
		after := store.of(members)
		Expect(before.Pods["node-a"]).To(HaveLen(2))
		Expect(lo.FlatMap(after.Pods["node-a"], func(pod *snapshot.Pod, _ int) []*snapshot.PDB { return after.PDBs.Selecting(pod) })).To(HaveLen(1))

		store.pods.report(errors.New("down"))
		Expect(store.of(members).Pods["node-a"]).To(BeEmpty())
	})

	It("say once that the last source has loaded, and count one that takes too long as failed", func() {
		store, calls := newWorkloads(), 0
		store.onLoaded = func() { calls++ }
		store.awaitFirstLists(AssessmentNeeds())
		store.pdbs.Replace(nil)
		store.events.report(errors.New("forbidden"))
		Expect(store.of(nil).IsLoading()).To(BeTrue())

		store.followTime = store.followTime.Add(-firstListTimeout)
		Expect(store.of(nil).IsLoading()).To(BeFalse())
		timedOut := snapshot.Unread{Source: snapshot.SourcePods, Error: errNotListed.Error()}
		Expect(store.of(nil).Unread).To(ContainElement(timedOut))
		Expect(calls).To(BeZero())
		store.pods.Replace(nil)
		store.pods.Replace(nil)
		Expect(calls).To(Equal(1))
	})

	It("work nothing out again for an update that does not bear on it", func() {
		store, pod := newWorkloads(), podWith("")
		store.pods.Replace([]*snapshot.Pod{pod})
		store.pdbs.Replace([]*snapshot.PDB{pdbWith("spec: {minAvailable: 2}")})
		index := store.all().PDBs
		store.pods.Put(podWith("status: {podIP: 10.0.0.1}"))
		Expect(store.podsByNode["node-a"]).To(HaveExactElements(BeIdenticalTo(pod)))

		store.pods.Put(podWith("status: {conditions: [{type: Ready, status: 'True'}]}"))
		store.pods.Put(podWith("metadata: {namespace: other}"))
		Expect(store.podCounts.counted).To(HaveLen(1))
		Expect(store.all().PDBs).To(BeIdenticalTo(index))
	})

	It("tell once of a pod that is deleted or that a new list lacks, and not of one that finishes", func() {
		store := newWorkloads()
		var told []string
		store.onPodDelete = func(pod *snapshot.Pod) { told = append(told, pod.Name) }
		named := func(name string) *snapshot.Pod { return podWith("metadata: {name: " + name + "}") }
		store.pods.Replace([]*snapshot.Pod{named("evicted"), named("finished"), named("missing"), named("moved")})
		for _, end := range []string{"11:00:30", "11:00:05"} {
			store.pods.Put(podWith(`metadata: {name: evicted, deletionTimestamp: "2026-03-01T` + end + `Z"}`))
		}
		store.pods.Delete(named("evicted"))
		store.pods.Delete(named("finished"))
		store.pods.Replace([]*snapshot.Pod{podWith("{metadata: {name: moved}, spec: {nodeName: node-b}}")})
		Expect(told).To(ConsistOf("evicted", "missing", "moved"))

		store.pods.Replace(nil)
		Expect([]int{len(store.podsByNode), len(store.podCounts.workloads)}).To(HaveEach(0))
	})

	It("tell when a workload loses its last Ready pod and when it has one again, but nothing of a Job", func() {
		store := newWorkloads()
		var told []string
		store.onAvailability = func(a Availability) {
			told = append(told, fmt.Sprint(a.Pod.Name, " ", a.IsUp, " ", len(a.Terminating)))
		}
		put := func(name, kind, metadata string) *snapshot.Pod {
			pod := podWith(fmt.Sprintf(`{metadata: {name: %s, ownerReferences: [{kind: %s, name: web, controller: true}], %s},
				status: {conditions: [{type: Ready, status: "True"}]}}`, name, kind, metadata))
			store.pods.Put(pod)
			store.all()
			return pod
		}
		const deleted = `deletionTimestamp: "2026-03-01T11:00:00Z"`
		put("a", "StatefulSet", "")
		put("b", "StatefulSet", "")
		put("a", "StatefulSet", deleted)
		store.pods.Delete(put("b", "StatefulSet", deleted))
		store.pods.Delete(put("c", "StatefulSet", ""))
		store.pods.Delete(put("job", "Job", ""))
		Expect(told).To(HaveExactElements("a true 0", "b false 2", "c true 0", "c false 1"))
	})

	It("drop an event whose next version is of no interest", func() {
		store := newWorkloads()
		shortages := filter[snapshot.Event]{store.events, (*snapshot.Event).IsShortage}
		event := snapshot.Event{Name: "a.1", Kind: "NodeClaim", Object: "a"}
		refusal := event
		refusal.Cause = karpenter.CauseRefused
		shortages.Replace([]*snapshot.Event{&refusal, {Name: "b.1"}})
		Expect(store.all()).To(And(HaveField("Shortages", HaveLen(1)), HaveField("Events", HaveLen(1))))
		shortages.Put(&event)
		Expect(store.all()).To(And(HaveField("Shortages", BeEmpty()), HaveField("Events", BeEmpty())))
	})
})
