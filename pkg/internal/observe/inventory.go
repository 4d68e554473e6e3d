package observe

import (
	"cmp"
	"slices"
	"sync"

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
	nodes  *index[snapshot.Node]
	claims *index[snapshot.NodeClaim]
	// members and starting are out of date for the pools in changed.
	members     map[string][]snapshot.Member
	starting    map[string][]*snapshot.NodeClaim
	allStarting []*snapshot.NodeClaim
	changed     sets.Set[string]
	// departures has an entry for each pool that a snapshot has been taken of.
	departures map[string][]snapshot.Departure
}

func newInventory() *Inventory {
	i := &Inventory{
		OnLeaving:  func(*snapshot.NodeClaim, Presence) {},
		Clock:      clock.RealClock{},
		members:    map[string][]snapshot.Member{},
		starting:   map[string][]*snapshot.NodeClaim{},
		changed:    sets.New[string](),
		departures: map[string][]snapshot.Departure{},
	}
	i.nodes = newIndex(i, func(n *snapshot.Node) machineKeys { return machineKeys{n.Name, n.ProviderID, n.Pool} })
	i.claims = newIndex(i, func(c *snapshot.NodeClaim) machineKeys { return machineKeys{c.Name, c.ProviderID, c.Pool} })
	i.claims.onDelete = i.recordDeparture
	i.claims.onChange = func(old, claim *snapshot.NodeClaim) {
		if claim.Cause != "" || old != nil && old.Cause != "" {
			i.OnLeaving(claim, Present)
		}
	}
	i.claims.onPut = func(old, claim *snapshot.NodeClaim) {
		if i.OnMayBeOutdated != nil && (old == nil || old.Shape != claim.Shape || claim.Drifted && !old.Drifted) {
			i.OnMayBeOutdated(claim.Pool)
		}
	}
	return i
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

// HasClaim reports whether there is a NodeClaim of the name.
func (i *Inventory) HasClaim(name string) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.claims.byName[name] != nil
}

// Node returns the Node of a name, whether it has a NodeClaim or not, or nil.
func (i *Inventory) Node(name string) *snapshot.Node {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.nodes.byName[name]
}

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
func (i *Inventory) markChanged(keys machineKeys) {
	i.changed.Insert(keys.pool)
	for _, claim := range i.claims.byProviderID[keys.providerID] {
		i.changed.Insert(claim.Pool)
	}
	for _, node := range i.nodes.byProviderID[keys.providerID] {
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
	i.allStarting = nil
	for _, claims := range i.starting {
		i.allStarting = append(i.allStarting, claims...)
	}
	slices.SortFunc(i.allStarting, func(a, b *snapshot.NodeClaim) int { return cmp.Compare(a.Name, b.Name) })
}

func (i *Inventory) list(pool string) []snapshot.Member {
	members := make([]snapshot.Member, 0, len(i.claims.byPool[pool]))
	for claim := range i.claims.byPool[pool] {
		members = append(members, i.join(claim, pool))
	}
	// Budgets go by the Node's label, even where its NodeClaim's names another pool.
	for node := range i.nodes.byPool[pool] {
		if claim := i.claims.first(node.ProviderID, newestFirst); claim != nil && claim.Pool != pool {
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
	if i.claims.first(claim.ProviderID, newestFirst) != claim {
		return snapshot.Member{Claim: claim}
	}
	node := i.nodes.first(claim.ProviderID, readyFirst)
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
