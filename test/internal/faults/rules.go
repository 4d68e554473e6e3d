package faults

import (
	"bytes"
	"net/http"
	"strings"
	"sync/atomic"
)

// The resources that the controller watches.
const (
	NodePools  = "nodepools"
	NodeClaims = "nodeclaims"
	Nodes      = "nodes"
	Records    = "disruptionrecords"
	CRDs       = "customresourcedefinitions"
)

// Match picks calls.
type Match func(*Call) bool

// StatusWrite matches the writes to any pool.
func StatusWrite(c *Call) bool { return c.Method == http.MethodPatch && c.resource() == "status" }

// StatusWriteOf matches the writes to one pool.
func StatusWriteOf(pool string) Match {
	return func(c *Call) bool { return StatusWrite(c) && strings.HasSuffix(c.URL.Path, "/"+pool+"/status") }
}

// EventWrite matches the creation of events.
func EventWrite(c *Call) bool { return c.Method == http.MethodPost && c.resource() == "events" }

// RecordWrite matches the writes of DisruptionRecords.
func RecordWrite(c *Call) bool {
	return c.Method != http.MethodGet && strings.Contains(c.URL.Path, "/"+Records)
}

// CRDExtension matches the patch that extends the CRD.
func CRDExtension(c *Call) bool { return isCRDPatch(c) && !CRDRelease(c) }

// CRDRelease matches the patch that gives up ownership of the CRD.
func CRDRelease(c *Call) bool {
	return isCRDPatch(c) && bytes.Contains(c.body, []byte("/metadata/managedFields"))
}

func isCRDPatch(c *Call) bool {
	return c.Method == http.MethodPatch && strings.Contains(c.URL.Path, CRDs)
}

// Read matches the lists and watches of a resource.
func Read(resource string) Match {
	return func(c *Call) bool { return c.Method == http.MethodGet && c.resource() == resource }
}

// StreamingList matches the watches of a resource that begin with all its objects.
func StreamingList(resource string) Match {
	return func(c *Call) bool { return c.resource() == resource && c.URL.Query().Has("sendInitialEvents") }
}

// Resumption matches the watches of a resource that go on from a resource version.
func Resumption(resource string) Match {
	return func(c *Call) bool { return c.resource() == resource && c.isWatch() && !StreamingList(resource)(c) }
}

// Rule applies effects to the calls that it matches.
type Rule struct {
	match   Match
	effects []Effect
	repeats atomic.Bool
	hits    atomic.Int32
}

// Inject has the next matching calls meet the effects, one each. Earlier rules come first.
func (l *Link) Inject(match Match, effects ...Effect) *Rule {
	return l.add(&Rule{match: match, effects: effects})
}

// InjectAlways has all matching calls meet the effect, until the rule is lifted.
func (l *Link) InjectAlways(match Match, effect Effect) *Rule {
	rule := &Rule{match: match, effects: []Effect{effect}}
	rule.repeats.Store(true)
	return l.add(rule)
}

// Lift ends a rule that InjectAlways made, once it has fired.
func (r *Rule) Lift() { r.repeats.Store(false) }

// Hits is how many calls have met the rule.
func (r *Rule) Hits() int { return int(r.hits.Load()) }

// HasFired reports whether each of the rule's effects has met a call.
func (r *Rule) HasFired() bool { return r.Hits() >= len(r.effects) }

// Unfired counts the rules that have an effect left.
func (l *Link) Unfired() (count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, rule := range l.rules {
		if !rule.HasFired() {
			count++
		}
	}
	return count
}

func (l *Link) add(rule *Rule) *Rule {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rules = append(l.rules, rule)
	return rule
}

func (l *Link) effectOn(call *Call) Effect {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, rule := range l.rules {
		if (rule.repeats.Load() || !rule.HasFired()) && rule.match(call) {
			return rule.effects[min(int(rule.hits.Add(1)), len(rule.effects))-1]
		}
	}
	return (*Call).Forward
}
