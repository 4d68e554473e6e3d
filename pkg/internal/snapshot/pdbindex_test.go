package snapshot_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"unique"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func podOf(namespace string, set labels.Set) *snapshot.Pod {
	return &snapshot.Pod{Workload: unique.Make(snapshot.Workload{Namespace: namespace, Labels: snapshot.NewLabels(set)})}
}

type dice struct{ *rand.Rand }

func (d dice) pick(from ...string) string { return from[d.IntN(len(from))] }
func (d dice) namespace() string          { return d.pick("shop", "shop", "bank") }
func (d dice) key() string                { return d.pick("a", "b", "ab", "example.com/a") }
func (d dice) value() string              { return d.pick("", "a", "b", "c") }

func (d dice) labels(most int) labels.Set {
	set := labels.Set{}
	for range d.IntN(most + 1) {
		set[d.key()] = d.value()
	}
	return set
}

// selector can be null, empty or invalid, and can repeat a key or a value.
func (d dice) selector() labels.Selector {
	if d.IntN(20) == 0 {
		return lo.Must(metav1.LabelSelectorAsSelector(nil))
	}
	written := &metav1.LabelSelector{MatchLabels: d.labels(1)}
	for range d.IntN(4) {
		requirement := metav1.LabelSelectorRequirement{Key: d.key(), Operator: metav1.LabelSelectorOperator(d.pick("In", "In", "NotIn", "Exists", "DoesNotExist"))}
		if requirement.Operator == metav1.LabelSelectorOpIn || requirement.Operator == metav1.LabelSelectorOpNotIn {
			requirement.Values = lo.Times(d.IntN(6), func(int) string { return d.value() })
		}
		written.MatchExpressions = append(written.MatchExpressions, requirement)
	}
	selector, _ := metav1.LabelSelectorAsSelector(written)
	return selector
}

func TestIndexAgreesWithSelectors(t *testing.T) {
	for seed := range uint64(200) {
		d := dice{rand.New(rand.NewPCG(seed, 0))}
		pdbs := lo.Times(d.IntN(80), func(i int) *snapshot.PDB {
			return &snapshot.PDB{Namespace: d.namespace(), Name: fmt.Sprintf("%02d", i), Selector: d.selector()}
		})
		shuffled := slices.Clone(pdbs)
		d.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		index := snapshot.NewPDBIndex(shuffled)
		NewWithT(t).Expect(index.Invalid()).To(ConsistOf(lo.Filter(pdbs, func(pdb *snapshot.PDB, _ int) bool { return pdb.Selector == nil })))

		var readers sync.WaitGroup
		for range 50 {
			namespace, set := d.namespace(), d.labels(4)
			want := lo.Filter(pdbs, func(pdb *snapshot.PDB, _ int) bool {
				return pdb.Namespace == namespace && pdb.Selector != nil && pdb.Selector.Matches(set)
			})
			readers.Go(func() {
				for range 2 {
					if got := index.Selecting(podOf(namespace, set)); !slices.Equal(got, want) {
						t.Errorf("seed %d, a pod in %s with {%s}: got %v, want %v", seed, namespace, set, got, want)
					}
				}
			})
		}
		readers.Wait()
	}
}

type countingSelector struct {
	labels.Selector
	tries *int
}

func (s countingSelector) Matches(set labels.Labels) bool {
	*s.tries++
	return s.Selector.Matches(set)
}

func TestIndexTriesFewSelectors(t *testing.T) {
	const apps, replicas = 100, 10
	for selector, want := range map[string]int{
		"app=app-%d":                         apps * replicas,
		"app in (app-%d)":                    apps * replicas,
		"app in (app-%d,canary-%[1]d)":       apps * replicas,
		"is-app-%d":                          apps * replicas,
		"all in (yes,no),app in (app-%d)":    apps * replicas,
		"all,is-app-%d":                      apps * replicas,
		"all notin (no),app,app in (app-%d)": apps * replicas,
		// Nothing narrows these down, but the replicas of a workload share the outcome.
		"!all,app notin (app-%d)": apps * apps,
	} {
		tries := 0
		index := snapshot.NewPDBIndex(lo.Times(apps, func(i int) *snapshot.PDB {
			return &snapshot.PDB{Name: fmt.Sprint(i), Selector: countingSelector{lo.Must(labels.Parse(fmt.Sprintf(selector, i))), &tries}}
		}))
		for i := range apps * replicas {
			app := fmt.Sprint("app-", i%apps)
			index.Selecting(podOf("", labels.Set{"all": "yes", "app": app, "is-" + app: ""}))
		}
		if tries > want {
			t.Errorf("%s: %d tries, want at most %d", selector, tries, want)
		}
	}
}
