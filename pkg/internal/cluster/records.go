package cluster

import (
	"cmp"
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// recordObject is a DisruptionRecord that fails no list and no watch.
type recordObject v1.DisruptionRecord

func (r *recordObject) DeepCopyObject() runtime.Object { return new(*r) }

// UnmarshalJSON keeps only the metadata of a record that Go cannot read. The API server takes more forms of a time.
func (r *recordObject) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, (*v1.DisruptionRecord)(r)) == nil {
		return nil
	}
	var rest metav1.PartialObjectMetadata
	err := json.Unmarshal(text, &rest)
	*r = recordObject{TypeMeta: rest.TypeMeta, ObjectMeta: rest.ObjectMeta}
	return err
}

func recordSource[R any](config *rest.Config, trim func(*recordObject) R) (kube.Source[*recordObject, R], error) {
	client, err := kube.NewClient(config, v1.RecordGroupVersion, runtime.ContentTypeJSON, kube.Kinds{
		v1.RecordKind: &recordObject{}, v1.RecordKind + "List": &list[recordObject]{},
	})
	return kube.Source[*recordObject, R]{Client: client, Resource: v1.RecordResource, Trim: trim}, err
}

func wholeRecord(r *recordObject) v1.Record {
	if r.StartTime == nil {
		return v1.Record{NodeClaim: r.Name}
	}
	return r.Record
}

// ListRecords reads all the DisruptionRecords once. One that cannot be read has no start, and only its own name as
// that of the NodeClaim.
func (c *Cache) ListRecords(ctx context.Context) ([]v1.Record, error) {
	records, _, err := c.sources.records.List(ctx)
	return records, err
}

// Records holds what the controller needs of each DisruptionRecord.
type Records struct {
	// OnListed, if set before Follow, is called with each whole record of the first list. It must not block.
	OnListed func(*v1.Record)

	store  store[string, snapshot.RecordSummary]
	source kube.Source[*recordObject, *snapshot.RecordSummary]
}

// NewRecords returns an empty view, which Follow fills. It calls onChange, which must not block, when a record has
// come, changed or gone.
func NewRecords(config *rest.Config, onChange func()) (*Records, error) {
	records := &Records{OnListed: func(*v1.Record) {}}
	source, err := recordSource(config, func(r *recordObject) *snapshot.RecordSummary {
		if !records.IsListed() {
			records.OnListed(&r.Record)
		}
		summary := snapshot.Summarize(&r.Record)
		summary.Name, summary.LastTime = r.Name, cmp.Or(summary.LastTime, r.CreationTimestamp.Time)
		if r.StartTime != nil && (r.EndTime == nil || slices.ContainsFunc(r.Workloads, v1.Workload.IsDown)) {
			summary.Open = new(r.Record)
		}
		return summary
	})
	records.source, records.store = source, store[string, snapshot.RecordSummary]{
		mu:       &sync.Mutex{},
		keyOf:    func(summary *snapshot.RecordSummary) string { return summary.Name },
		onChange: func(change[snapshot.RecordSummary]) { onChange() },
	}
	return records, err
}

// Follow keeps the view current until the context ends, and then empties it.
func (r *Records) Follow(ctx context.Context, report func(error)) {
	r.source.Follow(ctx, &r.store, report)
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	r.store.byKey, r.store.isListed = nil, false
}

// IsListed reports whether the view has been filled.
func (r *Records) IsListed() bool {
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	return r.store.isListed
}

// Get returns one, or nil.
func (r *Records) Get(name string) *snapshot.RecordSummary { return r.store.find(name) }

// List returns all, in no order.
func (r *Records) List() []*snapshot.RecordSummary {
	summaries, _ := r.store.list()
	return summaries
}
