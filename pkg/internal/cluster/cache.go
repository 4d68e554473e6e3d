// Package cluster turns a cluster's objects into snapshots. It only reads, and keeps a little of each object.
package cluster

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Cache is the view of one cluster. It has caches of its own, so it trims none that others share.
type Cache struct {
	Pools       *Pools
	Inventory   *Inventory
	NodeClasses *NodeClasses
	// OnWorkloadsLoaded, if set before Follow, is called once, when the last of the pods, the PodDisruptionBudgets and
	// the events has been listed or has failed. It must not block.
	OnWorkloadsLoaded func()
	// OnPodDeleted is likewise called with the first version of a pod that is being deleted, or the last of one that a
	// new list lacks.
	OnPodDeleted func(*snapshot.Pod)
	// OnAvailability is likewise called when a workload goes down or comes up.
	OnAvailability func(Availability)

	workloads *workloads
	leases    *store[string, snapshot.Lease]
	sources   sources
	health    *health
}

// NewCache returns an empty view, which Load or Follow fills.
func NewCache(config *rest.Config) (*Cache, error) {
	sources, err := newSources(config)
	if err != nil {
		return nil, err
	}
	return newCache(config, sources), nil
}

func newCache(config *rest.Config, sources sources) *Cache {
	c := &Cache{
		Pools: newPools(), Inventory: newInventory(), NodeClasses: newNodeClasses(config),
		OnWorkloadsLoaded: func() {}, OnPodDeleted: func(*snapshot.Pod) {}, OnAvailability: func(Availability) {},
		workloads: newWorkloads(), sources: sources,
		leases: &store[string, snapshot.Lease]{
			mu: &sync.Mutex{}, keyOf: func(lease *snapshot.Lease) string { return lease.Namespace },
		},
		health: newHealth(sources.pools.Resource, sources.claims.Resource, sources.nodes.Resource),
	}
	c.workloads.onLoaded = func() { c.OnWorkloadsLoaded() }
	c.workloads.onPodDelete = func(pod *snapshot.Pod) { c.OnPodDeleted(pod) }
	c.workloads.onAvailability = func(a Availability) { c.OnAvailability(a) }
	return c
}

// Snapshot returns a pool with its members and its NodeClass, and without workloads.
func (c *Cache) Snapshot(pool *snapshot.Pool) snapshot.Snapshot {
	s := c.Inventory.Snapshot(pool)
	s.NodeClass, s.NodeClassGap = c.NodeClasses.Get(pool.Spec.Template.NodeClassRef())
	return s
}

// WorkloadsOf returns the workloads that bear on the members, with the replicas of the further ones.
func (c *Cache) WorkloadsOf(members []snapshot.Member, further ...snapshot.WorkloadKey) *snapshot.Workloads {
	return c.withNodes(c.workloads.of(members, further...))
}

// Workloads returns those of the whole cluster. A source that has not been asked for is as one that is loading.
func (c *Cache) Workloads() *snapshot.Workloads { return c.withNodes(c.workloads.all()) }

func (c *Cache) withNodes(workloads *snapshot.Workloads) *snapshot.Workloads {
	workloads.Nodes = c.Inventory.membersByNode()
	return workloads
}

// PodsOn returns the pods of a node, or why they are not known.
func (c *Cache) PodsOn(node string) ([]*snapshot.Pod, *snapshot.Unread) {
	w := c.workloads
	w.mu.Lock()
	defer w.mu.Unlock()
	if gap := w.gapOf(snapshot.SourcePods, &w.pods.readState); gap != nil {
		return nil, gap
	}
	return w.podsByNode[node], nil
}

// ReplicasOf returns the pods of a workload, wherever they are.
func (c *Cache) ReplicasOf(key snapshot.WorkloadKey) []*snapshot.Pod {
	w := c.workloads
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.podsByWorkload.share(key)
}

// PodsWatchTime is since when every change of a pod has been seen. It is zero while the pods are not known.
func (c *Cache) PodsWatchTime() time.Time {
	w := c.workloads
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.gapOf(snapshot.SourcePods, &w.pods.readState) != nil {
		return time.Time{}
	}
	return w.podsWatchTime
}

// EventsOn returns the events of a NodeClaim, and whether they are still loading. Those that have arrived stay true
// while the watch fails.
func (c *Cache) EventsOn(claim string) (events []*snapshot.Event, isLoading bool) {
	w := c.workloads
	w.mu.Lock()
	defer w.mu.Unlock()
	gap := w.gapOf(snapshot.SourceEvents, &w.events.readState)
	return w.eventsByObject[claim], gap != nil && gap.Loading
}

// Synced is closed once Follow has read the pools, the NodeClaims and the Nodes in full.
func (c *Cache) Synced() <-chan struct{} { return c.health.synced }

// IsCurrent reports whether those three kinds have been read in full and are being watched without a gap.
func (c *Cache) IsCurrent() bool { return c.health.isCurrent() }

// Err says why the view is not current, once that has lasted. If it is a 403, an RBAC permission is missing.
func (c *Cache) Err() error { return c.health.err() }

// Trouble names each watch that keeps the view from being current, however briefly, and says why.
func (c *Cache) Trouble() error { return c.health.trouble() }

// WatchesUp tells, by resource, whether each running watch has listed it and is not failing.
func (c *Cache) WatchesUp() map[string]bool { return c.health.up() }

// TrackWatch returns the function to which a watch of someone else's reports, to be logged and listed
// in WatchesUp until the context ends.
func (c *Cache) TrackWatch(ctx context.Context, resource string) func(error) {
	return c.health.track(ctx, resource)
}

// UpdateFromResponse decodes a NodePool that the API server has returned, and brings the view up to it.
func (c *Cache) UpdateFromResponse(response rest.Result) (*snapshot.Pool, error) {
	if err := response.Error(); err != nil {
		return nil, err
	}
	body, _ := response.Raw()
	object := &nodePoolObject{}
	if err := json.Unmarshal(body, object); err != nil {
		return nil, err
	}
	pool := trimPool(object)
	c.Pools.updateFromResponse(pool)
	return pool, nil
}

// Reread brings the view of one pool up to date without waiting for the watch.
func (c *Cache) Reread(ctx context.Context, name string) error {
	cached := c.Pools.Get(name)
	if cached == nil {
		return nil
	}
	pools := c.sources.pools
	_, err := c.UpdateFromResponse(pools.Client.Get().Resource(pools.Resource).Name(name).Do(ctx))
	if apierrors.IsNotFound(err) {
		c.Pools.Delete(cached)
		return nil
	}
	return err
}
