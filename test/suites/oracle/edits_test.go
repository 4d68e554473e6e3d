package oracle_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const editedPoolCount, editedPoolSize = 12, 3

// requiring is a patch that keeps a pool's requirements and adds one.
func requiring(requirement string) string {
	return strings.Replace(instanceTypes("c-2x-amd64-linux"), "requirements: [", "requirements: ["+requirement+", ", 1)
}

// edits drift all of a pool's nodes, some, or none. Which is for Karpenter to say.
func edits(random *rand.Rand) []string {
	slot := random.IntN(editedPoolSize)
	return []string{
		"{template: {metadata: {labels: {test.invalid/team: shop}}}}",
		"{template: {metadata: {annotations: {test.invalid/note: hello}}}}",
		"{template: {spec: {taints: [{key: test.invalid/gpu, effect: NoSchedule}]}}}",
		"{template: {spec: {taints: []}}}",
		"{template: {spec: {terminationGracePeriod: 1h}}}",
		"{template: {spec: {expireAfter: 720h0m0s}}}",
		"{template: {spec: {expireAfter: 43200m}}}",
		"{template: {spec: {expireAfter: Never}}}",
		"{weight: 50, limits: {cpu: 1000}}",
		"{disruption: {consolidateAfter: 2h}}",
		instanceTypes("c-2x-amd64-linux, c-4x-amd64-linux"),
		instanceTypes("c-4x-amd64-linux"),
		requiring(fmt.Sprintf(`{key: topology.kubernetes.io/zone, operator: NotIn, values: [test-zone-%c]}`, 'a'+random.IntN(4))),
		requiring(fmt.Sprintf(`{key: %s, operator: NotIn, values: ["%d"]}`, slotLabel, slot)),
		requiring(fmt.Sprintf(`{key: %s, operator: Gt, values: ["%d"]}`, slotLabel, slot)),
		requiring(`{key: test.invalid/absent, operator: Exists}`),
		requiring(`{key: test.invalid/absent, operator: DoesNotExist}`),
		requiring(`{key: test.invalid/absent, operator: NotIn, values: [x]}`),
	}
}

func (on *stage) launchEditedPools() {
	on.edited = lo.Times(editedPoolCount, func(i int) *pool {
		return &pool{Env: on.Env, name: fmt.Sprint("edited-", i), size: editedPoolSize}
	})
	for _, p := range on.edited {
		p.create(`[{nodes: "0"}]`)
		p.addPods(0, editedPoolSize)
	}
}

func (on *stage) awaitEditedPools() {
	awaitUp(on.edited...)
	for _, p := range on.edited {
		Eventually(p.NodeClaims).WithArguments(p.name, karpv1.ConditionTypeInitialized).Should(HaveLen(editedPoolSize))
	}
}

// editSpecs edits pools while Karpenter is stopped, so that the status can only be foreseeing its marks.
func editSpecs(on *stage, random *rand.Rand) {
	all := edits(random)
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })

	It("outdated is what Karpenter then marks, after random edits of templates", func() {
		pools := on.edited
		on.KillKarpenter()
		made := make([][]string, editedPoolCount)
		for i, edit := range all {
			made[i%editedPoolCount] = append(made[i%editedPoolCount], edit)
			on.EditPool(pools[i%editedPoolCount].name, edit)
		}
		foreseen := lo.Map(pools, func(p *pool, _ int) int { return int(on.AwaitCurrent(p.name).Rollout().Outdated) })
		AddReportEntry("foreseen", fmt.Sprint(foreseen))
		Expect(foreseen).To(ContainElement(editedPoolSize))
		Expect(on.StartKarpenter()).To(Succeed())

		agree := func(g Gomega) {
			for i, p := range pools {
				g.Expect(p.NodeClaims(p.name, karpv1.ConditionTypeDrifted)).To(HaveLen(foreseen[i]), "%s after %s", p.name, made[i])
				g.Expect(on.Pool(p.name).Rollout().Outdated).To(BeEquivalentTo(foreseen[i]), "%s after %s", p.name, made[i])
			}
		}
		Eventually(agree, 2*time.Minute, time.Second).Should(Succeed())
		Consistently(agree, 5*time.Second, time.Second).Should(Succeed())
	})
}
