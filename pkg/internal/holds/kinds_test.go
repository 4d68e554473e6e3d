package holds

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unique"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	_ "github.com/disruptionstatus/disruption-status/test/seed"
)

func TestHolds(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Holds")
}

func read(path ...string) string { return string(lo.Must(os.ReadFile(filepath.Join(path...)))) }

var _ = Describe("the kinds of holds", func() {
	const root = "../../.."

	It("are those of the API, in its order", func() {
		declared := regexp.MustCompile(`HoldKind = "(\w+)"`).FindAllStringSubmatch(read(root, "pkg/apis/v1/rollout.go"), -1)
		Expect(lo.Map(kinds, func(k *kind, _ int) string { return string(k.name) })).To(Equal(lo.Map(declared, func(match []string, _ int) string { return match[1] })))
	})

	for _, k := range kinds {
		It("have a file, a message, advice, a section of the manual and a scene for "+string(k.name), func() {
			Expect(read(strings.ToLower(string(k.name)) + ".go")).To(ContainSubstring("v1.Hold" + string(k.name) + ","))
			Expect(read(root, "docs/on-call.md")).To(ContainSubstring("\n### " + string(k.name) + "\n"))
			Expect(read("../evaluate/holds_test.go") + read("../evaluate/lasting_test.go") + read("../evaluate/nodeclass_test.go") +
				read("../evaluate/survival_test.go")).To(ContainSubstring(`"` + string(k.name)))

			for _, stage := range stages {
				Expect(func() { k.reads(stage) }).NotTo(Panic())
			}
			pod := &snapshot.Pod{Name: "web-1", Workload: unique.Make(snapshot.Workload{Namespace: "shop", Kind: "Deployment", Name: "web"})}
			found := newGroup([]Finding{{
				Kind: k.name, Stage: v1.StageDrifted, Member: snapshot.Member{Claim: &snapshot.NodeClaim{Name: "a"}},
				Pod: pod, PDBs: []*snapshot.PDB{{Namespace: "shop", Name: "web"}}, Detail: "detail",
			}})
			Expect(found.Message).To(And(HaveSuffix("."), Not(ContainSubstring("%!"))))
			for _, cause := range found.Causes() {
				Expect(cause.Detail(time.Now())).To(And(HaveSuffix("."), Not(ContainSubstring("%!"))))
			}

			autoMode := &snapshot.Pool{Spec: snapshot.Spec{Template: snapshot.Template{Provider: "eks.amazonaws.com"}}}
			for _, group := range []Group{found, {Hold: found.Hold}} {
				Expect(group.Advice(Situation{Pool: &snapshot.Pool{}}).Fix).To(HaveSuffix("."))
				Expect(group.Advice(Situation{Pool: autoMode, IsOverdue: true}).Fix).To(And(HaveSuffix("."), Not(MatchRegexp(`\b(Wait|log)\b`))))
			}
		})
	}
})
