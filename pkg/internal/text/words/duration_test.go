package words_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

func TestParseDurationTakesDays(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]time.Duration{
		"0":      0,
		"0d":     0,
		"1h30m":  90 * time.Minute,
		"4d":     96 * time.Hour,
		"1.5d":   36 * time.Hour,
		"+2d3h":  51 * time.Hour,
		"-1d12h": -36 * time.Hour,
	} {
		g.Expect(words.ParseDuration(text)).To(Equal(want), text)
	}
	for _, text := range []string{"", "d", "4", "4 d", "4days", "1.2.3d", "1d-2h", "1w", "1M", "200000d"} {
		g.Expect(words.ParseDuration(text)).Error().To(MatchError(HavePrefix("%q is not a duration", text)))
	}
}
