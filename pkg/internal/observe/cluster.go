// Package observe turns the cluster's NodePools, NodeClasses, Nodes and NodeClaims into snapshots. It only reads.
// It imports the API types, snapshot and kube.
package observe

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Cluster is the view of one cluster. It has caches of its own, so it trims none that others share.
type Cluster struct {
	Pools       *Pools
	Inventory   *Inventory
	NodeClasses *NodeClasses

	pools  kube.Source[*nodePoolObject, *snapshot.Pool]
	claims kube.Source[*nodeClaimObject, *snapshot.NodeClaim]
	nodes  kube.Source[*corev1.Node, *snapshot.Node]
	health *health
}

// NewCluster returns an empty view, which Load or Follow fills.
func NewCluster(config *rest.Config) (*Cluster, error) {
	karpenter, karpenterErr := kube.NewClient(config, kube.KarpenterV1, runtime.ContentTypeJSON, kube.Kinds{
		"NodePool": &nodePoolObject{}, "NodePoolList": &list[nodePoolObject]{},
		"NodeClaim": &nodeClaimObject{}, "NodeClaimList": &list[nodeClaimObject]{},
	})
	core, coreErr := kube.NewClient(config, corev1.SchemeGroupVersion, runtime.ContentTypeProtobuf, kube.Kinds{
		"Node": &corev1.Node{}, "NodeList": &corev1.NodeList{},
	})
	if err := errors.Join(karpenterErr, coreErr); err != nil {
		return nil, err
	}
	inventory := newInventory()
	c := &Cluster{
		Pools:     &Pools{byName: map[string]*snapshot.Pool{}},
		Inventory: inventory,
		NodeClasses: &NodeClasses{
			Clock: clock.RealClock{}, config: config, wanted: make(chan struct{}, 1), kinds: map[schema.GroupKind]*nodeClassKind{},
		},
		pools: kube.Source[*nodePoolObject, *snapshot.Pool]{Client: karpenter, Resource: "nodepools", Trim: trimPool},
		claims: kube.Source[*nodeClaimObject, *snapshot.NodeClaim]{
			Client: karpenter, Resource: "nodeclaims",
			Trim: func(claim *nodeClaimObject) *snapshot.NodeClaim { return inventory.claims.reuse(trimNodeClaim(claim)) },
		},
		nodes: kube.Source[*corev1.Node, *snapshot.Node]{
			Client: core, Resource: "nodes", LabelSelector: karpv1.NodePoolLabelKey,
			Trim: func(node *corev1.Node) *snapshot.Node { return inventory.nodes.reuse(trimNode(node)) },
		},
	}
	c.health = newHealth(c.pools.Resource, c.claims.Resource, c.nodes.Resource)
	return c, nil
}

// LoadPools reads the NodePools once.
func (c *Cluster) LoadPools(ctx context.Context) error {
	return load(ctx, c.pools, c.Pools)
}

// LoadInventory reads the Nodes and NodeClaims once.
func (c *Cluster) LoadInventory(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return load(ctx, c.claims, c.Inventory.claims) })
	group.Go(func() error { return load(ctx, c.nodes, c.Inventory.nodes) })
	return group.Wait()
}

func load[O runtime.Object, R any](ctx context.Context, source kube.Source[O, R], sink kube.Sink[R]) error {
	records, _, err := source.List(ctx)
	if err == nil {
		sink.Replace(records)
	}
	return err
}

// Follow keeps the view current until the context ends.
func (c *Cluster) Follow(ctx context.Context) {
	var group sync.WaitGroup
	kube.Go(ctx, &group, follow(c.pools, c.Pools, c.health))
	kube.Go(ctx, &group, follow(c.claims, c.Inventory.claims, c.health))
	kube.Go(ctx, &group, follow(c.nodes, c.Inventory.nodes, c.health))
	kube.Go(ctx, &group, func(ctx context.Context) { c.NodeClasses.follow(ctx, c.Pools, c.health) })
	group.Wait()
}

func follow[O runtime.Object, R any](source kube.Source[O, R], sink kube.Sink[R], h *health) func(context.Context) {
	return func(ctx context.Context) { source.Follow(ctx, sink, h.reporter(ctx, source.Resource)) }
}

// Snapshot returns a pool with its members and its NodeClass, and without its workloads.
func (c *Cluster) Snapshot(pool *snapshot.Pool) snapshot.Snapshot {
	s := c.Inventory.Snapshot(pool)
	s.NodeClass, s.NodeClassGap = c.NodeClasses.Get(pool.Spec.Template.NodeClassRef())
	return s
}

// Synced is closed once Follow has read all three kinds in full.
func (c *Cluster) Synced() <-chan struct{} { return c.health.synced }

// IsCurrent reports whether all three kinds have been read in full and are being watched without a gap.
func (c *Cluster) IsCurrent() bool { return c.health.isCurrent() }

// Err says why the view is not current, once that has lasted. If it is a 403, an RBAC permission is missing.
func (c *Cluster) Err() error { return c.health.err() }

// Trouble names each watch that keeps the view from being current, however briefly, and says why.
func (c *Cluster) Trouble() error { return c.health.trouble() }

// WatchesUp tells, by resource, whether each running watch has listed it and is not failing.
func (c *Cluster) WatchesUp() map[string]bool { return c.health.up() }

// TrackWatch returns the function to which a watch of someone else's reports, to be logged and listed
// in WatchesUp until the context ends.
func (c *Cluster) TrackWatch(ctx context.Context, resource string) func(error) {
	return c.health.optional(ctx, resource)
}

// UpdateFromResponse decodes a NodePool that the API server has returned, and brings the view up to it.
func (c *Cluster) UpdateFromResponse(response rest.Result) (*snapshot.Pool, error) {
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
func (c *Cluster) Reread(ctx context.Context, name string) error {
	cached := c.Pools.Get(name)
	if cached == nil {
		return nil
	}
	_, err := c.UpdateFromResponse(c.pools.Client.Get().Resource(c.pools.Resource).Name(name).Do(ctx))
	if apierrors.IsNotFound(err) {
		c.Pools.Delete(cached)
		return nil
	}
	return err
}
