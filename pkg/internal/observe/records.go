package observe

import (
	"cmp"
	"context"
	"sync"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot/record"
)

func recordSource[R any](config *rest.Config, trim func(*record.DisruptionRecord) R) (kube.Source[*record.DisruptionRecord, R], error) {
	client, err := kube.NewClient(config, record.GroupVersion, runtime.ContentTypeJSON, kube.Kinds{
		record.Kind: &record.DisruptionRecord{}, record.Kind + "List": &list[record.DisruptionRecord]{},
	})
	return kube.Source[*record.DisruptionRecord, R]{Client: client, Resource: record.Resource, Trim: trim}, err
}

// ListRecords reads all the DisruptionRecords once.
func ListRecords(ctx context.Context, config *rest.Config) ([]record.Record, error) {
	source, err := recordSource(config, func(r *record.DisruptionRecord) record.Record { return r.Record })
	if err != nil {
		return nil, err
	}
	records, _, err := source.List(ctx)
	return records, err
}

// Lives holds what the controller needs of each DisruptionRecord.
type Lives struct {
	// OnChange, if set before Follow, is called when one has come or gone. It must not block.
	OnChange func()

	source kube.Source[*record.DisruptionRecord, *snapshot.Life]

	mu sync.Mutex
	// byName is nil until they have been listed.
	byName map[string]*snapshot.Life
}

// NewLives returns an empty view, which Follow fills.
func NewLives(config *rest.Config) (*Lives, error) {
	source, err := recordSource(config, func(r *record.DisruptionRecord) *snapshot.Life {
		life := snapshot.LifeOf(&r.Record)
		life.Name, life.LastTime = r.Name, cmp.Or(life.LastTime, r.CreationTimestamp.Time)
		if r.EndTime == nil {
			life.Open = new(r.Record)
		}
		return life
	})
	return &Lives{source: source}, err
}

// Follow keeps the view current until the context ends, and then empties it.
func (l *Lives) Follow(ctx context.Context, report func(error)) {
	defer l.change(func() { l.byName = nil })
	l.source.Follow(ctx, l, report)
}

// Get returns a life or nil, and whether they have been listed.
func (l *Lives) Get(name string) (life *snapshot.Life, isListed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byName[name], l.byName != nil
}

// Len counts them.
func (l *Lives) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.byName)
}

// List returns all, in no order.
func (l *Lives) List() []*snapshot.Life {
	l.mu.Lock()
	defer l.mu.Unlock()
	return lo.Values(l.byName)
}

// Put implements kube.Sink.
func (l *Lives) Put(life *snapshot.Life) { l.change(func() { l.byName[life.Name] = life }) }

// Delete implements kube.Sink.
func (l *Lives) Delete(life *snapshot.Life) { l.change(func() { delete(l.byName, life.Name) }) }

// Replace implements kube.Sink.
func (l *Lives) Replace(lives []*snapshot.Life) {
	l.change(func() { l.byName = lo.KeyBy(lives, func(life *snapshot.Life) string { return life.Name }) })
}

func (l *Lives) change(apply func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if apply(); l.OnChange != nil {
		l.OnChange()
	}
}
