package suite

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/watch"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// Life is a NodeClaim as it was last seen, and when the watch told of its steps. A time is zero until then.
type Life struct {
	karpv1.NodeClaim
	Appeared, Marked, Gone time.Time
}

// Lives keeps every NodeClaim that there has been.
type Lives struct {
	mu     sync.Mutex
	byName map[string]Life
}

// RecordLives starts to record, until the calling node ends.
func (e *Env) RecordLives() *Lives {
	lives, changes := &Lives{byName: map[string]Life{}}, e.Changes(&karpv1.NodeClaimList{})
	go func() {
		for change := range changes {
			if claim, isClaim := change.Object.(*karpv1.NodeClaim); isClaim {
				lives.see(claim, change.Type == watch.Deleted)
			}
		}
	}()
	return lives
}

func (l *Lives) see(claim *karpv1.NodeClaim, isGone bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	life := Life{NodeClaim: *claim, Appeared: cmp.Or(l.byName[claim.Name].Appeared, time.Now())}
	if claim.StatusConditions().IsTrue(karpv1.ConditionTypeDrifted) {
		life.Marked = cmp.Or(l.byName[claim.Name].Marked, time.Now())
	}
	if isGone {
		life.Gone = time.Now()
	}
	l.byName[claim.Name] = life
}

// Of returns those of a pool, oldest first.
func (l *Lives) Of(pool string) []Life {
	l.mu.Lock()
	defer l.mu.Unlock()
	lives := lo.Filter(lo.Values(l.byName), func(life Life, _ int) bool { return life.Labels[karpv1.NodePoolLabelKey] == pool })
	slices.SortFunc(lives, func(a, b Life) int { return a.Appeared.Compare(b.Appeared) })
	return lives
}
