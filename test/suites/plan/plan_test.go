// Package plan_test holds what plan makes of manifests against what the real kubectl and API server make of them.
package plan_test

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/disruptionstatus/disruption-status/pkg/plugin"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func TestPlan(t *testing.T) { suite.Run(t, "Plan") }

var (
	site *cluster.Cluster
	// reader may only list.
	reader cluster.User
)

var _ = BeforeSuite(func() {
	awsCRDs := lo.Must(tools.AWSCRDs())
	site = lo.Must(cluster.Start(cluster.Options{}))
	DeferCleanup(site.Stop)
	mustKubectl(oddCRD, "create", "-f", awsCRDs)
	reader = lister("reader", "*")
	awaitPublished("karpenter.sh/v1", "NodePool")
	awaitPublished("karpenter.k8s.aws/v1", "EC2NodeClass")
	awaitPublished("test.invalid/v1", "OddNodeClass")
})

func lister(name string, groups ...string) cluster.User {
	return lo.Must(site.AddUser(name, rbacv1.PolicyRule{APIGroups: groups, Resources: []string{"*"}, Verbs: []string{"list"}}))
}

func awaitPublished(apiVersion, text string) {
	GinkgoHelper()
	Eventually(site.Kubectl).WithArguments("get", "--raw", "/openapi/v3/apis/"+apiVersion).Should(ContainSubstring(text))
}

func kubectl(file string, args ...string) (string, error) {
	command := site.KubectlCommand(append(args, "-f", "-")...)
	command.Stdin = strings.NewReader(file)
	return cluster.Output(command)
}

func mustKubectl(file string, args ...string) string {
	GinkgoHelper()
	text, err := kubectl(file, args...)
	Expect(err).NotTo(HaveOccurred())
	return text
}

func plan(user cluster.User, file string) (code int, text string) {
	streams, in, out, errOut := genericiooptions.NewTestIOStreams()
	in.WriteString(file)
	code = plugin.Run(context.Background(), []string{"plan", "-f", "-", "-o", "json", "--kubeconfig", user.Kubeconfig}, streams)
	ExpectWithOffset(1, out.String()+errOut.String()).NotTo(ContainSubstring(secret))
	return code, out.String() + errOut.String()
}

// changedByPlan gives each change as "NAME KIND FIELD".
func changedByPlan(file string) (changed []string) {
	GinkgoHelper()
	code, text := plan(reader, file)
	Expect(code).To(BeZero(), text)
	var plans struct {
		Items []struct {
			Name          string
			Changes       []struct{ Object, Field string }
			Before, After struct{ Budgets json.RawMessage }
		}
	}
	Expect(json.Unmarshal([]byte(text), &plans)).To(Succeed(), text)
	for _, item := range plans.Items {
		for _, change := range item.Changes {
			kind, _, _ := strings.Cut(lo.CoalesceOrEmpty(change.Object, "NodePool"), "/")
			changed = append(changed, item.Name+" "+kind+" "+change.Field)
		}
		if string(item.Before.Budgets) != string(item.After.Budgets) {
			changed = append(changed, item.Name+" NodePool spec.disruption.budgets")
		}
	}
	return changed
}

// fieldsFrom runs kubectl, and gives the fields of what it prints under the names that changedByPlan uses.
func fieldsFrom(file string, args ...string) map[string]any {
	GinkgoHelper()
	text := mustKubectl(file, append(args, "-o=json")...)
	var list unstructured.UnstructuredList
	Expect(list.UnmarshalJSON([]byte(text))).To(Succeed())
	fields := map[string]any{}
	for _, object := range list.Items {
		var add func(path string, value any)
		add = func(path string, value any) {
			children, _ := value.(map[string]any)
			switch path {
			case "spec", "spec.disruption", "spec.template", "spec.template.metadata", "spec.template.spec":
				for key, child := range children {
					add(path+"."+key, child)
				}
			case "spec.limits", "spec.template.metadata.labels", "spec.template.metadata.annotations":
				for key, child := range children {
					add(path+"["+key+"]", child)
				}
			case "spec.template.spec.requirements":
				for _, requirement := range value.([]any) {
					add(fmt.Sprint(path, "[", requirement.(map[string]any)["key"], "]"), requirement)
				}
			default:
				fields[object.GetName()+" "+object.GetKind()+" "+path] = value
			}
		}
		add("spec", object.Object["spec"])
	}
	return fields
}

// null finds what a server-side apply refuses: a null, and a map that it empties and so turns into one.
var null = regexp.MustCompile(`(?m)(, )?\w+: (~|null|\{\})|consolidationPolicy:$`)

var _ = Describe("plan", func() {
	DescribeTable("calls changed what a dry run of kubectl apply changes", func(prefix string, apply []string, byHand string) {
		const pairs = 9
		seed := uint64(GinkgoRandomSeed()) + uint64(len(prefix))
		write := func(form func([]string) string, number int) string {
			documents := version(prefix, pairs, seed, uint64(number))
			if slices.Contains(apply, "--server-side") {
				documents = lo.Map(documents, func(text string, _ int) string { return null.ReplaceAllString(text, "") })
			}
			return form(documents)
		}
		first := write(plain, 0)
		mustKubectl(first, apply...)
		Expect(changedByPlan(first)).To(BeEmpty())
		if byHand != "" {
			mustKubectl(first, "patch", "--type=merge", "-p", byHand)
		}
		live := fieldsFrom(first, "get")
		for n, form := range forms {
			file := write(form, n+1)
			// kubectl checks a List itself, and more strictly than the server.
			validate := fmt.Sprint("--validate=", !strings.Contains(file, "kind: List"))
			applied := fieldsFrom(file, append(apply, "--dry-run=server", validate)...)
			changed := lo.Reject(lo.Keys(lo.Assign(live, applied)), func(field string, _ int) bool {
				return reflect.DeepEqual(live[field], applied[field])
			})
			Expect(changed).To(ContainElements(ContainSubstring("NodePool"), ContainSubstring("EC2"), ContainSubstring("Odd")))
			onlyPlan, onlyServer := lo.Difference(changedByPlan(file), changed)
			Expect(append(onlyPlan, onlyServer...)).To(BeEmpty(), "only by plan: %q\n%s\nafter:\n%s", onlyPlan, first, file)
		}
		Expect(site.Requests(reader.Name)).To(HaveEach(HaveField("IsWrite()", false)))
	},
		Entry("on the client's side", "client", []string{"apply"}, ""),
		Entry("on the server's side", "serverside", []string{"apply", "--server-side"}, ""),
		// Each kind drops the fields of the others.
		Entry("after an edit by hand", "patched", []string{"apply"},
			`{"spec": {"weight": 5, "template": {"metadata": {"labels": {"hand": "a"}}}, "tags": {"hand": "a"}, "text": "hand"}}`),
	)

	pool, class := pair("refused", false, func(int) int { return 0 })
	_, odd := pair("refused", true, func(int) int { return 0 })
	DescribeTable("exits 2 for what the server refuses", func(manifest, from, to string) {
		code, text := plan(reader, manifest)
		Expect(code).To(BeZero(), text)
		manifest = strings.Replace(manifest, from, to, 1)
		Expect(kubectl(manifest, "apply", "--dry-run=server")).Error().To(HaveOccurred())
		code, text = plan(reader, manifest)
		Expect(code).To(Equal(2), text)
		Expect(text).To(MatchRegexp(`standard input:\d+: \w+ "\S+": (the cluster|plan needs the whole)`))
	},
		EntryDescription("%.0[1]s%[3]q for %[2]q"),
		Entry(nil, pool, "&team web", "__SIZE__"),
		Entry(nil, pool, "&team web", "${TEAM}"),
		Entry(nil, pool, "&team web", "yes"),
		Entry(nil, pool, "{name: refused}", "{name: Refused}"),
		Entry(nil, pool, "operator: In", "operator: in"),
		Entry(nil, class, "role: node", "rolle: node"),
		Entry(nil, class, "encrypted: true", `encrypted: "yes"`),
		Entry(nil, class, "userData: |\n    echo ${HOSTNAME}", "userData:\n    a:"),
		Entry(nil, class, "  subnetSelectorTerms: &terms", "  capacityReservationSelectorTerms: &terms"),
		Entry(nil, class, "aws/v1", "aws/v1beta1"),
		Entry(nil, odd, "image: a", "image: a\n  set: [a, a]"),
		Entry(nil, odd, "image: a", "image: a\n  port: 1.5"),
	)

	It("exits 2 for a NodeClass that may not be read", func() {
		user := lister("limited", "karpenter.sh", "")
		code, text := plan(user, pool)
		Expect(code).To(BeZero(), text)
		code, text = plan(user, class)
		Expect([]any{code, text}).To(HaveExactElements(2, ContainSubstring("may not be read")))
	})

	It("follows the CRD's default, and lets a value pass that the CRD has come to refuse", func() {
		const expireAfter = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/template/properties/spec/properties/expireAfter"
		set := func(patch, published string) {
			Expect(site.Kubectl("patch", "crd", fixtures.CRDName, "--type=json", "-p", patch)).Error().NotTo(HaveOccurred())
			awaitPublished("karpenter.sh/v1", published)
		}
		const weight = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/weight"
		const patch = `[{"op": "add", "path": "%s/default", "value": %q}, {"op": "add", "path": "%s/maximum", "value": %d}]`
		manifest := strings.NewReplacer("refused", "auto", "\nspec:\n", "\nspec:\n  weight: 100\n").Replace(pool)
		set(fmt.Sprintf(patch, expireAfter, "336h", weight, 100), `"default":"336h"`)
		DeferCleanup(set, fmt.Sprintf(patch, expireAfter, "720h", weight, 100), `"default":"720h"`)
		Eventually(kubectl).WithArguments(manifest, "create", "--dry-run=server", "-o=json").Should(ContainSubstring("336h"))
		Expect(kubectl(manifest, "create", "-o=json")).To(ContainSubstring("336h"))
		Expect(changedByPlan(manifest)).To(BeEmpty())

		set(fmt.Sprintf(patch, expireAfter, "336h", weight, 99), `"maximum":99`)
		edited := strings.Replace(manifest, "&team web", "api", 1)
		Eventually(func() error {
			_, err := kubectl(strings.ReplaceAll(manifest, "auto", "new"), "apply", "--dry-run=server")
			return err
		}).Should(MatchError(ContainSubstring("99")))
		mustKubectl(edited, "apply", "--dry-run=server")
		Expect(changedByPlan(edited)).To(ConsistOf("auto NodePool spec.template.metadata.labels[team]"))
	})
})
