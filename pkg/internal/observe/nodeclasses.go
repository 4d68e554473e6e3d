package observe

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// firstAnswerTimeout is how long a pool waits for the first list of its kind of NodeClass.
	firstAnswerTimeout = 15 * time.Second
	// maxDiscoveryDelay is how seldom a kind that is not served is looked for again.
	maxDiscoveryDelay = time.Minute
)

// NodeClasses holds those of each kind that a pool names.
type NodeClasses struct {
	// OnChange, if set before the watches start, is called when something that bears on a verdict has changed.
	OnChange func()
	// Clock dates the changes. It can be set before the watches start.
	Clock clock.PassiveClock

	config *rest.Config
	wanted chan struct{}

	mu    sync.Mutex
	kinds map[schema.GroupKind]*nodeClassKind
}

// nodeClassKind is the sink of one kind.
type nodeClassKind struct {
	*NodeClasses
	started time.Time
	stop    context.CancelFunc
	// byName is nil until the kind has been listed.
	byName map[string]*snapshot.NodeClass
	// err is a failure that has lasted, and isBehind says that the watch is not open, however briefly.
	err      error
	isBehind bool
}

// Get returns a NodeClass, or why it is not known. Both are empty while the first list is awaited.
func (n *NodeClasses) Get(ref snapshot.NodeClassRef) (*snapshot.NodeClass, snapshot.NodeClassGap) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch k := n.kinds[kindOf(ref)]; {
	case k == nil:
		select {
		case n.wanted <- struct{}{}:
		default:
		}
		return nil, ""
	case apierrors.IsForbidden(k.err):
		return nil, snapshot.GapForbidden
	case apierrors.IsNotFound(k.err):
		return nil, snapshot.GapNoCRD
	case k.err != nil, k.byName == nil && time.Since(k.started) >= firstAnswerTimeout:
		return k.byName[ref.Name], snapshot.GapFailing
	case k.byName != nil && k.byName[ref.Name] == nil:
		return nil, snapshot.GapNotFound
	default:
		return k.byName[ref.Name], ""
	}
}

// IsPending reports whether the pool's kind of NodeClass has neither been listed nor failed yet.
func (n *NodeClasses) IsPending(pool *snapshot.Pool) bool {
	class, gap := n.Get(pool.Spec.Template.NodeClassRef())
	return class == nil && gap == ""
}

// MayMissEdit reports whether the pool's NodeClass is there to be read, but may have changed unseen.
func (n *NodeClasses) MayMissEdit(pool *snapshot.Pool) bool {
	ref := pool.Spec.Template.NodeClassRef()
	if _, gap := n.Get(ref); gap == snapshot.GapForbidden || gap == snapshot.GapNoCRD {
		return false
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	k := n.kinds[kindOf(ref)]
	return k == nil || k.isBehind
}

// Err says why the kind of a NodeClass could not be read, or is nil.
func (n *NodeClasses) Err(ref snapshot.NodeClassRef) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return lo.FromPtr(n.kinds[kindOf(ref)]).err
}

// Load reads the kinds that the pools name, once. Get and Err tell of those that failed.
func (n *NodeClasses) Load(ctx context.Context, pools []*snapshot.Pool) {
	for kind := range kindsOf(pools) {
		k := n.add(kind, nil)
		source, err := discover(ctx, n.config, kind)
		if err == nil {
			err = load(ctx, source, k)
		}
		k.report(err)
	}
}

// follow watches the kinds that the pools name, until the context ends.
func (n *NodeClasses) follow(ctx context.Context, pools *Pools, h *health) {
	var group sync.WaitGroup
	defer group.Wait()
	for ctx.Err() == nil {
		for _, kind := range n.retain(kindsOf(pools.List())) {
			ctx, stop := context.WithCancel(ctx)
			k := n.add(kind, stop)
			kube.Go(ctx, &group, func(ctx context.Context) { k.follow(ctx, kind, h) })
		}
		select {
		case <-ctx.Done():
		case <-n.wanted:
		case <-time.After(maxDiscoveryDelay):
		}
	}
}

func kindsOf(pools []*snapshot.Pool) sets.Set[schema.GroupKind] {
	return sets.New(lo.Map(pools, func(pool *snapshot.Pool, _ int) schema.GroupKind { return kindOf(pool.Spec.Template.NodeClassRef()) })...)
}

// retain stops the watches of other kinds, and returns those that have none.
func (n *NodeClasses) retain(kinds sets.Set[schema.GroupKind]) []schema.GroupKind {
	n.mu.Lock()
	defer n.mu.Unlock()
	for kind, k := range n.kinds {
		if !kinds.Has(kind) {
			k.stop()
			delete(n.kinds, kind)
		}
	}
	return kinds.Difference(sets.KeySet(n.kinds)).UnsortedList()
}

func (n *NodeClasses) add(kind schema.GroupKind, stop context.CancelFunc) *nodeClassKind {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.kinds[kind] = &nodeClassKind{NodeClasses: n, started: time.Now(), stop: stop, isBehind: true}
	return n.kinds[kind]
}

func (k *nodeClassKind) follow(ctx context.Context, kind schema.GroupKind, h *health) {
	for delay := time.Second; ; delay = min(2*delay, maxDiscoveryDelay) {
		source, err := discover(ctx, k.config, kind)
		if err == nil {
			toHealth := h.optional(ctx, source.Resource)
			source.Follow(ctx, k, func(err error) { k.report(err); toHealth(err) })
			return
		}
		if apierrors.IsNotFound(err) {
			k.report(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}

func (k *nodeClassKind) report(err error) {
	k.change(func() bool {
		k.isBehind = err != nil
		if errors.Is(err, kube.ErrGap) {
			return false
		}
		hasChanged := (err == nil) != (k.err == nil)
		k.err = err
		return hasChanged
	})
}

func (k *nodeClassKind) Put(class *snapshot.NodeClass) {
	k.change(func() bool {
		before := k.byName[class.Name]
		k.store(before, class)
		return k.byName[class.Name] != before
	})
}

func (k *nodeClassKind) Delete(class *snapshot.NodeClass) {
	k.change(func() bool {
		delete(k.byName, class.Name)
		return true
	})
}

func (k *nodeClassKind) Replace(classes []*snapshot.NodeClass) {
	k.change(func() bool {
		before := k.byName
		k.byName = make(map[string]*snapshot.NodeClass, len(classes))
		for _, class := range classes {
			k.store(before[class.Name], class)
		}
		return true
	})
}

func (k *nodeClassKind) store(before, after *snapshot.NodeClass) {
	if before != nil && before.UID == after.UID {
		after = succeed(before, after, k.Clock.Now())
	}
	k.byName[after.Name] = after
}

func (k *nodeClassKind) change(apply func() (hasChanged bool)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if apply() && k.OnChange != nil {
		k.OnChange()
	}
}
