package plugin_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	clocktesting "k8s.io/utils/clock/testing"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/pkg/plugin"
	_ "github.com/disruptionstatus/disruption-status/test/seed"
)

func TestPlugin(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	RegisterFailHandler(Fail)
	RunSpecs(t, "Plugin")
}

const monday = "2026-03-02T09:00:00Z"

type outcome struct {
	code     int
	out, err string
}

func run(stdin string, args ...string) outcome {
	streams, in, out, errOut := genericiooptions.NewTestIOStreams()
	in.WriteString(stdin)
	code := plugin.Run(context.Background(), args, streams)
	return outcome{code, out.String(), errOut.String()}
}

// prose undoes the wrapping of lines.
func (o outcome) prose() string {
	return strings.Join(strings.Fields(o.out), " ")
}

func decode[T any](o outcome) (value T) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(o.out), &value)).To(Succeed(), o.err)
	return value
}

func poolWith(spec string) string {
	return "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata:\n  name: web\nspec: " + spec + "\n"
}

func pool(budgets ...string) string {
	return poolWith("{" + template("") + ", disruption: {budgets: [" + strings.Join(budgets, ", ") + "]}}")
}

// template has what the CRD requires, without which a pool counts as a patch.
func template(fields string) string {
	return "template: {spec: {nodeClassRef: {group: example.com, kind: Class, name: main}, requirements: [], " + fields + "}}"
}

// karpenter asks Karpenter's own library for a limit, which is math.MaxInt32 where there is none.
func karpenter(manifest string) func(at time.Time, nodes int, reason string) int {
	GinkgoHelper()
	var nodePool karpv1.NodePool
	Expect(yaml.Unmarshal([]byte(manifest), &nodePool)).To(Succeed())
	return func(at time.Time, nodes int, reason string) int {
		return nodePool.MustGetAllowedDisruptions(clocktesting.NewFakeClock(at), nodes, karpv1.DisruptionReason(reason))
	}
}

var allReasons = []string{"Drifted", "Empty", "Underutilized"}

// dice follow Ginkgo's seed, so -ginkgo.seed repeats a failure.
type dice struct{ *rand.Rand }

func newDice() dice { return dice{rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))} }

func (d dice) pick(from ...string) string { return from[d.IntN(len(from))] }

func (d dice) budgets() []string {
	budgets := make([]string, 1+d.IntN(4))
	for i := range budgets {
		budgets[i] = fmt.Sprintf("{nodes: %q%s", d.pick("0", "0%", "1", "2", "5", "10%", "40%", "50%", "100%"), d.pick("", "", ", reasons: [Drifted]", ", reasons: [Empty, Drifted]"))
		if d.IntN(4) > 0 {
			budgets[i] += fmt.Sprintf(`, schedule: "%s %s %s * %s", duration: %s`, d.pick("0", "17", "*/20"), d.pick("*", "2", "9-11", "23"),
				d.pick("*", "*", "*", "1-15"), d.pick("*", "mon-fri", "sun,sat"), d.pick("1m", "45m", "8h", "23h59m", "60h"))
		}
		budgets[i] += "}"
	}
	return budgets
}

// Code and Text are for HaveField.
func (o outcome) Code() int    { return o.code }
func (o outcome) Text() string { return strings.Join(strings.Fields(o.out+o.err), " ") }
