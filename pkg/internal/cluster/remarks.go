package cluster

import (
	"slices"
	"strings"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

const (
	maxRemarks     = 3
	maxRemarkRunes = 300
)

var (
	// startConditions each wait for the one before, so only the first that is not True has a reason of its own.
	startConditions = []string{
		karpv1.ConditionTypeLaunched, karpv1.ConditionTypeRegistered, karpv1.ConditionTypeInitialized,
	}
	// otherMatters are the conditions that say nothing of a step.
	otherMatters = []string{status.ConditionReady, karpv1.ConditionTypeDrifted, karpv1.ConditionTypeConsolidatable}
)

// remarksOf quotes the conditions that say more than that a step is done, of any type and with any reason.
// Those that are not True come first.
func remarksOf(conditions []metav1.Condition) string {
	awaited := len(startConditions)
	for _, c := range conditions {
		if i := slices.Index(startConditions, c.Type); i >= 0 && c.Status != metav1.ConditionTrue {
			awaited = min(awaited, i)
		}
	}
	var open, done []string
	for _, c := range conditions {
		switch {
		case slices.Contains(otherMatters, c.Type), c.Reason == reasonAwaitingReconciliation:
		case slices.Index(startConditions, c.Type) > awaited:
		case c.Status != metav1.ConditionTrue:
			open = append(open, quoteCondition(c))
		case len(wordsOf(c)) > 0:
			done = append(done, quoteCondition(c))
		}
	}
	return strings.Join(lo.Slice(append(open, done...), 0, maxRemarks), "; ")
}

// wordsOf gives the reason and the message, unless they only repeat the type or each other.
func wordsOf(c metav1.Condition) []string {
	return lo.Without(lo.Uniq([]string{c.Reason, karpenter.WithoutUserData(c.Message)}), "", c.Type)
}

// quoteCondition gives "Registered=Unknown (NodeNotFound: Node not registered with cluster)".
func quoteCondition(c metav1.Condition) string {
	text := words.Shorten(c.Type + "=" + string(c.Status))
	if said := wordsOf(c); len(said) > 0 {
		text += " (" + words.Cut(strings.Join(said, ": "), maxRemarkRunes, "...") + ")"
	}
	return words.Escape(text)
}
