package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Replay stands in for the API server with the objects of a file: a snapshot's, or a dump of kubectl's. It trims
// each as it is added.
type Replay struct {
	sources sources
	shelves map[schema.GroupKind]shelf
	classes map[schema.GroupKind]*nodeClassSource
	// contents is nil for a dump.
	contents      *contents
	found         sets.Set[schema.GroupKind]
	podNamespaces sets.Set[string]
	newest        time.Time
	hasLiveClaim  bool
}

// nowhere keeps a list that a file cannot have from going to any server.
type nowhere struct{}

func (nowhere) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("a snapshot does not have that")
}

// NewReplay returns one with no objects.
func NewReplay() (*Replay, error) {
	sources, err := newSources(&rest.Config{Transport: nowhere{}})
	r := &Replay{
		sources: sources, shelves: map[schema.GroupKind]shelf{}, classes: map[schema.GroupKind]*nodeClassSource{},
		found: sets.New[schema.GroupKind](), podNamespaces: sets.New[string](),
	}
	shelve(r, poolKind, &r.sources.pools)
	shelve(r, claimKind, &r.sources.claims)
	shelve(r, nodeKind, &r.sources.nodes)
	shelve(r, podKind, &r.sources.pods)
	shelve(r, pdbKind, &r.sources.pdbs)
	shelveEvents(r, &r.sources.events)
	shelve(r, leaseKind, &r.sources.leases)
	shelve(r, recordKind, &r.sources.records)
	return r, err
}

// Add takes an object as JSON, and passes over the kinds that are not read.
func (r *Replay) Add(text []byte) error {
	var o outline
	// Any kind can have a field of another shape. Those that are read are decoded again.
	_ = utiljson.Unmarshal(text, &o)
	kind := o.GroupVersionKind()
	if kind.Kind == "" || kind.Version == "" {
		return errors.New("this is not a Kubernetes object, since it lacks a kind or an apiVersion")
	}
	r.newest = lo.Latest(r.newest, o.newest())
	if err := r.add(kind, &o, text); err != nil {
		if mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err); isMistyped {
			err = fmt.Errorf("%s cannot be of the type %s", mistyped.Field, mistyped.Value)
		}
		if unparsed, isTime := errors.AsType[*time.ParseError](err); isTime {
			err = fmt.Errorf("%s is not a time of the form 2026-03-02T09:00:00Z", words.Quote(unparsed.Value))
		}
		name := strings.TrimPrefix(o.Metadata.Namespace+"/"+o.Metadata.Name, "/")
		return fmt.Errorf("%s: %w", strings.TrimSuffix(words.Shorten(kind.Kind)+" "+words.Quote(name), ` ""`), err)
	}
	return nil
}

func (r *Replay) add(kind schema.GroupVersionKind, o *outline, text []byte) (err error) {
	switch groupKind := kind.GroupKind(); {
	case groupKind == contentsKind.GroupKind():
		return r.addContents(kind, text)
	case kind == poolKind:
		if text, err = asServed(text); err != nil {
			return err
		}
	case kind == claimKind:
		r.hasLiveClaim = r.hasLiveClaim || o.Metadata.Deletion == ""
	case kind == podKind:
		r.podNamespaces.Insert(o.Metadata.Namespace)
	case r.shelves[groupKind] == nil && o.Metadata.Namespace == "" && strings.HasSuffix(kind.Kind, "Class") &&
		!strings.HasSuffix(kind.Group, ".k8s.io"):
		r.nodeClassSource(groupKind)
	}
	if shelf := r.shelves[kind.GroupKind()]; shelf != nil {
		r.found.Insert(kind.GroupKind())
		return shelf.add(o, text)
	}
	return nil
}

func (r *Replay) addContents(kind schema.GroupVersionKind, text []byte) error {
	switch {
	case kind != contentsKind:
		return errors.New("it is from a newer release of the plugin")
	case r.contents != nil:
		return errors.New("the file has two snapshots; give one at a time")
	}
	r.contents = &contents{}
	return utiljson.Unmarshal(text, r.contents)
}

// asServed spells a pool as the API server does, since the controller has hashed its template in that form.
func asServed(text []byte) ([]byte, error) {
	var pool map[string]any
	if err := utiljson.Unmarshal(text, &pool); err != nil {
		return nil, err
	}
	return json.Marshal(pool)
}

func (r *Replay) nodeClassSource(kind schema.GroupKind) nodeClassSource {
	if r.classes[kind] == nil {
		r.classes[kind] = &nodeClassSource{
			Resource: kind.Kind,
			Trim:     func(class *nodeClassObject) *snapshot.NodeClass { return trimNodeClass(kind, class) },
		}
		shelve(r, kind.WithVersion(""), r.classes[kind])
	}
	return *r.classes[kind]
}

// refusal says why a list cannot be answered, or is nil. A kind that the file says nothing of is as one that may
// not be read: unlike a failure, that does not pass.
func (r *Replay) refusal(list string, kind schema.GroupKind, namespace string) error {
	switch outcome, isListed := lo.FromPtr(r.contents).Lists[list]; {
	case outcome.Refusal != nil && (namespace == "" || namespace != outcome.Namespace):
		return &apierrors.StatusError{ErrStatus: *outcome.Refusal}
	case isListed || r.found.Has(kind), kind == poolKind.GroupKind() && r.HasOnlyOrphans():
		return nil
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden,
		Message: "the file has no " + words.Shorten(kind.Kind),
	}}
}

// NewCache returns an empty view, which only Load can fill.
func (r *Replay) NewCache() *Cache {
	c := newCache(&rest.Config{Transport: nowhere{}}, r.sources)
	c.NodeClasses.discover = func(_ context.Context, _ *rest.Config, kind schema.GroupKind) (nodeClassSource, error) {
		return r.nodeClassSource(kind), nil
	}
	return c
}

// IsDump reports whether the file does not say when it was made, and what was read for it.
func (r *Replay) IsDump() bool { return r.contents == nil }

// HasOnlyOrphans reports whether a dump has no NodePool and only deleting NodeClaims, as when the last pool has been deleted.
func (r *Replay) HasOnlyOrphans() bool {
	return r.IsDump() && r.found.Has(claimKind.GroupKind()) && !r.hasLiveClaim && !r.found.Has(poolKind.GroupKind())
}

// Time is the snapshot's own, or else the newest timestamp. It is zero if there is none.
func (r *Replay) Time() time.Time {
	return lo.CoalesceOrEmpty(lo.FromPtr(r.contents).Time.Time, r.newest).Truncate(time.Second)
}

// Namespace is the only one whose pods a snapshot could read, or a dump has. Otherwise it is empty.
func (r *Replay) Namespace() string {
	if r.IsDump() && r.podNamespaces.Len() == 1 {
		return r.podNamespaces.UnsortedList()[0]
	}
	return lo.FromPtr(r.contents).Lists[podKind.GroupKind().String()].Namespace
}
