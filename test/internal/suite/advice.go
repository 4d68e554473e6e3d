package suite

import (
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

// Choice is one fix that the plugin offers. Command can be empty.
type Choice struct{ Fix, Command string }

// AskAdvice returns the two choices with which explain opens. The text must have each command on a line of its own.
func (e *Env) AskAdvice(plugin, pool string, flags ...string) (first, other Choice) {
	GinkgoHelper()
	v := e.askVerdict(plugin, pool, flags)
	return Choice{v.Fix, v.Command}, Choice{v.OtherFix, v.OtherCommand}
}

// AskWayBack returns the two steps that follow the advice to stop a rollout.
func (e *Env) AskWayBack(plugin, pool string) (revert, undo Choice) {
	GinkgoHelper()
	v := e.askVerdict(plugin, pool, nil)
	return Choice{v.Revert, v.RevertCommand}, Choice{v.Undo, v.UndoCommand}
}

type advice struct {
	State                                    string
	Fix, Command, OtherFix, OtherCommand     string
	Revert, RevertCommand, Undo, UndoCommand string
}

func (e *Env) askVerdict(plugin, pool string, flags []string) advice {
	GinkgoHelper()
	explain := func(more ...string) string {
		out, err := cluster.Output(e.Command(plugin, append(append([]string{"explain", pool}, flags...), more...)...))
		Expect(err).NotTo(HaveOccurred())
		return out
	}
	var report struct{ Items []struct{ Verdict advice } }
	Expect(json.Unmarshal([]byte(explain("-o", "json")), &report)).To(Succeed())
	v, text := report.Items[0].Verdict, explain()
	if v.State == "Complete" {
		// A healthy pool gets advice only on request.
		text = explain("--verbose")
	}
	GinkgoWriter.Println(text)
	for _, command := range []string{v.Command, v.OtherCommand, v.RevertCommand, v.UndoCommand} {
		Expect(text).To(ContainSubstring(command + "\n"))
	}
	return v
}

// Follow runs the choice's command as it stands, through a shell that has the real kubectl, and returns the choice.
func (e *Env) Follow(c Choice) Choice {
	GinkgoHelper()
	if c.Command != "" {
		command := e.Command("sh", "-c", c.Command)
		// A command that opens an editor fails.
		command.Env = append(command.Env, "KUBE_EDITOR=false")
		Expect(cluster.Output(command)).Error().NotTo(HaveOccurred())
	}
	return c
}

// ExpectNoSurprise checks that a Deployment of the namespace default has stayed up, unless the choice said otherwise.
func (a *Availability) ExpectNoSurprise(deployment string, followed Choice) {
	GinkgoHelper()
	if !strings.Contains(followed.Fix, "stops the last Ready pod of Deployment default/"+deployment) {
		Expect(a.Outages("default", deployment)).To(BeEmpty(), "outages of %s after %+v", deployment, followed)
	}
}
