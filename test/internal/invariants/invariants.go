// Package invariants checks what must hold of every stored version of every NodePool, whatever a test
// does. It imports cluster, fixtures and the API types, and none of the product's logic.
package invariants

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/diff"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

const (
	// lag is how much later than the controller the checker may hear of something.
	lag = 3 * time.Second
	// schemaDelay is how long the server may go on using a CRD's old schema.
	schemaDelay = 7 * time.Second
)

// AlteredLabel exempts a pool whose status a test has an admission webhook or another writer alter.
const AlteredLabel = "test.invalid/altered"

// Checker follows the NodePools of one cluster.
type Checker struct {
	cluster *cluster.Cluster

	mu            sync.Mutex
	poolWatch     watch.Interface
	crdGeneration int64
	newest        map[string]*version
	findings      []finding
	exempt        sets.Set[string]
	// since is when the checker started. It knows nothing of earlier writes.
	since time.Time
	// seenUpTo is when the server stored the last version seen. On a busy machine that is long before it arrived.
	seenUpTo time.Time
	// effects are the times, by pool, when a version arrived that may be ours.
	effects map[string][]time.Time
	// blind is when a write may show no effect: the watch was down, or the server pruned by an old schema.
	blind spans
	// foreign is when status.disruption was somebody else's, so that a value of ours could only linger.
	foreign spans
}

type finding struct {
	rule          string
	at            time.Time
	before, after *version
}

// span is a stretch of time, which has not ended if to is zero.
type span struct{ from, to time.Time }

type spans []span

func (s spans) cover(t time.Time) bool {
	return slices.ContainsFunc(s, func(s span) bool { return t.After(s.from) && (s.to.IsZero() || t.Before(s.to)) })
}

// Watch starts to check the cluster, until stop is called.
func Watch(target *cluster.Cluster) (c *Checker, stop func()) {
	c = &Checker{cluster: target, effects: map[string][]time.Time{}, exempt: sets.New[string](), since: time.Now()}
	client := dynamic.NewForConfigOrDie(target.Config)
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	group.Go(func() { follow(ctx, client.Resource(nodePools), "", c.openedPools, c.seePool) })
	group.Go(func() {
		follow(ctx, client.Resource(crds), "metadata.name="+fixtures.CRDName, func(watch.Interface) {}, c.seeCRD)
	})
	return c, func() { cancel(); group.Wait() }
}

// Violations describes each breach so far. The latest writes can count as such until the watch has
// brought their effect, so poll it.
func (c *Checker) Violations() ([]string, error) {
	writes, err := c.cluster.AcceptedStatusWrites()
	c.mu.Lock()
	defer c.mu.Unlock()
	var found []string
	for _, f := range c.findings {
		isOfField := slices.Contains([]string{countsAddUp, conditionFollows, rolloutAddsUp, rolledOutFollows, rolloutMovesOn}, f.rule)
		if !isOfField || !c.foreign.cover(f.at) {
			found = append(found, f.String())
		}
	}
	// A write that changes nothing stores no version, so only the audit log has it.
	for pool, writes := range lo.GroupBy(writes, func(r cluster.Request) string { return r.ObjectRef.Name }) {
		effects := c.effects[pool]
		for _, write := range writes {
			isOurs := strings.Contains(write.RequestURI, "fieldManager="+v1.Reporter)
			if !isOurs || c.exempt.Has(pool) || write.Received.Before(c.since) || c.blind.cover(write.Received) {
				continue
			}
			if effects = lo.DropWhile(effects, write.Received.After); len(effects) == 0 {
				found = append(found, fmt.Sprintf("%s breaks %q: it has fewer new versions than writes, up to that of %s",
					pool, writesHaveAnEffect, write.Received))
				break
			}
			effects = effects[1:]
		}
	}
	return found, err
}

func (f finding) String() string {
	text := fmt.Sprintf("%s at resourceVersion %s breaks %q\nafter: %s", f.after.Name, f.after.ResourceVersion, f.rule, f.after.ours())
	if f.before != nil {
		text += fmt.Sprintf("\nbefore: %s\n%s", f.before.ours(), diff.Diff(f.before.rest, f.after.rest))
	}
	return text
}

func (v *version) ours() []byte {
	return lo.Must(json.Marshal([]any{v.condition, v.rolledOut, v.field}))
}
