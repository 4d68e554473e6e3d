package explanation

import (
	"regexp"
	"strings"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// Karpenter's events give their cause only in their message, so this file knows its wording, from v1.0 to
// v1.15. A message that it does not know is passed on as it is.

// meaning is what a message says.
type meaning struct {
	phrase string
	// hold is a hold that can be checked against pods and nodes.
	hold v1.HoldKind
	// cause is a reason against consolidation that only the event tells.
	cause string
	// isShownByObjects marks what the pool and its nodes show too, and more recently.
	isShownByObjects bool
	// isBrief marks what lasts for seconds unless Karpenter repeats it.
	isBrief bool
}

var meanings = []meaning{
	{phrase: "not all pods would schedule", cause: string(v1.HoldPodsUnschedulable)},
	{phrase: "multiple pdbs", hold: v1.HoldOverlappingPodDisruptionBudgets},
	{phrase: "prevents pod evictions", hold: v1.HoldPodDisruptionBudget},
	{phrase: `has "karpenter.sh/do-not-disrupt"`, hold: v1.HoldPodDoNotDisrupt},
	{phrase: `through the "karpenter.sh/do-not-disrupt"`, hold: v1.HoldNodeDoNotDisrupt},
	{phrase: "can't replace with a cheaper node", cause: causeNoCheaperNode},
	{phrase: "can't remove without creating", cause: causeSeveralReplacements},
	{phrase: "spottospotconsolidation", cause: causeSpotToSpot},
	{phrase: "nominated for a pending pod", isBrief: true},
	{phrase: "status condition transitioned", isShownByObjects: true},
	{phrase: "consolidation disabled", isShownByObjects: true},
	{phrase: "consolidation policy whenempty", isShownByObjects: true},
	{phrase: "isn't initialized", isShownByObjects: true},
	{phrase: "marked for deletion", isShownByObjects: true},
	{phrase: "does not have an associated node", isShownByObjects: true},
	{phrase: "doesn't contain both a node and a nodeclaim", isShownByObjects: true},
}

func recognize(message string) meaning {
	message = strings.ToLower(message)
	for _, known := range meanings {
		if strings.Contains(message, known.phrase) {
			return known
		}
	}
	return meaning{}
}

const (
	maxExcerptRunes = 300
	cutMark         = "[...]"
)

var (
	// podClause begins what the scheduler says of one pod: "shop/web-1 => ".
	podClause = regexp.MustCompile(`[a-z0-9-]+/[a-z0-9.-]+ => `)
	// podOrCount is what differs between the messages of one cause.
	podOrCount = regexp.MustCompile(`[a-z0-9-]+/[a-z0-9.-]+ =>|Pod=[^)]*|[Pp]od "[^"]*"|evicting pod \S+/\S+|\[\.\.\.\] ?|\b\d+\b`)
)

// excerpt keeps what a message says of its first pod and of the given pool. The scheduler gives a clause
// for each pool of the cluster, in any order.
func excerpt(message, pool string) string {
	message = strings.TrimPrefix(message, "(combined from similar events): ")
	pods := podClause.FindAllStringIndex(message, 2)
	if len(pods) == 0 {
		return shorten(message)
	}
	head, body, tail := message[:pods[0][1]], message[pods[0][1]:], ""
	if len(pods) > 1 {
		body, tail = message[pods[0][1]:pods[1][0]], " "+cutMark
	}
	clauses := strings.Split(strings.TrimSpace(body), "; ")
	for i, clause := range clauses {
		if !strings.Contains(clause, `"`+pool+`"`) && !strings.Contains(clause, "NodePool="+pool+")") {
			continue
		}
		if i > 0 {
			head += cutMark + " "
		}
		if i < len(clauses)-1 {
			tail = " " + cutMark
		}
		return shorten(head + clause + tail)
	}
	return shorten(head + strings.TrimSpace(body) + tail)
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > maxExcerptRunes {
		return string(runes[:maxExcerptRunes]) + " " + cutMark
	}
	return text
}

func withoutNames(message string) string {
	return strings.TrimSpace(podOrCount.ReplaceAllString(message, ""))
}
