package invariants

import (
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	_ "github.com/disruptionstatus/disruption-status/test/seed"
)

func TestInvariants(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Invariants")
}

const sound = `
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: web
  generation: 2
  managedFields:
  - {manager: disruption-status, subresource: status, time: "2026-03-02T10:00:00Z", fieldsV1: {"f:status": {"f:disruption": {}}}}
  - {manager: karpenter, subresource: status, time: "2026-03-02T10:00:00Z", fieldsV1: {"f:status": {"f:nodes": {}}}}
status:
  conditions:
  - {type: DisruptionBlocked, status: "False", reason: BudgetAvailable, observedGeneration: 2, lastTransitionTime: "2026-03-02T10:00:00Z"}
  - {type: Ready, status: "True"}
  - {type: RolledOut, status: "False", reason: Progressing, observedGeneration: 2, lastTransitionTime: "2026-03-02T10:00:00Z"}
  disruption:
    {observedGeneration: 2, nodes: 10, disrupting: 1, allowed: 1, blockedSummary: None, nodeClaims: [{name: a, cause: Drifted}],
     reasons: [{reason: Drifted, state: BudgetAvailable, allowed: 1, limit: 2, budgetIndex: 0}],
     rollout: {state: Progressing, summary: 2/5 Progressing, outdated: 3, replaced: 2, startTime: "2026-03-02T09:00:00Z",
       driftReasons: [{reason: NodePoolDrifted, nodes: 3}]}}
`

func edited(values map[string]string) *version {
	document := lo.Must(yaml.YAMLToJSON([]byte(sound)))
	for path, value := range values {
		patch := lo.Must(jsonpatch.DecodePatch([]byte(`[{"op": "add", "path": "` + path + `", "value": ` + value + `}]`)))
		document = lo.Must(patch.Apply(document))
	}
	pool := &unstructured.Unstructured{}
	Expect(pool.UnmarshalJSON(document)).To(Succeed())
	return split(pool)
}

const (
	ourTime       = "/metadata/managedFields/0/time"
	karpenterTime = "/metadata/managedFields/1/time"
	rollout       = "/status/disruption/rollout/"
	later         = `"2026-03-02T10:00:01Z"`
)

type edits = map[string]string

var _ = DescribeTable("the rules", func(next edits, rules ...string) {
	Expect(broken(edited(nil), edited(next))).To(ConsistOf(rules))
},
	Entry("pass a sound write", edits{ourTime: later, "/status/disruption/drifted": "3"}),
	Entry("pass Karpenter's write to its own condition", edits{karpenterTime: later, "/status/conditions/1/status": `"False"`}),
	Entry("pass a status that a test plants", edits{"/metadata/managedFields/1/fieldsV1": `{"f:status": {"f:disruption": {"f:allowed": {}}}}`, "/status/disruption/allowed": "9"}),
	Entry("find more drifted nodes than nodes", edits{"/status/disruption/drifted": "11"}, countsAddUp),
	Entry("find a remainder that is wrong", edits{"/status/disruption/reasons/0/limit": "3"}, countsAddUp),
	Entry("find a user of budget that is not listed", edits{"/status/disruption/nodeClaims": "[]"}, countsAddUp),
	Entry("find a True condition with nothing blocked", edits{"/status/conditions/0/status": `"True"`}, conditionFollows),
	Entry("find an older generation", edits{"/status/conditions/0/observedGeneration": "1", "/status/disruption/observedGeneration": "1"},
		generationRises, generationIsOwn, rolledOutFollows),
	Entry("find drift reasons that miss a node", edits{rollout + "driftReasons/0/nodes": "2"}, rolloutAddsUp),
	Entry("find a summary of other figures", edits{rollout + "summary": `"1/5 Progressing"`}, rolloutAddsUp),
	Entry("find an end before the last node has gone", edits{rollout + "endTime": later}, rolloutAddsUp),
	Entry("find a lasting hold behind a passing one", edits{"/status/disruption/holds": `[{"kind": "A"}, {"kind": "B", "lasting": true}]`}, rolloutAddsUp),
	Entry("find a gate that opens early", edits{"/status/conditions/2/status": `"True"`}, rolledOutFollows),
	Entry("find a start that moves", edits{rollout + "startTime": later}, rolloutMovesOn),
	Entry("find progress that is forgotten", edits{rollout + "replaced": "1", rollout + "summary": `"1/4 Progressing"`}, rolloutMovesOn),
	Entry("find RolledOut's transition time moving alone", edits{"/status/conditions/2/lastTransitionTime": later}, transitionIsReal),
	Entry("find a transition time that moves alone", edits{"/status/conditions/0/lastTransitionTime": later}, transitionIsReal),
	Entry("find our change to Ready", edits{ourTime: later, "/status/conditions/1/status": `"False"`}, othersAreLeft),
	Entry("find it within the second of our last write", edits{"/status/disruption/drifted": "3", "/status/conditions/1/status": `"False"`}, othersAreLeft),
)
