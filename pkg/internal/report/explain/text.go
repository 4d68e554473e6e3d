package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// These bound the text. JSON has the lists whole.
const (
	maxRows    = 10
	maxPools   = 10
	maxEntries = 15
	maxOfKind  = 3
)

var colors = map[v1.RolloutState]terminal.Color{
	v1.RolloutStalled: terminal.Red, v1.RolloutWaiting: terminal.Yellow, v1.RolloutProgressing: terminal.Green,
}

// printer writes one pool.
type printer struct {
	*Item
	page        *terminal.Page
	now         time.Time
	seesAllPods bool
}

// Print writes the report for people: a summary of several pools, and for each a verdict and its evidence.
func Print(page *terminal.Page, r *Report) {
	p := printer{page: page, now: r.At}
	p.seesAllPods = r.Namespace == "" && !slices.ContainsFunc(r.Unread, func(u snapshot.Unread) bool {
		return u.Source == snapshot.SourcePods || u.Source == snapshot.SourcePDBs
	})
	items := slices.Clone(r.Items)
	if len(r.Summary) > 0 {
		fleet.PrintTable(page, r.Summary, r.At)
		page.Blank()
		places := lo.SliceToMap(lo.Range(len(r.Summary)), func(i int) (string, int) { return r.Summary[i].Name, i - len(r.Summary) })
		slices.SortStableFunc(items, func(a, b *Item) int { return places[a.Name] - places[b.Name] })
		items = lo.Slice(items, 0, maxPools)
	}
	if r.Subject != nil && len(items) == 0 {
		p.subject(r.Subject)
	}
	for _, p.Item = range items {
		if r.Subject != nil {
			p.subject(r.Subject)
		} else {
			p.pool()
		}
		page.Blank()
	}
	if rest := len(r.Items) - len(items); rest > 0 {
		page.Prose("", "For the evidence on the other "+words.Count(rest, "pool")+", give their names, or use -o json.")
	}
	r.PrintGaps(page)
	fleet.PrintStale(page, lo.FilterMap(r.Items, func(item *Item, _ int) (fleet.Line, bool) {
		v := lo.FromPtr(item.Verdict)
		line := fleet.Line{Name: item.Name, State: v.State, Stale: v.Stale, DeadlineAssumed: v.DeadlineAssumed}
		return line, item.Verdict != nil
	}))
	for _, warning := range r.Warnings {
		page.Prose("Warning: ", warning)
	}
	footer := "As of " + words.Moment(r.At, r.At.Location()) + "."
	if !r.ObservedTime.IsZero() {
		footer += " This takes the nodes and pods to be as they are now. Of Karpenter's events it counts only those of the minutes " +
			"before that time, so a hold that only they tell can be missing."
	}
	page.Prose("", footer)
}

func (p printer) pool() {
	if p.Verdict == nil {
		p.page.Spans(terminal.Span{Color: terminal.Bold, Text: p.Name}, terminal.Span{Text: ": " + p.counts()})
	} else {
		p.verdict(p.Name)
		p.stuck()
		p.holds()
		p.notReady()
		p.events(p.Events)
		if p.Verdict.State == fleet.StateDeleted {
			p.nodeClaims("Left behind", slices.Concat(p.Consumers, p.Uncounted))
			return
		}
		p.changes()
		p.drift()
		p.rollout()
		p.turnover()
		p.consolidation()
		p.heading("Budgets of " + p.Name + ": " + p.counts())
	}
	p.reasons()
	p.budgets()
	p.nodeClaims("Using the budget", p.Consumers)
	p.nodeClaims("Not counted by the budgets", p.Uncounted)
	p.expiry()
	if p.Verdict == nil {
		p.holds()
	}
	for _, warning := range p.Warnings {
		p.page.Blank()
		p.page.Prose("  Warning: ", warning)
	}
}

func (p printer) verdict(name string) {
	v := p.Verdict
	p.page.Spans(terminal.Span{Color: terminal.Bold, Text: name + ": "}, terminal.Span{Color: colors[v.State], Text: v.Summary})
	p.labeled("  ", v.Message)
	v.PrintFix(p.page, "  Next: ")
	p.labeled("  The NodePool says: ", v.ConditionMessage)
	if v.FromStoredStatus {
		p.page.Prose("  ", "This verdict is from the stored status, since the controller can read more.")
	}
}

func (p printer) subject(s *Subject) {
	name, place := "node/"+lo.CoalesceOrEmpty(s.Node, s.NodeClaim), "NodeClaim "+s.NodeClaim
	if s.Pending {
		name, place = "pod "+s.Pod, "Karpenter expects it on NodeClaim "+s.NodeClaim
	} else if s.Pod != "" {
		name, place = "pod "+s.Pod, "It runs on node "+s.Node+", NodeClaim "+s.NodeClaim
	}
	p.page.Spans(terminal.Span{Color: terminal.Bold, Text: name}, terminal.Span{Text: ": " + s.Summary})
	p.page.Prose("  ", s.When+" "+s.Effect)
	if s.NodeClaim != "" {
		p.page.Prose("  ", place+".")
	}
	for _, stuck := range s.Stuck {
		p.heading("The node is stuck")
		// The holds that follow have their own advice.
		p.list([]Entry{{Message: stuck.Message, Advice: lo.Ternary(len(s.Entries()) == 0, stuck.Advice, Advice{})}})
	}
	if lines := s.Entries(); len(lines) > 0 {
		p.heading("What holds the node")
		p.list(lines)
	}
	p.ifDrifted(s)
	p.outages(s)
	p.events(s.Events)
	p.page.Blank()
	switch {
	case p.Item == nil:
	case len(s.Stuck) > 0 && strings.HasPrefix(p.Verdict.Message, s.Stuck[0].Message):
		p.page.Spans(terminal.Span{Color: terminal.Bold, Text: "Its pool " + p.Name + ": "},
			terminal.Span{Text: p.Verdict.Summary})
	default:
		p.verdict("Its pool " + p.Name)
	}
}

func (p printer) counts() string {
	text := p.NodesBasis.Size(p.Nodes)
	if p.NodesBasis == sizing.BasisCluster || p.NodesBasis == sizing.BasisStoredStatus {
		text += fmt.Sprintf(", %d drifted, %d disrupting, %d NotReady", p.Disruption.Drifted, p.Disruption.Disrupting, p.Disruption.NotReady)
	}
	if p.Origin != "" {
		text += ", from " + p.Origin
	}
	return text
}

func (p printer) heading(text string) {
	p.page.Blank()
	p.page.Line(terminal.Bold, "  "+text)
}

// labeled writes nothing for an empty text.
func (p printer) labeled(label, text string) {
	if text != "" {
		p.page.Prose(label, text)
	}
}

func (p printer) more(omitted int) {
	if omitted > 0 {
		p.page.Line(terminal.Plain, fmt.Sprintf("    and %d more; -o json lists all", omitted))
	}
}
