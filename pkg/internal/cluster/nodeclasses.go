package cluster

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

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// firstAnswerTimeout is how long a pool waits for the first list of its kind of NodeClass.
	firstAnswerTimeout = 15 * time.Second
	// maxDiscoveryDelay is how seldom a kind that is not served is looked for again.
	maxDiscoveryDelay = time.Minute
)

var errVersionGone = errors.New("the version that discovery names is not served")

// NodeClasses holds those of each kind that a pool names.
type NodeClasses struct {
	// OnChange, if set before the watches start, is called when something that bears on a verdict has changed.
	OnChange func()

	config *rest.Config
	wanted chan struct{}
	// discover finds where Load reads a kind.
	discover func(context.Context, *rest.Config, schema.GroupKind) (nodeClassSource, error)

	mu    sync.Mutex
	kinds map[schema.GroupKind]*nodeClassKind
}

// nodeClassKind is the store of one kind.
type nodeClassKind struct {
	store[string, snapshot.NodeClass]
	started time.Time
	stop    context.CancelFunc
}

func newNodeClasses(config *rest.Config) *NodeClasses {
	return &NodeClasses{
		OnChange: func() {}, discover: discover,
		config: config, wanted: make(chan struct{}, 1), kinds: map[schema.GroupKind]*nodeClassKind{},
	}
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
	case k.err != nil, !k.isListed && time.Since(k.started) >= firstAnswerTimeout:
		return k.byKey[ref.Name], snapshot.GapFailing
	case k.isListed && k.byKey[ref.Name] == nil:
		return nil, snapshot.GapNotFound
	default:
		return k.byKey[ref.Name], ""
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
	return k == nil || !k.isCurrent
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
		source, err := n.discover(ctx, n.config, kind)
		if err == nil {
			_ = newFeed(source, k).load(ctx)
		} else {
			k.report(err)
		}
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
			kube.Go(ctx, &group, func(ctx context.Context) { k.follow(ctx, n.config, kind, h) })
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
	n.kinds[kind] = &nodeClassKind{started: time.Now(), stop: stop, store: store[string, snapshot.NodeClass]{
		mu:       &n.mu,
		keyOf:    func(class *snapshot.NodeClass) string { return class.Name },
		merge:    keepSameNodeClass,
		onChange: func(change[snapshot.NodeClass]) { n.OnChange() },
		onState:  n.OnChange,
	}}
	return n.kinds[kind]
}

// follow looks for the kind again whenever its version is no longer served, as after an upgrade of the provider.
func (k *nodeClassKind) follow(ctx context.Context, config *rest.Config, kind schema.GroupKind, h *health) {
	var toHealth func(error)
	report := func(err error) {
		if k.report(err); toHealth != nil {
			toHealth(err)
		}
	}
	for delay := time.Second; ; delay = min(2*delay, maxDiscoveryDelay) {
		switch source, err := discover(ctx, config, kind); {
		case err == nil:
			if toHealth == nil {
				toHealth = h.track(ctx, source.Resource)
			}
			if k.followVersion(ctx, source, report) {
				delay = time.Second
			} else if ctx.Err() == nil {
				report(errVersionGone)
			}
		case apierrors.IsNotFound(err):
			report(err)
		case toHealth != nil && ctx.Err() == nil:
			// What was listed of the old version must not pass for current.
			report(errVersionGone)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}

// followVersion returns once the version is not found, and tells whether it had been served. It does not report
// that, since only discovery can tell whether the kind has gone with it.
func (k *nodeClassKind) followVersion(ctx context.Context, source nodeClassSource, report func(error)) bool {
	wasServed := false
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	source.Follow(ctx, k, func(err error) {
		if wasServed = wasServed || err == nil; apierrors.IsNotFound(err) {
			err = kube.ErrGap
			stop()
		}
		report(err)
	})
	return wasServed
}
