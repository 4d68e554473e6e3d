package plugin_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const secret = "hunter2"

// providers have the status that lists the image "old", as their sources write it.
var providers = map[string]string{
	"ec2nodeclasses": "amis: [{id: old, name: node-v1}]",
	"aksnodeclasses": "images: [{id: old}], kubernetesVersion: 1.33.2",
	"nodeclasses":    "observedGeneration: 1",
}

const classSchema = `{"properties": {"spec": {"required": ["role"], "properties": {
	"metadataOptions": {"default": {"httpTokens": "required"}, "properties": {"httpTokens": {"default": "required"}}}}}}}`

// classWorld has the pool web with two nodes of the NodeClass main.
func classWorld(resource string) (*world, *unstructured.Unstructured) {
	w, kind := newWorld(), servedKinds[resource]
	group, _, _ := strings.Cut(kind.APIVersion, "/")
	w.documents = map[string]string{
		"/apis/" + group:                      fmt.Sprintf(`{"versions": [{"groupVersion": %q, "version": "v1"}]}`, kind.APIVersion),
		"/apis/" + kind.APIVersion:            fmt.Sprintf(`{"resources": [{"name": %q, "kind": %q}]}`, resource, kind.Kind),
		"/openapi/v3/apis/" + kind.APIVersion: fmt.Sprintf(`{"components": {"schemas": {"group.v1.%s": %s}}}`, kind.Kind, classSchema),
	}
	hashKey := group + "/" + strings.ToLower(kind.Kind) + "-hash"
	hash := map[string]string{hashKey: "1", hashKey + "-version": "v6"}
	class := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal([]byte(classManifest(resource, "metadataOptions: {httpTokens: required}")+
		"status: {"+providers[resource]+", conditions: [{type: Ready, status: 'True', observedGeneration: 1}, {type: NodesUpToDate, status: 'False'}]}"), class)).To(Succeed())
	class.SetGeneration(1)
	class.SetAnnotations(hash)
	w.add(resource, class)
	web := w.pool("web", fmt.Sprintf("{template: {spec: {nodeClassRef: {group: %s, kind: %s}}}}", group, kind.Kind))
	for n := range 2 {
		m := w.machine(web, n)
		m.claim.Spec.NodeClassRef, m.claim.Status.ImageID, m.node.Status.NodeInfo.KubeletVersion = web.Spec.Template.Spec.NodeClassRef, "old", "v1.33.2"
		if resource != "nodeclasses" {
			maps.Copy(m.claim.Annotations, hash)
		}
	}
	return w, class
}

// classManifest takes YAML for the spec, whose keys replace those that it has.
func classManifest(resource, fields string) string {
	spec := lo.Must(yaml.YAMLToJSON([]byte("{role: node, amiSelectorTerms: [{id: old}], userData: " + secret + ", tags: {a: b}, disks: [{size: 1Gi}, {size: 2Gi}]}")))
	spec = lo.Must(jsonpatch.MergePatch(spec, lo.Must(yaml.YAMLToJSON([]byte("{"+fields+"}")))))
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: main}\nspec: %s\n", servedKinds[resource].APIVersion, servedKinds[resource].Kind, spec)
}

var _ = Describe("plan, for a NodeClass,", func() {
	DescribeTable("counts", func(resource, fields string, code int, want string) {
		w, _ := classWorld(resource)
		text, data := w.run(classManifest(resource, fields), "plan -f -"), w.run(classManifest(resource, fields), "plan -f - -o json")
		Expect(text).To(And(HaveField("Code()", code), HaveField("Text()", ContainSubstring(want))))
		Expect(strings.Contains(data.out, `"exact": false`)).To(Equal(strings.Contains(text.out, "may replace")))
		Expect(text.Text() + data.Text()).NotTo(ContainSubstring(secret))
	},
		Entry("nothing for the same spec without its defaults", "ec2nodeclasses", "", 0, "NodePool web: no node would be replaced - Uses `EC2NodeClass/main` - Budgets"),
		Entry("nothing for an empty map that the defaults fill", "ec2nodeclasses", "metadataOptions: {}", 0, "no node would be replaced"),
		Entry("all for an image, which it shows", "ec2nodeclasses", "amiSelectorTerms: [{id: new}]", 1, "2 of 2 nodes would be replaced - Uses `EC2NodeClass/main` - Outdates 2 nodes: `EC2NodeClass/main spec.amiSelectorTerms` - before: `\"old\"` - after: `\"new\"`"),
		Entry("all for the user data", "ec2nodeclasses", "userData: 'echo $HOME "+secret+"'", 1, "Outdates 2 nodes: `EC2NodeClass/main spec.userData` - Budgets"),
		Entry("all for a tag", "ec2nodeclasses", "tags: {"+secret+": "+secret+"}", 1, "2 of 2 nodes would be replaced"),
		Entry("nothing for a field outside the hash", "ec2nodeclasses", "ipPrefixCount: 2", 0, "Outdates no additional nodes"),
		Entry("a bound for a selector", "ec2nodeclasses", "amiSelectorTerms: [{tags: {a: "+secret+"}}]", 1, "may replace up to 2 of 2 nodes"),
		Entry("a bound for an empty value", "ec2nodeclasses", "kubelet: {}", 1, "may replace"),
		Entry("all where a certain change goes with a selector", "ec2nodeclasses", "role: other, subnetSelectorTerms: [{id: a}]", 1, "2 of 2 nodes would be replaced"),
		Entry("nothing for Azure's tags", "aksnodeclasses", "tags: {c: d}", 0, "no node would be replaced"),
		Entry("all for Azure's other fields", "aksnodeclasses", "osDiskSizeGB: 200", 1, "2 of 2 nodes would be replaced"),
		Entry("a bound for another order and unit", "aksnodeclasses", "disks: [{size: 2048Mi}, {size: 1Gi}]", 1, "may replace"),
		Entry("a bound in Auto Mode", "nodeclasses", "role: other", 1, "may replace"),
		Entry("nothing for a patch", "ec2nodeclasses", "role: null, userData: other", 0, "EC2NodeClass/main is left out, since it is only a patch"),
		Entry("nothing for a placeholder", "ec2nodeclasses", "role: '${ROLE}'", 0, "it has placeholders"),
	)

	It("gives one item for a pool that is in the files too, and picks pools by name", func() {
		w, _ := classWorld("ec2nodeclasses")
		files := classManifest("ec2nodeclasses", "role: other") + "---\n" + poolWith("{template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: main}, requirements: []}}}")
		Expect(regexp.MustCompile(`(?m)^NodePool .*`).FindAllString(w.run(files, "plan -f -").out, -1)).To(ConsistOf("NodePool web: 2 of 2 nodes would be replaced"), w.run(files, "plan -f -").Text)
		Expect(w.run(classManifest("ec2nodeclasses", "role: other"), "plan web -f -").code).To(Equal(1))
		Expect(w.run(classManifest("ec2nodeclasses", ""), "plan wep -f -").err).To(ContainSubstring(`did you mean "web"`))
	})

	It("says that it may not read one, and exits as without it", func() {
		w, _ := classWorld("ec2nodeclasses")
		w.forbidden = []string{"ec2nodeclasses"}
		o := w.run(classManifest("ec2nodeclasses", "role: other"), "plan -f - -o json")
		Expect(o).To(And(HaveField("Code()", 0), HaveField("Text()", ContainSubstring(`"section": "NodeClasses", "forbidden": true`))))
	})

	It("repeats no secret in an error", func() {
		w, _ := classWorld("ec2nodeclasses")
		broken := "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: main}\nspec:\n  userData: *" + secret + "\n"
		nameless := strings.Replace(classManifest("ec2nodeclasses", ""), "{name: main}", "{}", 1)
		outcomes := []outcome{w.run(broken, "plan -f -")}
		for _, files := range []map[string]string{
			{"kustomization.yaml": "resources: [class.yaml]", "class.yaml": nameless},
			{"kustomization.yaml": "resources: [class.yaml]", "class.yaml": broken},
			{"kustomization.yaml": "resources: [class.yaml]\npatches: [{patch: 'userData: " + secret + "'}]", "class.yaml": classManifest("ec2nodeclasses", "")},
		} {
			dir := GinkgoT().TempDir()
			for name, text := range files {
				Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
			}
			outcomes = append(outcomes, w.run("", "plan -k "+dir))
		}
		Expect(outcomes).To(HaveEach(And(HaveField("Code()", 2), HaveField("Text()", Not(ContainSubstring(secret))))))
	})
})

var _ = Describe("after a change of a NodeClass, with no controller,", func() {
	const gate = "wait web --for=rolled-out --settle=0s --timeout=0"

	DescribeTable("explain names it", func(resource, status, want string) {
		w, class := classWorld(resource)
		Expect(w.run("", gate).code).To(BeZero())
		Expect(yaml.Unmarshal([]byte("status: "+status), &class.Object)).To(Succeed())
		Expect(w.onMonday("explain web").prose()).To(And(HavePrefix("web: Progressing"), ContainSubstring(want)))
	},
		Entry(nil, "ec2nodeclasses", "{amis: [{id: arm, requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [x]}]}, {id: new, name: node-v2}]}",
			"EC2NodeClass/main: image changed from old to new (node-v2)."),
		Entry(nil, "aksnodeclasses", "{images: [{id: new}]}", "AKSNodeClass/main: image changed from old to new."),
		Entry(nil, "aksnodeclasses", "{kubernetesVersion: 1.34.0}", "kubernetesVersion changed from 1.33.2 to 1.34.0."),
	)

	DescribeTable("wait does not pass while the provider has not resolved it", func(resource string) {
		w, class := classWorld(resource)
		class.SetGeneration(2)
		Expect(w.run("", gate)).To(And(HaveField("Code()", 1), HaveField("Text()", ContainSubstring("The NodeClass has been edited"))))
	}, Entry(nil, "ec2nodeclasses"), Entry(nil, "aksnodeclasses"), Entry(nil, "nodeclasses"))

	It("wait says what it cannot promise without the permission", func() {
		w, _ := classWorld("ec2nodeclasses")
		w.forbidden = []string{"ec2nodeclasses"}
		Expect(w.run("", gate)).To(And(HaveField("Code()", 0), HaveField("Text()", ContainSubstring("may not be read, so an edit of it shows only once"))))
	})
})
