package cluster

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Needs says which kinds Load or Follow reads.
type Needs struct {
	Pools bool
	// Nodes includes the NodeClaims.
	Nodes bool
	// NodeClasses are those of the kinds that the pools name.
	NodeClasses bool
	// Pods includes the PodDisruptionBudgets. Namespace confines both, and is empty for all namespaces.
	Pods      bool
	Namespace string
	// Events are Karpenter's. Load keeps all on NodeClaims and Nodes, with their messages. Follow keeps only those
	// that tell of a hold, or why a NodeClaim goes.
	Events bool
	Leases bool
}

// AssessmentNeeds are all that a pool's assessment depends on.
func AssessmentNeeds() Needs {
	return Needs{Pools: true, Nodes: true, NodeClasses: true, Pods: true, Events: true}
}

// Load lists the needed kinds once, side by side, and leaves the others as they are. It fails only if the pools
// cannot be read. Inventory.Err, NodeClasses.Err, Workloads and Leases tell of the rest.
func (c *Cache) Load(ctx context.Context, needs Needs) error {
	var lists sync.WaitGroup
	defer lists.Wait()
	listing, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, f := range append(c.nodeFeeds(needs), c.optionalFeeds(needs, c.loadedEvents())...) {
		lists.Go(func() { _ = f.load(listing) })
	}
	if needs.Pools {
		if err := newFeed(c.sources.pools, c.Pools).load(ctx); err != nil {
			return err
		}
	}
	if needs.NodeClasses {
		c.NodeClasses.Load(ctx, c.Pools.List())
	}
	lists.Wait()
	return ctx.Err()
}

// Follow keeps the needed kinds current until the context ends, each with one watch. The view is current only if
// they include the pools and their nodes.
func (c *Cache) Follow(ctx context.Context, needs Needs) {
	var watches sync.WaitGroup
	defer watches.Wait()
	follow := func(feeds ...feed) {
		for _, f := range feeds {
			kube.Go(ctx, &watches, func(ctx context.Context) { f.follow(ctx, c.health) })
		}
	}
	if needs.Pools {
		follow(newFeed(c.sources.pools, c.Pools))
	}
	follow(c.nodeFeeds(needs)...)
	if needs.NodeClasses {
		kube.Go(ctx, &watches, func(ctx context.Context) { c.NodeClasses.follow(ctx, c.Pools, c.health) })
	}
	// The list of pods is the longest by far, and would slow down those that the first status waits for.
	if needs.Pools && needs.Nodes {
		select {
		case <-c.Synced():
		case <-ctx.Done():
			return
		}
	}
	c.workloads.awaitFirstLists(needs)
	follow(c.optionalFeeds(needs, c.followedEvents())...)
}

func (c *Cache) nodeFeeds(needs Needs) []feed {
	if !needs.Nodes {
		return nil
	}
	claims, nodes := c.sources.claims, c.sources.nodes
	claims.Trim, nodes.Trim = reusing(c.Inventory.claims, claims.Trim), reusing(c.Inventory.nodes, nodes.Trim)
	return []feed{newFeed(claims, c.Inventory.claims), newFeed(nodes, c.Inventory.nodes)}
}

func (c *Cache) optionalFeeds(needs Needs, events feed) (feeds []feed) {
	if needs.Pods {
		c.workloads.confineTo(needs.Namespace)
		pods, pdbs := c.sources.pods, c.sources.pdbs
		pods.Namespace, pdbs.Namespace = needs.Namespace, needs.Namespace
		pods.Trim = reusing(c.workloads.pods, c.trimPod)
		feeds = append(feeds, newFeed(pods, c.workloads.pods), newFeed(pdbs, c.workloads.pdbs))
	}
	if needs.Events {
		feeds = append(feeds, events)
	}
	if needs.Leases {
		feeds = append(feeds, newFeed(c.sources.leases, c.leases))
	}
	return feeds
}

// trimPod has the pods of a node share one copy of its name.
func (c *Cache) trimPod(pod *corev1.Pod) *snapshot.Pod {
	trimmed := trimPod(pod)
	if node := c.Inventory.Node(trimmed.Node); node != nil {
		trimmed.Node = node.Name
	}
	return trimmed
}
