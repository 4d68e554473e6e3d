package explain

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

const (
	maxExcerptRunes = 300
	maxClauses      = 4
	cutMark         = "[...]"
	combinedLead    = "(combined from similar events): "
)

var (
	// podClause begins what the scheduler says of one pod: "shop/web-1 => ".
	podClause = regexp.MustCompile(`[a-z0-9-]+/[a-z0-9.-]+ => `)
	// podOrCount is what differs between the messages of one cause.
	podOrCount = regexp.MustCompile(`[a-z0-9-]+/[a-z0-9.-]+ =>|Pod=[^)]*|[Pp]od "[^"]*"|evicting pod \S+/\S+|\[\.\.\.\] ?|\b\d+\b`)

	poolInClause  = regexp.MustCompile(`(?:nodepool:? "|NodePool=|not in karpenter\.sh/nodepool In \[)([a-z0-9.-]+)`)
	taintInClause = regexp.MustCompile(`did not tolerate (?:taint \(taint=)?([^=: ]+)`)
	// overhead stands between the pool and the reason, in the first releases.
	overhead = regexp.MustCompile(`daemonset overhead=\{[^}]*\}, `)
)

func taintsOf(pool *snapshot.Pool) []corev1.Taint {
	var template struct {
		Spec struct{ Taints []corev1.Taint }
	}
	_ = json.Unmarshal(pool.Spec.Template.Raw, &template)
	return template.Spec.Taints
}

// excerpt keeps what a message says of its first pod and of this pool. The scheduler gives a clause for each pool of
// the cluster, in any order.
func (p *pool) excerpt(message string) string {
	message = strings.TrimPrefix(message, combinedLead)
	pods := podClause.FindAllStringIndex(message, 2)
	if len(pods) == 0 {
		return shorten(message)
	}
	head, body, hasMore := message[:pods[0][1]], message[pods[0][1]:], len(pods) > 1
	if hasMore {
		body = message[pods[0][1]:pods[1][0]]
	}
	clauses := clausesOf(body)
	best := slices.Max(lo.Map(clauses, func(clause string, _ int) bearing { return p.bearingOf(clause) }))
	kept := lo.Filter(clauses, func(clause string, _ int) bool { return p.bearingOf(clause) == best })
	if kept[0] != clauses[0] {
		head += cutMark + " "
	}
	return shorten(head) + quote(kept, hasMore || lo.LastOrEmpty(kept) != lo.LastOrEmpty(clauses))
}

// bearing says how surely a clause is about a pool. Later releases name the pool in few of them.
type bearing int

const (
	aboutAnother bearing = iota
	aboutAny
	aboutThis
)

func (p *pool) bearingOf(clause string) bearing {
	if named := poolInClause.FindStringSubmatch(clause); named != nil {
		return lo.Ternary(named[1] == p.Pool.Name, aboutThis, aboutAnother)
	}
	if named := taintInClause.FindStringSubmatch(clause); named != nil {
		hasIt := slices.ContainsFunc(p.taints, func(taint corev1.Taint) bool { return taint.Key == named[1] })
		return lo.Ternary(hasIt, aboutThis, aboutAnother)
	}
	return aboutAny
}

// clausesOf gives at least one.
func clausesOf(text string) []string {
	return lo.Uniq(strings.Split(overhead.ReplaceAllString(strings.TrimSpace(text), ""), "; "))
}

// quote cuts each clause by itself, so that a long one hides no other.
func quote(clauses []string, hasMore bool) string {
	text := strings.Join(lo.Map(lo.Slice(clauses, 0, maxClauses), func(clause string, _ int) string {
		return shorten(clause)
	}), "; ")
	if (hasMore || len(clauses) > maxClauses) && !strings.HasSuffix(text, cutMark) {
		text += " " + cutMark
	}
	return text
}

func shorten(text string) string { return words.Cut(text, maxExcerptRunes, " "+cutMark) }

func withoutNames(message string) string {
	return strings.TrimSpace(podOrCount.ReplaceAllString(message, ""))
}
