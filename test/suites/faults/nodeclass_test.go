package faults_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// nodeClassCRD serves either its old version or its new one.
const nodeClassCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: testnodeclasses.test.invalid}
spec:
  group: test.invalid
  scope: Cluster
  names: {kind: TestNodeClass, plural: testnodeclasses}
  versions:
  - name: v1beta1
    served: %t
    storage: true
    schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - {name: v1, served: %t, storage: false, schema: *any}
`

const (
	testNodeClass = "{apiVersion: test.invalid/%s, kind: TestNodeClass, metadata: {name: web}, " +
		"spec: {image: %s, tags: {team: web, tier: front}}}"
	hashKey = "test.invalid/testnodeclass-hash"
)

func nodeClassSpecs() {
	apply := func(manifest string) error {
		object := &unstructured.Unstructured{}
		Expect(object.UnmarshalJSON(lo.Must(yaml.YAMLToJSON([]byte(manifest))))).To(Succeed())
		configuration := client.ApplyConfigurationFromUnstructured(object)
		return env.Client.Apply(ctx, configuration, client.FieldOwner("test"), client.ForceOwnership)
	}

	It("sees an edit after the CRD has stopped serving the version that was first discovered, and blames nobody for a patch", func() {
		Expect(apply(fmt.Sprintf(nodeClassCRD, true, false))).To(Succeed())
		DeferCleanup(env.Kubectl, "delete", "crd", "testnodeclasses.test.invalid")
		Eventually(apply).WithArguments(fmt.Sprintf(testNodeClass, "v1beta1", "old")).Should(Succeed())
		const pool = "new-version"
		env.CreatePool(pool, "[]",
			"{template: {spec: {nodeClassRef: {group: test.invalid, kind: TestNodeClass, name: web}}}}")
		DeferCleanup(env.DeletePool, pool)
		machine := fixtures.NewMachine(pool, pool+"-0")
		machine.Claim.Spec.NodeClassRef = &karpv1.NodeClassReference{
			Group: "test.invalid", Kind: "TestNodeClass", Name: "web",
		}
		machine.Claim.Annotations = lo.Assign(machine.Claim.Annotations,
			map[string]string{hashKey: "1", hashKey + "-version": "v1"})
		env.CreateMachine(machine)
		DeferCleanup(env.DeleteMachine, machine.Claim.Name)
		reader := env.NewUser(fixtures.ControllerPermissions, []rbacv1.PolicyRule{{
			APIGroups: []string{"test.invalid"}, Resources: []string{"testnodeclasses"},
			Verbs: []string{"list", "watch"},
		}})
		suite.EmbedController(reader.Config, controller.WithInterval(interval))
		Eventually(env.Poll(pool)).Should(HaveField("RolledOut().Status", metav1.ConditionTrue))

		Expect(apply(fmt.Sprintf(nodeClassCRD, false, true))).To(Succeed())
		Eventually(apply).WithArguments(fmt.Sprintf(testNodeClass, "v1", "new")).Should(Succeed())
		Eventually(env.Poll(pool)).Should(HaveField("RolledOut()", And(
			HaveField("Status", metav1.ConditionUnknown),
			HaveField("Message", ContainSubstring("NodeClass has been edited")),
		)))
		Eventually(metric).WithArguments("watch_up", "testnodeclasses").Should(HaveField("GetGauge().GetValue()", 1.0))

		By("removing a tag with a patch, which leaves the others with their manager")
		Expect(env.Kubectl("patch", "testnodeclasses.v1.test.invalid", "web", "--type=merge", "-p", fmt.Sprintf(
			`{"metadata": {"annotations": {"%s": "2", "%[1]s-version": "v1"}}, "spec": {"tags": {"tier": null}}}`, hashKey,
		))).To(ContainSubstring("patched"))
		Eventually(env.Poll(pool)).Should(HaveField("Rollout().Changes",
			ContainElement(And(HaveField("Field", "spec.tags"), HaveField("Manager", "")))))
	})
}
