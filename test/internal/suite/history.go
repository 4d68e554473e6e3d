package suite

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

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

// RecordHistory starts a history, which ends with the calling node.
func (e *Env) RecordHistory() *History {
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("karpenter.sh/v1")
	list.SetKind("NodePoolList")
	history, changes := &History{versions: map[string][]Version{}}, e.Changes(list)
	go func() {
		for change := range changes {
			version := Version{Seen: time.Now()}
			if object, isPool := change.Object.(*unstructured.Unstructured); isPool {
				lo.Must0(json.Unmarshal(lo.Must(object.MarshalJSON()), &version.Pool))
				history.mu.Lock()
				history.versions[version.Name] = append(history.versions[version.Name], version)
				history.mu.Unlock()
			}
		}
	}()
	return history
}

// Of returns the versions of a pool so far, oldest first.
func (h *History) Of(pool string) []Version {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.versions[pool])
}
