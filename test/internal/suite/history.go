package suite

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// Version is a NodePool as it was stored at some time.
type Version struct {
	fixtures.Pool
	Seen time.Time
}

// History keeps every version of every NodePool, so that a test can say that something never happened.
type History struct {
	mu       sync.Mutex
	versions map[string][]Version
}

// RecordHistory starts a history once a pool has a status, and so the CRD has been extended. It ends with the calling node.
func (e *Env) RecordHistory(pool string) *History {
	Eventually(e.Poll(pool)).Should(HaveField("Status.Disruption", Not(BeNil())))
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("karpenter.sh/v1")
	list.SetKind("NodePoolList")
	history, changes := &History{versions: map[string][]Version{}}, e.Changes(list)
	for i := range list.Items {
		history.add(&list.Items[i])
	}
	go func() {
		for change := range changes {
			history.add(change.Object.(*unstructured.Unstructured))
		}
	}()
	return history
}

func (h *History) add(pool *unstructured.Unstructured) {
	version := Version{Seen: time.Now()}
	lo.Must0(json.Unmarshal(lo.Must(pool.MarshalJSON()), &version.Pool))
	h.mu.Lock()
	defer h.mu.Unlock()
	h.versions[version.Name] = append(h.versions[version.Name], version)
}

// Of returns the versions of a pool so far, oldest first.
func (h *History) Of(pool string) []Version {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.versions[pool])
}
