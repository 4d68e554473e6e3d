package install_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/cel-go/cel"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

// These specs run the health checks in the interpreters that Argo CD and Flux use. The ecosystem suite runs the tools.

func decodeRecipe[T any](name string) (recipe T) {
	text := lo.Must(os.ReadFile(filepath.Join(tools.Root(), "recipes", name)))
	lo.Must0(utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(text)).Decode(&recipe))
	return recipe
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case int64:
		return lua.LNumber(value)
	default:
		return lua.LString(value.(string))
	}
	return table
}

func argoHealth(pool map[string]any) (status, message string) {
	GinkgoHelper()
	// Argo CD opens few of Lua's libraries.
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, pool))
	settings := decodeRecipe[corev1.ConfigMap]("argocd/health-check.yaml").Data
	Expect(state.DoString(settings["resource.customizations.health.karpenter.sh_NodePool"])).To(Succeed())
	health := state.Get(-1)
	return state.GetField(health, "status").String(), state.GetField(health, "message").String()
}

func fluxHealth(pool map[string]any) string {
	GinkgoHelper()
	check := decodeRecipe[struct {
		Spec struct {
			HealthCheckExprs []struct{ Current, Failed string }
		}
	}]("flux/nodepools.yaml").Spec.HealthCheckExprs[0]
	holds := func(expression string) bool {
		env := lo.Must(cel.NewEnv(cel.OptionalTypes()))
		parsed, issues := env.Parse(expression)
		Expect(issues.Err()).NotTo(HaveOccurred())
		value, _, err := lo.Must(env.Program(parsed)).Eval(pool)
		Expect(err).NotTo(HaveOccurred())
		return value.Value().(bool)
	}
	switch {
	case holds(check.Failed):
		return "Failed"
	case holds(check.Current):
		return "Current"
	default:
		return "InProgress"
	}
}

var _ = Describe("the health checks, for a NodePool at generation 2", func() {
	const (
		gated   = `annotations: {disruption-status/wait-for-rollout: "true"}`
		ungated = ``
	)
	condition := func(kind, status, reason string, generation int) string {
		return fmt.Sprintf(`{type: %s, status: %q, reason: %s, message: about %[1]s, observedGeneration: %[4]d}`, kind, status, reason, generation)
	}
	ready, notReady := condition("Ready", "True", "Ready", 2), condition("Ready", "False", "UnhealthyDependents", 2)
	complete, stalled := condition("RolledOut", "True", "Complete", 2), condition("RolledOut", "False", "Stalled", 2)
	pool := func(metadata, status string) (object map[string]any) {
		lo.Must0(utilyaml.Unmarshal(fmt.Appendf(nil, "metadata: {generation: 2, %s}\n%s", metadata, status), &object))
		return object
	}
	conditions := func(conditions ...string) string {
		return "status: {conditions: [" + strings.Join(conditions, ", ") + "]}"
	}

	withNodeClass := func(ours, karpenters int) string {
		return fmt.Sprintf("status: {conditions: [%s, %s], disruption: {rollout: {nodeClassGeneration: %d}}, nodeClassObservedGeneration: %d}", ready, complete, ours, karpenters)
	}

	DescribeTable("agree", func(metadata, status, argo, flux string) {
		health, _ := argoHealth(pool(metadata, status))
		Expect(health).To(Equal(argo))
		Expect(fluxHealth(pool(metadata, status))).To(Equal(flux))
	},
		Entry("at the end of a rollout", gated, conditions(ready, complete, condition("DisruptionBlocked", "True", "ZeroBudget", 2)), "Healthy", "Current"),
		Entry("during a rollout", gated, conditions(ready, condition("RolledOut", "False", "Progressing", 2)), "Progressing", "InProgress"),
		Entry("in a freeze", gated, conditions(ready, condition("RolledOut", "False", "Waiting", 2)), "Suspended", "InProgress"),
		Entry("on a stall", gated, conditions(stalled, ready), "Degraded", "Failed"),
		Entry("while moved pods are awaited", gated, conditions(ready, condition("RolledOut", "Unknown", "AwaitingPods", 2)), "Progressing", "InProgress"),
		Entry("on pods that fail in a freeze", gated, conditions(ready, stalled, condition("DisruptionBlocked", "True", "ZeroBudget", 2)), "Degraded", "Failed"),
		Entry("while Karpenter is awaited", gated, conditions(ready, condition("RolledOut", "Unknown", "AwaitingKarpenter", 2)), "Progressing", "InProgress"),
		Entry("on a Complete from before the edit", gated, conditions(ready, condition("RolledOut", "True", "Complete", 1)), "Progressing", "InProgress"),
		Entry("on a Stalled from before the revert", gated, conditions(ready, condition("RolledOut", "False", "Stalled", 1)), "Progressing", "InProgress"),
		Entry("on a Ready from before the edit", gated, conditions(condition("Ready", "True", "Ready", 1), complete), "Progressing", "InProgress"),
		Entry("on a failure from before the fix", gated, conditions(condition("Ready", "False", "Unhealthy", 1), complete), "Progressing", "InProgress"),
		Entry("on a Ready without a generation", gated, conditions(`{type: Ready, status: "True", reason: Ready}`, complete), "Healthy", "Current"),
		Entry("on a pool that is not Ready", gated, conditions(notReady, complete), "Degraded", "Failed"),
		Entry("on a pool whose Ready is Unknown", gated, conditions(condition("Ready", "Unknown", "Reconciling", 2), complete), "Progressing", "InProgress"),
		Entry("on a Complete from before an edit of the NodeClass", gated, withNodeClass(3, 4), "Progressing", "InProgress"),
		Entry("on a Complete that covers it", gated, withNodeClass(4, 4), "Healthy", "Current"),
		Entry("on a pool without Ready", gated, conditions(complete), "Progressing", "InProgress"),
		Entry("on a pool without RolledOut", gated, conditions(ready), "Healthy", "Current"),
		Entry("on a stall of a pool without annotations", ungated, conditions(ready, stalled), "Healthy", "Current"),
		Entry("on a stall of a pool that opts out", strings.Replace(gated, "true", "false", 1), conditions(ready, stalled), "Healthy", "Current"),
		Entry("with each tool's default on an ungated pool that is not Ready", ungated, conditions(notReady, complete), "Degraded", "InProgress"),
	)

	It("give Argo CD the condition's message, and cope with a pool that has no status yet", func() {
		_, message := argoHealth(pool(gated, conditions(ready, stalled)))
		Expect(message).To(Equal("about RolledOut"))
		health, _ := argoHealth(pool(gated, ""))
		Expect(health).To(Equal("Progressing"))
	})
})

var _ = It("the manual quotes the recipes as they are", func() {
	withoutIndent := func(text string) string { return regexp.MustCompile(`(?m)^ +`).ReplaceAllString(text, "") }
	excerpts := regexp.MustCompile("(?s)```yaml\n# From recipes/(\\S+)\n(.*?)```").FindAllStringSubmatch(readManual("gitops.md"), -1)
	Expect(excerpts).NotTo(BeEmpty())
	for _, excerpt := range excerpts {
		recipe := lo.Must(os.ReadFile(filepath.Join(tools.Root(), "recipes", excerpt[1])))
		Expect(withoutIndent(string(recipe))).To(ContainSubstring(withoutIndent(excerpt[2])))
	}
})
