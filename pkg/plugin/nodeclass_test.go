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

const classSchema = `{"type": "object", "properties": {"spec": {
	"type": "object", "required": ["role"], "x-kubernetes-preserve-unknown-fields": true, "properties": {
		"role": {"type": "string"}, "userData": {"type": "string"}, "osDiskSizeGB": {"type": "integer", "minimum": 30},
		"created": {"type": "string", "format": "date"}, "tags": {"type": "object", "additionalProperties": {"type": "string"}},
		"metadataOptions": {"type": "object", "default": {"httpTokens": "required"}, "properties": {
			"httpTokens": {"type": "string", "default": "required", "enum": ["required", "optional"]}}}}}}}`

// classWorld has the pool web with two nodes of the NodeClass main.
func classWorld(resource string) (*world, *unstructured.Unstructured) {
	w, kind := newWorld(), servedKinds[resource]
	group, _, _ := strings.Cut(kind.APIVersion, "/")
	w.documents = documentsOf(resource, classSchema)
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
		Entry("nothing for the same spec without its defaults", "ec2nodeclasses", "", 0, "NodePool web: no node would be replaced"),
		Entry("nothing for an empty map that the defaults fill", "ec2nodeclasses", "metadataOptions: {}", 0, "no node would be replaced"),
		Entry("all for an image, which it shows", "ec2nodeclasses", "amiSelectorTerms: [{id: new}]", 1, "2 of 2 nodes would be replaced - Outdates 2 nodes: `EC2NodeClass/main spec.amiSelectorTerms` - before: `\"old\"` - after: `\"new\"`"),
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
		Entry("all for what only looks like a placeholder", "ec2nodeclasses", "amiSelectorTerms: [{id: new}], userData: 'echo ${HOSTNAME}'", 1, "2 of 2 nodes would be replaced"),
		Entry("a field that the file lacks as removed, and says so", "ec2nodeclasses", "userData: null", 1, "leaves out of EC2NodeClass/main (spec.userData) counts as removed"),
	)

	DescribeTable("exits 2, and repeats nothing of the spec,", func(text, want string) {
		w, _ := classWorld("ec2nodeclasses")
		o := w.run("apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: main}\nspec:\n  "+text+"\n", "plan -f -")
		Expect(o).To(And(HaveField("Code()", 2), HaveField("Text()", And(ContainSubstring(want), Not(ContainSubstring(secret))))))
	},
		Entry("for a patch", "userData: "+secret, "plan needs the whole NodeClass"),
		Entry("for a wrong type", "role: a\n  userData: ["+secret+"]", `input:6: EC2NodeClass "main": the cluster would refuse spec.userData: must be of type string`),
		Entry("for a wrong format", "role: a\n  created: "+secret, "spec.created: must be of type date"),
		Entry("for a number out of range", "role: a\n  osDiskSizeGB: 0x10", "spec.osDiskSizeGB: should be greater than or equal to 30"),
		Entry("for a value that is not listed", "role: a\n  metadataOptions: {httpTokens: "+secret+"}", `supported values: "required", "optional"`),
		Entry("for a word that kubectl takes for true", "role: a\n  tags:\n    "+secret+": yes", `input:7: EC2NodeClass "main": the cluster would refuse a field of spec.tags: must be of type string`),
		Entry("for an unknown field", "role: a\n  metadataOptions: {"+secret+": 1, httpToken: a}", `unknown field; did you mean "httpTokens"?`),
		Entry("for a tag that kubectl cannot follow", "role: !!int "+secret, "kubectl cannot turn this document into JSON"),
		Entry("for a template that parses", "role: {{ "+secret+" }}", "render the file first"),
		Entry("for one that does not", "role: a\n  {{- with "+secret+" }}", "render the file first"),
		Entry("for too many values", "role: a\n  tags: ["+strings.Repeat("1,", 10_000)+"]", "more than the limit of 10000 values"),
		Entry("for two versions", "role: a\n---\n"+classManifest("ec2nodeclasses", ""), "plan one version at a time"),
		Entry("for a kind that is not served", "role: a\n---\n"+classManifest("aksnodeclasses", ""), "does not serve this kind"),
	)

	It("takes a variable for a value in a manifest, but not in a template", func() {
		w := recorded("nodeclass-placeholder")
		w.documents = documentsOf("ec2nodeclasses", classSchema)
		const file = "testdata/clusters/nodeclass-placeholder.manifest.yaml"
		Expect(w.run("", "plan -f "+file)).To(And(HaveField("Code()", 1), HaveField("Text()", HavePrefix("NodePool apps: 2 of 2 nodes would be replaced"))))
		dir := tree(map[string]string{"class.tftpl": string(lo.Must(os.ReadFile(file)))})
		Expect(w.run("", "plan -f "+dir)).To(And(HaveField("Code()", 2), HaveField("Text()", ContainSubstring("render the file first"))))
	})

	It("gives the change of a shared one once, with a total", func() {
		w, _ := classWorld("ec2nodeclasses")
		batch := w.pool("batch", "{template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass}}}}")
		claim := w.machine(batch, 0).claim
		claim.Spec.NodeClassRef, claim.Status.ImageID = batch.Spec.Template.Spec.NodeClassRef, "old"
		expectGolden("plan-shared.txt", w.plan(classManifest("ec2nodeclasses", "amiSelectorTerms: [{id: new}, {id: arm}]")))
	})

	It("gives one item for a pool that is in the files too, and picks pools by name", func() {
		w, _ := classWorld("ec2nodeclasses")
		files := classManifest("ec2nodeclasses", "role: other") + "---\n" + poolWith("{template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: main}, requirements: []}}}")
		Expect(regexp.MustCompile(`(?m)^NodePool .*`).FindAllString(w.run(files, "plan -f -").out, -1)).To(ConsistOf("NodePool web: 2 of 2 nodes would be replaced"), w.run(files, "plan -f -").Text)
		Expect(w.run(classManifest("ec2nodeclasses", "role: other"), "plan web -f -").code).To(Equal(1))
		Expect(w.run(classManifest("ec2nodeclasses", ""), "plan wep -f -").err).To(ContainSubstring(`did you mean "web"`))
	})

	It("says that it may not read one, and exits 2", func() {
		w, _ := classWorld("ec2nodeclasses")
		w.forbidden = []string{"ec2nodeclasses"}
		o := w.run(classManifest("ec2nodeclasses", "role: other"), "plan -f - -o json")
		Expect(o).To(And(HaveField("Code()", 2), HaveField("Text()", ContainSubstring(`EC2NodeClass "main": it may not be read`))))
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
		Expect(w.run("", gate)).To(And(HaveField("Code()", 1), HaveField("Text()", ContainSubstring("the NodeClass has been edited"))))
	}, Entry(nil, "ec2nodeclasses"), Entry(nil, "aksnodeclasses"), Entry(nil, "nodeclasses"))

	It("wait says what it cannot promise without the permission", func() {
		w, _ := classWorld("ec2nodeclasses")
		w.forbidden = []string{"ec2nodeclasses"}
		Expect(w.run("", gate)).To(And(HaveField("Code()", 0), HaveField("Text()", ContainSubstring("may not be read, so an edit of it shows only once"))))
	})
})
