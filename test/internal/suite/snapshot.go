package suite

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

// verdict is what status or explain say of a pool, a node or a pod, without the times and the texts that have ages.
type verdict struct {
	Name, State, Cause, OwnLook string
	Objects                     []string
	Lasting, Holding            bool
	Outdated, Stuck             json.RawMessage
	Verdict                     struct{ State, Cause, OwnLook, Command string }
	Holds, OtherHolds           []hold
	Consolidation               struct{ Causes []struct{ Cause string } }
	Disruption                  struct {
		Nodes, Allowed int
		Holds          []hold
		Rollout        struct {
			Summary string
			Changes []struct{ Object, Field, Before, After, Manager string }
		}
	}
}

type hold struct {
	Kind, Stage   string
	Lasting       bool
	Objects, Pods []string
}

// compared has the questions that each spec has had compared, since many are asked again and again.
var compared sync.Map

// ExpectSameFromSnapshot checks that a snapshot gives the verdicts of the live cluster, if the arguments are those of
// status or explain as the administrator. The cluster can move between the two readings, so a pool has to agree only
// once. What a snapshot lacks would make it differ every time.
func (e *Env) ExpectSameFromSnapshot(plugin string, args ...string) {
	GinkgoHelper()
	isOfOthers := slices.ContainsFunc(args, func(arg string) bool {
		return slices.Contains([]string{"-f", "-w", "--kubeconfig", "--snapshot"}, strings.Split(arg, "=")[0])
	})
	if args[0] != "status" && args[0] != "explain" || isOfOthers {
		return
	}
	if asJSON := []string{"-o", "json"}; !slices.Equal(lo.Subset(args, -2, 2), asJSON) {
		args = slices.Concat(args, asJSON)
	}
	if _, isRepeated := compared.LoadOrStore(fmt.Sprint(CurrentSpecReport().FullText(), args), true); isRepeated {
		return
	}
	agreed := map[string]bool{}
	Eventually(func(g Gomega) {
		replay := e.Command(plugin, slices.Concat(args, []string{"--snapshot", "-"})...)
		taken, err := cluster.Output(e.Command(plugin, "snapshot"))
		g.Expect(err).NotTo(HaveOccurred())
		replay.Stdin = strings.NewReader(taken)
		live := verdictsOf(e.Command(plugin, args...))
		replayed := verdictsOf(replay)
		for name := range live {
			agreed[name] = agreed[name] || reflect.DeepEqual(live[name], replayed[name])
		}
		isAgreed := func(name string, _ verdict) bool { return agreed[name] }
		g.Expect(lo.OmitBy(replayed, isAgreed)).To(BeComparableTo(lo.OmitBy(live, isAgreed)))
	}, 2*time.Minute).Should(Succeed(), "a snapshot gives another answer to %s", args)
}

// verdictsOf has an error among them, since what was asked about can have gone.
func verdictsOf(command *exec.Cmd) map[string]verdict {
	GinkgoHelper()
	var stderr strings.Builder
	command.Stderr = &stderr
	out, _ := command.Output()
	if len(out) == 0 {
		_, cause, _ := strings.Cut(stderr.String(), "error: ")
		return map[string]verdict{"error": {Cause: cause}}
	}
	var report struct {
		Subject verdict
		Items   []verdict
	}
	Expect(json.Unmarshal(out, &report)).To(Succeed())
	return lo.KeyBy(append(report.Items, report.Subject), func(v verdict) string { return v.Name })
}
