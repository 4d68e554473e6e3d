package karpenter_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"
)

var plannedPools = []string{"plan-a", "plan-b", "plan-c", "plan-d", "plan-e", "plan-f"}

// plannedBase leaves out all that the CRD has a default for, but for the budget that keeps the nodes in place.
const plannedBase = `
disruption: {budgets: [{nodes: "0"}]}
template:
  spec:
    nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}
    taints: [{key: a, effect: PreferNoSchedule}, {key: b, effect: PreferNoSchedule}]
    requirements: [` + smallOnDemand + `]
`

const smallOnDemand = `{key: node.kubernetes.io/instance-type, operator: In, values: [c-2x-amd64-linux]}, ` +
	`{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}`

func requiring(requirement string) string {
	return "{template: {spec: {requirements: [" + smallOnDemand + ", " + requirement + "]}}}"
}

// Only Karpenter is asked what these do. Each is tried once, together with one of the restatements.
var edits = []string{
	`{template: {metadata: {labels: {revision: "2"}}}}`,
	`{template: {metadata: {annotations: {note: "on", host: "${HOSTNAME}"}}}}`,
	`{template: {spec: {expireAfter: Never}}}`,
	`{template: {spec: {expireAfter: 719h}}}`,
	`{template: {spec: {terminationGracePeriod: 1h}}}`,
	`{template: {spec: {taints: [{key: a, effect: PreferNoSchedule}]}}}`,
	`{template: {spec: {taints: [{key: b, effect: PreferNoSchedule}, {key: a, effect: PreferNoSchedule}]}}}`,
	`{template: {spec: {startupTaints: [{key: c, effect: NoSchedule}]}}}`,
	`{template: {spec: {nodeClassRef: {name: slow}}}}`,
	`{template: {spec: {requirements: []}}}`,
	`{weight: 7, limits: {cpu: 1000}}`,
	requiring(`{key: topology.kubernetes.io/zone, operator: In, values: [test-zone-a]}`),
	requiring(`{key: topology.kubernetes.io/zone, operator: NotIn, values: [test-zone-a]}`),
	requiring(`{key: topology.kubernetes.io/zone, operator: In, values: [test-zone-a, test-zone-b], minValues: 2}`),
	requiring(`{key: team, operator: Exists}`),
	requiring(`{key: team, operator: NotIn, values: [web]}`),
	requiring(`{key: karpenter.kwok.sh/instance-cpu, operator: Gt, values: ["1"]}`),
	requiring(`{key: karpenter.kwok.sh/instance-cpu, operator: Gt, values: ["2"]}`),
}

var restatements = []string{
	`{}`,
	`{template: {spec: {expireAfter: 720h}}}`,
	`{template: {spec: {expireAfter: 43200m}}}`,
	`{template: {metadata: {labels: {}}, spec: {startupTaints: []}}}`,
	`{disruption: {consolidateAfter: 5m, consolidationPolicy: WhenEmpty}}`,
}

func plannedManifest(pool string, patches ...string) string {
	spec := lo.Must(yaml.YAMLToJSON([]byte(plannedBase)))
	for _, patch := range patches {
		spec = lo.Must(jsonpatch.MergePatch(spec, lo.Must(yaml.YAMLToJSON([]byte(patch)))))
	}
	manifest := fmt.Sprintf(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %s}, spec: %s}`, pool, spec)
	return "---\n" + string(lo.Must(yaml.JSONToYAML(lo.Must(yaml.YAMLToJSON([]byte(manifest))))))
}

func launchPlanned() {
	applyNodeClass("slow", "0s")
	for _, pool := range plannedPools {
		apply(plannedManifest(pool))
		env.CreateWorkload(pool, 2)
	}
}

func awaitPlanned() {
	for _, pool := range plannedPools {
		env.AwaitWorkload(pool)
		Eventually(env.NodeClaims).WithArguments(pool, karpv1.ConditionTypeInitialized).Should(HaveLen(len(env.NodeClaims(pool))))
	}
}

type planned struct {
	Name                           string
	Nodes, Outdated, NewlyOutdated int
}

func plan(manifests string, flags ...string) (plans []planned, exitCode int) {
	GinkgoHelper()
	file := filepath.Join(GinkgoT().TempDir(), "pools.yaml")
	Expect(os.WriteFile(file, []byte(manifests), 0o600)).To(Succeed())
	session := lo.Must(gexec.Start(command(append([]string{"plan", "-f", file, "-o", "json"}, flags...)...), nil, GinkgoWriter)).Wait()
	var report struct{ Items []planned }
	Expect(json.Unmarshal(session.Out.Contents(), &report)).To(Succeed())
	return report.Items, session.ExitCode()
}

func marked(pool string) []string {
	return lo.Map(env.NodeClaims(pool, karpv1.ConditionTypeDrifted), func(claim karpv1.NodeClaim, _ int) string { return claim.Name })
}

func planSpecs() {
	It("counts what Karpenter marks once the file is applied, and only reads", func() {
		reader := env.NewUser(permissions("*", "*", "list"))
		dice := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		// One restatement drifts every node. Dealt in turn, it cannot hide both of the edits that drift only some.
		shift := dice.IntN(len(restatements))
		var all []planned
		// Each manifest also undoes the edit before it, and the last round undoes them all.
		for _, round := range append(lo.Chunk(dice.Perm(len(edits)), len(plannedPools)), nil) {
			var manifests string
			before := map[string][]string{}
			for i, pool := range plannedPools {
				patches := []string{restatements[dice.IntN(len(restatements))]}
				if i < len(round) {
					patches = []string{restatements[(shift+round[i])%len(restatements)], edits[round[i]]}
				}
				By(pool + ": " + strings.Join(patches, " and "))
				manifests, before[pool] = manifests+plannedManifest(pool, patches...), marked(pool)
			}
			plans, exitCode := plan(manifests, "--kubeconfig", reader.Kubeconfig)
			apply(manifests)

			byKarpenter := func() []planned {
				return lo.Map(plannedPools, func(pool string, _ int) planned {
					now := marked(pool)
					return planned{Name: pool, Nodes: len(env.NodeClaims(pool)), Outdated: len(now), NewlyOutdated: len(lo.Without(now, before[pool]...))}
				})
			}
			Eventually(byKarpenter).MustPassRepeatedly(10).WithPolling(300 * time.Millisecond).Should(Equal(plans))
			Expect(exitCode).To(Equal(min(1, lo.SumBy(plans, func(p planned) int { return p.NewlyOutdated }))))
			all = append(all, plans...)
		}
		Expect(all).To(ContainElements(
			Satisfy(func(p planned) bool { return p.Outdated == 0 }),
			Satisfy(func(p planned) bool { return p.Outdated > 0 && p.Outdated < p.Nodes }),
			Satisfy(func(p planned) bool { return p.Outdated == p.Nodes }),
		))
		Expect(env.Writes(reader.Name)).To(BeEmpty())
	})

	It("finds nothing to replace in a pool as kubectl prints it", func() {
		plans, exitCode := plan(lo.Must(env.Kubectl("get", "nodepool", "young", "-o", "yaml")))
		Expect(plans).To(Equal([]planned{{Name: "young", Nodes: 1}}))
		Expect(exitCode).To(BeZero())
	})
}
