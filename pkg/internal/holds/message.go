package holds

import (
	"fmt"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// held gives "2 nodes", or "the drain of 1 node until 2026-03-02T09:00:00Z at the latest".
func (g Group) held() string {
	text := words.Count(g.Nodes, "node")
	if g.Stage == v1.StageDraining {
		text = "the drain of " + text
	}
	if until := g.latest(func(f Finding) time.Time { return f.Until }); !until.IsZero() {
		text += " until " + words.Stamp(until) + " at the latest"
	}
	return text
}

func (g Group) forcedDeletion() string {
	forced := g.ForcedTime()
	if forced.IsZero() || !g.latest(func(f Finding) time.Time { return f.Until }).IsZero() {
		return ""
	}
	return " Karpenter forces the deletion by " + words.Stamp(forced) + "."
}

// ForcedTime is when Karpenter has ended all the drains by force, or zero.
func (g Group) ForcedTime() time.Time { return g.latest(Finding.ForcedTime) }

// latest is zero unless every finding has such a time.
func (g Group) latest(timeOf func(Finding) time.Time) (latest time.Time) {
	for _, f := range g.Findings {
		if timeOf(f).IsZero() {
			return time.Time{}
		}
		latest = lo.Latest(latest, timeOf(f))
	}
	return latest
}

func (g Group) names() string { return words.Some(g.objects) }

// first is the zero value for a group without findings.
func (g Group) first() Finding { return lo.FirstOrEmpty(g.Findings) }

// agree puts the names and what is held into the format that fits the number of objects.
func (g Group) agree(one, several string) string {
	return fmt.Sprintf(lo.Ternary(len(g.objects) == 1, one, several), g.names(), g.held())
}

func inParentheses(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// asSentence follows another.
func asSentence(text string) string {
	if text == "" {
		return ""
	}
	return " " + text + "."
}
