package cluster

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/randfill"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func decoded[O any](text []byte) (object O) {
	GinkgoHelper()
	Expect(utiljson.Unmarshal(text, &object)).To(Succeed())
	return object
}

// expectSameTrimmed fails if the object is read differently once it has been through a snapshot.
func expectSameTrimmed[W apiObject, O, R any](allowed allowList[W], trim func(O) R, whole []byte) {
	GinkgoHelper()
	saved := lo.Must(allowed.appendJSON(nil, decoded[W](whole)))
	Expect(trim(decoded[O](saved))).To(Equal(trim(decoded[O](whole))), "allowlist.go lacks something that is read")
}

func expectSameOfRandom[T any, O interface {
	*T
	apiObject
}, R any](allowed allowList[O], trim func(O) R) {
	GinkgoHelper()
	random := filler().MaxDepth(9).Funcs(
		func(raw *json.RawMessage, c randfill.Continue) { *raw = lo.Must(json.Marshal(c.Int())) },
		func(n *intstr.IntOrString, c randfill.Continue) { *n = intstr.FromInt32(c.Int31n(2)) },
		func(f *metav1.FieldsV1, c randfill.Continue) {
			f.Raw = []byte(lo.SampleBy([]string{
				`{"f:metadata":{"f:annotations":{"f:` + karpv1.DoNotDisruptAnnotationKey + `":{}}}}`,
				`{"f:spec":{"f:taints":{}}}`, `{"f:status":{"f:conditions":{}}}`,
			}, c.Intn))
		},
		func(c *metav1.Condition, random randfill.Continue) {
			random.FillNoCustom(c)
			types := []string{"Launched", "Initialized", "Drifted", "DisruptionAllowed", c.Type}
			c.Type = lo.SampleBy(types, random.Intn)
		},
	)
	for range 200 {
		var whole T
		random.Fill(&whole)
		expectSameTrimmed(allowed, trim, lo.Must(json.Marshal(&whole)))
	}
}

var _ = Describe("A snapshot has all that is read of", func() {
	allowed := newAllowLists()
	It("a pod", func() { expectSameOfRandom(allowed.pods, trimPod) })
	It("a Node", func() { expectSameOfRandom(allowed.nodes, trimNode) })
	It("a NodeClaim", func() { expectSameOfRandom(allowed.claims, trimNodeClaim) })
	It("a PodDisruptionBudget", func() { expectSameOfRandom(allowed.pdbs, trimPDB) })
	It("an event", func() { expectSameOfRandom(allowed.events, trimEvent) })
	It("a Lease", func() { expectSameOfRandom(allowed.leases, trimLease) })
	It("a record", func() {
		expectSameOfRandom(allowed.records, func(r *recordObject) string {
			return string(lo.Must(json.Marshal(r.Record)))
		})
	})

	// withRandomMetadata has only the annotations that bear on a verdict.
	withRandomMetadata := func(annotations map[string]string, managed, rest string) []byte {
		var meta metav1.ObjectMeta
		filler().NilChance(0).Fill(&meta)
		meta.Annotations, meta.ResourceVersion = annotations, ""
		meta.ManagedFields = []metav1.ManagedFieldsEntry{
			{Manager: "pipeline", Time: new(metav1.Unix(1e9, 0)), FieldsV1: &metav1.FieldsV1{Raw: []byte(managed)}},
		}
		return []byte(`{"metadata":` + string(lo.Must(json.Marshal(meta))) + "," + rest + "}")
	}

	It("a NodePool", func() {
		annotations := map[string]string{karpv1.NodePoolHashAnnotationKey: "1", v1.AnnotationProgressDeadline: "1h"}
		expectSameTrimmed(allowed.pools, trimPool, withRandomMetadata(annotations,
			`{"f:spec":{"f:template":{"f:spec":{"f:later":{}}}},"f:status":{"f:disruption":{}}}`,
			`"spec":{"limits":{"cpu":"3920m"},"template":{"spec":{"later":1}},`+
				`"disruption":{"budgets":[{"later":1,"reasons":[]}]}},`+
				`"status":{"conditions":[{"type":"Ready"}],"nodeClassObservedGeneration":2,`+
				`"disruption":{"blockedSummary":"None"}}`))
	})

	It("a NodeClass, but for the digests that only an edit is told by", func() {
		kind := schema.GroupVersionKind{Group: karpenter.GroupAWS, Version: "v1", Kind: "EC2NodeClass"}
		hashKey, versionKey := karpenter.HashAnnotations(kind.Group, kind.Kind)
		trim := func(object *nodeClassObject) *snapshot.NodeClass {
			class := trimNodeClass(kind.GroupKind(), object)
			class.Fields = lo.PickBy(class.Fields, func(_ string, field snapshot.NodeClassField) bool {
				return field.Value != ""
			})
			return class
		}
		annotations := map[string]string{hashKey: "1", versionKey: "v4"}
		expectSameTrimmed(nodeClassAllowList(kind), trim, withRandomMetadata(annotations,
			`{"f:spec":{"f:role":{}},"f:status":{"f:amis":{}}}`,
			`"spec":{"role":"node","amiFamily":"AL2023","amiSelectorTerms":[{"id":"ami-1"}]},`+
				`"status":{"amis":[{"id":"ami-1"}],`+
				`"conditions":[{"type":"Ready","status":"False","reason":"NoSubnet"}]}`))
	})
})
