// Package observe turns the cluster's NodePools, Nodes and NodeClaims into the inputs of the budget
// model: a spec and a tally for each pool. It only reads. It imports the API types, the model's input
// types and mirror.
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
	"k8s.io/client-go/rest"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// KarpenterV1 is the API of NodePools and NodeClaims.
var KarpenterV1 = schema.GroupVersion{Group: "karpenter.sh", Version: "v1"}

// Cluster is the view of one cluster. It has caches of its own, so it trims none that others share.
type Cluster struct {
	Pools     *Pools
	Inventory *Inventory

	pools  kube.Source[*nodePoolObject, *snapshot.Pool]
	claims kube.Source[*nodeClaimObject, *snapshot.NodeClaim]
	nodes  kube.Source[*corev1.Node, *snapshot.Node]
	health *health
}

// NewCluster returns an empty view, which Load or Follow fills.
func NewCluster(config *rest.Config) (*Cluster, error) {
	karpenter, karpenterErr := kube.NewClient(config, KarpenterV1, runtime.ContentTypeJSON, kube.Kinds{
		"NodePool": &nodePoolObject{}, "NodePoolList": &list[nodePoolObject]{},
		"NodeClaim": &nodeClaimObject{}, "NodeClaimList": &list[nodeClaimObject]{},
	})
	core, coreErr := kube.NewClient(config, corev1.SchemeGroupVersion, runtime.ContentTypeProtobuf, kube.Kinds{
		"Node": &corev1.Node{}, "NodeList": &corev1.NodeList{},
	})
	if err := errors.Join(karpenterErr, coreErr); err != nil {
		return nil, err
	}
	c := &Cluster{
		Pools:     &Pools{byName: map[string]*snapshot.Pool{}},
		Inventory: newInventory(),
		pools:     kube.Source[*nodePoolObject, *snapshot.Pool]{Client: karpenter, Resource: "nodepools", Trim: trimPool},
		claims:    kube.Source[*nodeClaimObject, *snapshot.NodeClaim]{Client: karpenter, Resource: "nodeclaims", Trim: trimNodeClaim},
		nodes:     kube.Source[*corev1.Node, *snapshot.Node]{Client: core, Resource: "nodes", LabelSelector: karpv1.NodePoolLabelKey, Trim: trimNode},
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
	group.Go(func() { c.pools.Follow(ctx, c.Pools, c.health.reporter(ctx, c.pools.Resource)) })
	group.Go(func() { c.claims.Follow(ctx, c.Inventory.claims, c.health.reporter(ctx, c.claims.Resource)) })
	group.Go(func() { c.nodes.Follow(ctx, c.Inventory.nodes, c.health.reporter(ctx, c.nodes.Resource)) })
	group.Wait()
}

// Synced is closed once Follow has read all three kinds in full.
func (c *Cluster) Synced() <-chan struct{} { return c.health.synced }

// IsCurrent reports whether all three kinds have been read in full and are being watched without a gap.
func (c *Cluster) IsCurrent() bool { return c.health.isCurrent() }

// Err says why the view is not current, unless that is a routine gap between two watches.
func (c *Cluster) Err() error { return c.health.err() }

// PoolClient is a client for NodePools, whose replies Absorb can take.
func (c *Cluster) PoolClient() rest.Interface { return c.pools.Client }

// Absorb decodes a reply that carries a NodePool, and brings the view up to it.
func (c *Cluster) Absorb(reply rest.Result) (*snapshot.Pool, error) {
	object := &nodePoolObject{}
	if err := reply.Into(object); err != nil {
		return nil, err
	}
	pool := trimPool(object)
	c.Pools.correct(pool)
	return pool, nil
}

// Reread brings the view of one pool up to date without waiting for the watch.
func (c *Cluster) Reread(ctx context.Context, name string) error {
	held := c.Pools.Get(name)
	if held == nil {
		return nil
	}
	_, err := c.Absorb(c.PoolClient().Get().Resource(c.pools.Resource).Name(name).Do(ctx))
	if apierrors.IsNotFound(err) {
		c.Pools.Delete(held)
		return nil
	}
	return err
}
