package karpenter

import (
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// The annotations by which pods ask to be left alone. Karpenter 1.x reads only the first.
const (
	doNotDisrupt     = "karpenter.sh/do-not-disrupt"
	doNotEvict       = "karpenter.sh/do-not-evict"
	doNotConsolidate = "karpenter.sh/do-not-consolidate"
	safeToEvict      = "cluster-autoscaler.kubernetes.io/safe-to-evict"
)

// IgnoredAnnotationKeys are those of earlier releases and of the Cluster Autoscaler.
var IgnoredAnnotationKeys = []string{doNotEvict, doNotConsolidate, safeToEvict}

// IgnoredAnnotation gives an annotation by which a pod asks in vain to be left alone, with its value, or is empty.
// A pod that also has a do-not-disrupt which Karpenter can read relies on no other.
func IgnoredAnnotation(annotations map[string]string) string {
	value := annotations[doNotDisrupt]
	if length, _ := time.ParseDuration(value); value == "true" || length > 0 {
		return ""
	}
	for _, key := range IgnoredAnnotationKeys {
		if wish := annotations[key]; strings.EqualFold(wish, lo.Ternary(key == safeToEvict, "false", "true")) {
			return key + ": " + words.Quote(wish)
		}
	}
	if value == "" || strings.EqualFold(value, "false") {
		return ""
	}
	return doNotDisrupt + ": " + words.Quote(value)
}
