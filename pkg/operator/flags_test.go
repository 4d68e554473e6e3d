package operator

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
)

func TestDurationFlagsTakeDays(t *testing.T) {
	g := NewWithT(t)
	var parsed controllerFlags
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	parsed.bind(flags)
	g.Expect(flags.Parse([]string{"--progress-deadline=4d", "--history-retention=1d12h"})).To(Succeed())
	g.Expect(parsed.progressDeadline).To(Equal(96 * time.Hour))
	g.Expect(parsed.historyRetention).To(Equal(36 * time.Hour))
	g.Expect(parsed.interval).To(Equal(10 * time.Second))
	g.Expect(flags.Parse([]string{"--interval=often"})).To(MatchError(ContainSubstring(`"often" is not a duration`)))
}
