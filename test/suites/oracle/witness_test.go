package oracle_test

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// pick is Karpenter's start of a disruption.
type pick struct {
	Pool, Claim, Node string
	Reason            v1.Reason
	Seen              time.Time
}

// witness watches what Karpenter does, so that not even a short disruption goes unseen.
type witness struct {
	mu      sync.Mutex
	picks   []pick
	marked  map[string]bool
	tainted map[string]time.Time
	// firstPicks is by pool, and counts a pick that was given up too.
	firstPicks map[string]time.Time
}

func newWitness(env *suite.Env) *witness {
	w := &witness{marked: map[string]bool{}, tainted: map[string]time.Time{}, firstPicks: map[string]time.Time{}}
	follow(env, w, &karpv1.NodeClaimList{}, func(claim *karpv1.NodeClaim) {
		mark := claim.StatusConditions().Get(karpv1.ConditionTypeDisruptionReason)
		if mark.IsTrue() && !w.marked[claim.Name] {
			w.add(pick{claim.Labels[karpv1.NodePoolLabelKey], claim.Name, claim.Status.NodeName, v1.Reason(mark.Message), time.Now()})
		}
		w.marked[claim.Name] = mark.IsTrue()
	})
	follow(env, w, &corev1.NodeList{}, func(node *corev1.Node) {
		if w.tainted[node.Name].IsZero() && slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == karpv1.DisruptedTaintKey }) {
			w.tainted[node.Name] = time.Now()
		}
	})
	return w
}

func follow[O client.Object](env *suite.Env, w *witness, list client.ObjectList, see func(O)) {
	changes := env.Changes(list)
	go func() {
		for event := range changes {
			if object, ok := event.Object.(O); ok {
				w.mu.Lock()
				see(object)
				w.mu.Unlock()
			}
		}
	}()
}

// add lets a pick take the place of one that Karpenter has already given up, since that one uses no budget.
func (w *witness) add(next pick) {
	if i := slices.IndexFunc(w.picks, func(p pick) bool { return p.Pool == next.Pool && !w.marked[p.Claim] }); i >= 0 {
		w.picks = slices.Delete(w.picks, i, i+1)
	}
	w.picks = append(w.picks, next)
	w.firstPicks[next.Pool] = cmp.Or(w.firstPicks[next.Pool], next.Seen)
}

func (w *witness) firstPickIn(pool string) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.firstPicks[pool]
}

func (w *witness) picksIn(pool string, since time.Time) []pick {
	w.mu.Lock()
	defer w.mu.Unlock()
	return lo.Filter(w.picks, func(p pick, _ int) bool { return p.Pool == pool && p.Seen.After(since) })
}

// longestUnexplainedTaint is the longest time for which a picked node had the taint but no reason yet.
func (w *witness) longestUnexplainedTaint() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return lo.Max(lo.FilterMap(lo.UniqBy(w.picks, func(p pick) string { return p.Claim }), func(p pick, _ int) (time.Duration, bool) {
		return p.Seen.Sub(w.tainted[p.Node]), !w.tainted[p.Node].IsZero()
	}))
}
