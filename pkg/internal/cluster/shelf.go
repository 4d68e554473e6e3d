package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// shelf keeps what one source would have listed of the objects in a file.
type shelf interface {
	add(o *outline, text []byte) error
}

type shelfOf[O apiObject, R any] struct {
	kind   schema.GroupVersionKind
	labels labels.Selector
	fields fields.Selector
	trim   func(O) R
	// records are by "namespace/name". Of an object that a file has twice, the last counts.
	records map[string]R
}

// shelve makes the source list from the file. A kind without a version can have any.
func shelve[O apiObject, R any](r *Replay, kind schema.GroupVersionKind, source *kube.Source[O, R]) *shelfOf[O, R] {
	s := &shelfOf[O, R]{
		kind: kind, trim: source.Trim, records: map[string]R{},
		labels: lo.Must(labels.Parse(source.LabelSelector)), fields: fields.ParseSelectorOrDie(source.FieldSelector),
	}
	source.Stored = func(asked kube.Source[O, R]) ([]R, error) {
		if err := r.refusal(kind.GroupKind().String(), kind.GroupKind(), asked.Namespace); err != nil {
			return nil, err
		}
		return s.in(asked.Namespace), nil
	}
	r.shelves[kind.GroupKind()] = s
	return s
}

// shelveEvents keeps them whole, since they are selected and trimmed in several ways.
func shelveEvents(r *Replay, source *kube.Source[*corev1.Event, *snapshot.Event]) {
	whole := shelve(r, eventKind, &kube.Source[*corev1.Event, *corev1.Event]{Trim: func(e *corev1.Event) *corev1.Event {
		e.ManagedFields = nil
		return e
	}})
	source.Stored = func(asked kube.Source[*corev1.Event, *snapshot.Event]) ([]*snapshot.Event, error) {
		selector, list := fields.ParseSelectorOrDie(asked.FieldSelector), eventKind.GroupKind().String()
		if kind, _ := selector.RequiresExactMatch("involvedObject.kind"); kind == podKind.Kind {
			list = podEventsList
		}
		if err := r.refusal(list, eventKind.GroupKind(), asked.Namespace); err != nil {
			return nil, err
		}
		return lo.FilterMap(whole.in(asked.Namespace), func(e *corev1.Event, _ int) (*snapshot.Event, bool) {
			return asked.Trim(e), selector.Matches(fields.Set{
				"involvedObject.kind": e.InvolvedObject.Kind, "involvedObject.name": e.InvolvedObject.Name,
				"reason": e.Reason,
			})
		}), nil
	}
}

// in returns those of one namespace or of all, in the API server's order.
func (s *shelfOf[O, R]) in(namespace string) (records []R) {
	for _, key := range slices.Sorted(maps.Keys(s.records)) {
		if namespace == "" || strings.HasPrefix(key, namespace+"/") {
			records = append(records, s.records[key])
		}
	}
	return records
}

func (s *shelfOf[O, R]) add(o *outline, text []byte) error {
	if s.kind.Version != "" && o.GroupVersionKind() != s.kind {
		return fmt.Errorf("apiVersion must be %s", s.kind.GroupVersion())
	}
	var object O
	if err := utiljson.Unmarshal(text, &object); err != nil {
		return err
	}
	if err := checkServable(s.kind, object); err != nil {
		return err
	}
	if s.labels.Matches(labels.Set(o.Metadata.Labels)) && s.fields.Matches(o.fields()) {
		s.records[o.Metadata.Namespace+"/"+o.Metadata.Name] = s.trim(object)
	}
	return nil
}

// checkServable refuses what the API server would have, where the answers rely on that. Names go into commands that
// users paste, and the file can be a stranger's.
func checkServable(kind schema.GroupVersionKind, object apiObject) error {
	name, namespace := object.GetName(), object.GetNamespace()
	hasFreeName := kind == pdbKind || kind == eventKind
	isNamespaced := hasFreeName || kind == podKind || kind == leaseKind
	pool, isPool := object.(*nodePoolObject)
	switch {
	case name == "" || !hasFreeName && len(validation.IsDNS1123Subdomain(name)) > 0:
		return errors.New("metadata.name is missing, or no cluster would take it")
	case isNamespaced && len(validation.IsDNS1123Label(namespace)) > 0:
		return errors.New("metadata.namespace is missing, or no cluster would take it")
	case len(validation.IsValidLabelValue(object.GetLabels()[karpv1.NodePoolLabelKey])) > 0:
		return errors.New("no cluster would take the value of its label " + karpv1.NodePoolLabelKey)
	case isPool && len(pool.Spec.Disruption.Budgets) > snapshot.MaxBudgets:
		return fmt.Errorf("no cluster would take more than %d budgets", snapshot.MaxBudgets)
	}
	return nil
}
