package cluster

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Presence says whether an object is still there and, if not, whether its end was seen.
type Presence int

// The presences.
const (
	Present Presence = iota
	Deleted
	// Missing is that of an object which a new list lacks.
	Missing
)

// Inventory joins Nodes to NodeClaims. It lists a pool's members anew only after one of them has changed.
type Inventory struct {
	// Clock dates the departures. It can be set before the watches start.
	Clock clock.PassiveClock
	// OnMayBeOutdated, if set before the watches start, is called when a NodeClaim is new, launched or marked Drifted.
	// It must not block.
	OnMayBeOutdated func(pool string)
	// OnLeaving is likewise called with each version of a NodeClaim that is or was disrupting, and with the last of any.
	OnLeaving func(*snapshot.NodeClaim, Presence)

	mu     sync.Mutex
	nodes  *store[string, snapshot.Node]
	claims *store[string, snapshot.NodeClaim]
	// Two records share a provider ID when, say, a machine registers again under another name.
	nodesByID    index[snapshot.Node]
	claimsByID   index[snapshot.NodeClaim]
	nodesByPool  setIndex[snapshot.Node]
	claimsByPool setIndex[snapshot.NodeClaim]
	// members and starting are out of date for the pools in changed.
	members     map[string][]snapshot.Member
	starting    map[string][]*snapshot.NodeClaim
	allStarting []*snapshot.NodeClaim
	changed     sets.Set[string]
	// byNode is nil when it has to be worked out again. It is never modified.
	byNode map[string]snapshot.Member
	// departures has an entry for each pool that a snapshot has been taken of.
	departures map[string][]snapshot.Departure
}

func newInventory() *Inventory {
	i := &Inventory{
		OnMayBeOutdated: func(string) {},
		nodesByID:       index[snapshot.Node]{},
		claimsByID:      index[snapshot.NodeClaim]{},
		nodesByPool:     setIndex[snapshot.Node]{},
		claimsByPool:    setIndex[snapshot.NodeClaim]{},
		OnLeaving:       func(*snapshot.NodeClaim, Presence) {},
		Clock:           clock.RealClock{},
		members:         map[string][]snapshot.Member{},
		starting:        map[string][]*snapshot.NodeClaim{},
		changed:         sets.New[string](),
		departures:      map[string][]snapshot.Departure{},
	}
	i.nodes = &store[string, snapshot.Node]{
		mu: &i.mu, keyOf: func(node *snapshot.Node) string { return node.Name },
		merge: keepEqual[snapshot.Node], onChange: i.nodeChanged,
	}
	i.claims = &store[string, snapshot.NodeClaim]{
		mu: &i.mu, keyOf: func(claim *snapshot.NodeClaim) string { return claim.Name },
		merge: keepEqual[snapshot.NodeClaim], onChange: i.claimChanged,
	}
	return i
}

func (i *Inventory) nodeChanged(c change[snapshot.Node]) {
	i.nodesByID.apply(c, func(node *snapshot.Node) string { return node.ProviderID })
	i.nodesByPool.apply(c, func(node *snapshot.Node) string { return node.Pool })
	for node := range c.versions {
		i.markChanged(node.ProviderID, node.Pool)
	}
}

func (i *Inventory) claimChanged(c change[snapshot.NodeClaim]) {
	old, claim := c.before, c.after
	if claim == nil {
		i.recordDeparture(old, lo.Ternary(c.isFromList, Missing, Deleted))
	} else {
		if claim.Cause != "" || old != nil && old.Cause != "" {
			i.OnLeaving(claim, Present)
		}
		if !c.isFromList && (old == nil || old.Shape != claim.Shape || claim.Drifted && !old.Drifted) {
			i.OnMayBeOutdated(claim.Pool)
		}
	}
	i.claimsByID.apply(c, func(claim *snapshot.NodeClaim) string { return claim.ProviderID })
	i.claimsByPool.apply(c, func(claim *snapshot.NodeClaim) string { return claim.Pool })
	for claim := range c.versions {
		i.markChanged(claim.ProviderID, claim.Pool)
	}
}

// Err says why the NodeClaims or the Nodes could not be read, or is nil.
func (i *Inventory) Err() error {
	i.mu.Lock()
	defer i.mu.Unlock()
	return cmp.Or(i.claims.err, i.nodes.err)
}

// Snapshot returns a pool with its members, and without its workloads. Members is the same slice for as
// long as none changes. Each departure is in one snapshot only.
func (i *Inventory) Snapshot(pool *snapshot.Pool) snapshot.Snapshot {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.refresh()
	departures := i.departures[pool.Name]
	i.departures[pool.Name] = nil
	return snapshot.Snapshot{Pool: pool, Members: i.members[pool.Name], Departures: departures, Starting: i.allStarting}
}

// Members returns those of a pool, and takes no departure from its next snapshot.
func (i *Inventory) Members(pool string) []snapshot.Member {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.refresh()
	return i.members[pool]
}

func (i *Inventory) membersByNode() map[string]snapshot.Member {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.refresh(); i.byNode != nil {
		return i.byNode
	}
	i.byNode = make(map[string]snapshot.Member, len(i.nodes.byKey))
	for _, members := range i.members {
		for _, member := range members {
			if name := member.NodeName(); name != "" && i.byNode[name].Node == nil {
				i.byNode[name] = member
			}
		}
	}
	return i.byNode
}

// PoolNames returns those that the NodeClaims give as theirs, in order. The NodePools need not exist.
func (i *Inventory) PoolNames() []string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return lo.Compact(slices.Sorted(maps.Keys(i.claimsByPool)))
}

// HasClaim reports whether there is a NodeClaim of the name.
func (i *Inventory) HasClaim(name string) bool { return i.claims.find(name) != nil }

// Node returns the Node of a name, whether it has a NodeClaim or not, or nil.
func (i *Inventory) Node(name string) *snapshot.Node { return i.nodes.find(name) }

// Forget stops recording the departures of a pool that is gone.
func (i *Inventory) Forget(pool string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	delete(i.departures, pool)
}

func (i *Inventory) recordDeparture(claim *snapshot.NodeClaim, presence Presence) {
	i.OnLeaving(claim, presence)
	if departures, isFollowed := i.departures[claim.Pool]; isFollowed {
		i.departures[claim.Pool] = append(departures, snapshot.Departure{Member: i.join(claim, claim.Pool), Time: i.Clock.Now()})
	}
}

// markChanged notes each pool that has a part in the machine.
func (i *Inventory) markChanged(providerID, pool string) {
	i.changed.Insert(pool)
	for _, claim := range i.claimsByID[providerID] {
		i.changed.Insert(claim.Pool)
	}
	for _, node := range i.nodesByID[providerID] {
		i.changed.Insert(node.Pool)
	}
}

func (i *Inventory) refresh() {
	if i.changed.Len() == 0 {
		return
	}
	for pool := range i.changed {
		delete(i.members, pool)
		delete(i.starting, pool)
		members := i.list(pool)
		if len(members) > 0 {
			i.members[pool] = members
		}
		for _, member := range members {
			if !member.IsInitialized() {
				i.starting[pool] = append(i.starting[pool], member.Claim)
			}
		}
	}
	clear(i.changed)
	i.allStarting, i.byNode = nil, nil
	for _, claims := range i.starting {
		i.allStarting = append(i.allStarting, claims...)
	}
	slices.SortFunc(i.allStarting, func(a, b *snapshot.NodeClaim) int { return cmp.Compare(a.Name, b.Name) })
}

func (i *Inventory) list(pool string) []snapshot.Member {
	members := make([]snapshot.Member, 0, len(i.claimsByPool[pool]))
	for claim := range i.claimsByPool[pool] {
		members = append(members, i.join(claim, pool))
	}
	// Budgets go by the Node's label, even where its NodeClaim's names another pool.
	for node := range i.nodesByPool[pool] {
		if claim := i.claimsByID.first(node.ProviderID, newestFirst); claim != nil && claim.Pool != pool {
			if member := i.join(claim, pool); member.Node == node && member.Counted {
				members = append(members, member)
			}
		}
	}
	slices.SortFunc(members, func(a, b snapshot.Member) int { return cmp.Compare(a.Claim.Name, b.Claim.Name) })
	return members
}

// join picks among records that share a provider ID without regard to their order of arrival.
// Karpenter takes whichever changed last, which is as a rule the Ready Node and the newer NodeClaim.
func (i *Inventory) join(claim *snapshot.NodeClaim, pool string) snapshot.Member {
	if i.claimsByID.first(claim.ProviderID, newestFirst) != claim {
		return snapshot.Member{Claim: claim}
	}
	node := i.nodesByID.first(claim.ProviderID, readyFirst)
	return snapshot.Member{Claim: claim, Node: node, Counted: pool != "" && countingPool(claim, node) == pool}
}

// countingPool names the pool whose budgets count the machine, or is empty if none does.
func countingPool(claim *snapshot.NodeClaim, node *snapshot.Node) string {
	switch {
	case claim.InstanceTerminating:
		return ""
	case claim.Cause != v1.CauseRebooting && (node == nil || !node.Initialized):
		return ""
	case node != nil && node.Registered:
		return node.Pool
	default:
		return claim.Pool
	}
}

func newestFirst(a, b *snapshot.NodeClaim) int {
	return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.Name, b.Name))
}

func readyFirst(a, b *snapshot.Node) int {
	switch {
	case a.Ready == b.Ready:
		return cmp.Compare(a.Name, b.Name)
	case a.Ready:
		return -1
	default:
		return 1
	}
}
