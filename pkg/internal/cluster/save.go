package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Saver prints a snapshot's file. It holds no more than one page of a list.
type Saver struct {
	Config *rest.Config
	// Namespace is read of the pods and their kin if not all may be.
	Namespace string
	// Version is the plugin's.
	Version string
	// Print takes the file piece by piece, and must not keep one.
	Print func([]byte) error
	// Warn hears of each list that the API server refuses.
	Warn func(error)

	contents contents
	text     []byte
	isOpen   bool
	err      error
}

// Save reads in the order of the other commands, and takes the time when they do. After an error, what has been
// printed is not valid JSON, so that it cannot pass for the whole cluster.
func (s *Saver) Save(ctx context.Context) error {
	from, err := newSources(s.Config)
	if err != nil {
		return err
	}
	allowed := newAllowLists()
	s.contents = contents{Versions: map[string]string{"plugin": s.Version}, Lists: map[string]listOutcome{}}
	s.contents.SetGroupVersionKind(contentsKind)

	classKinds := s.savePools(ctx, allowed.pools)
	saveList(ctx, s, allowed.claims, from.claims, nil)
	saveList(ctx, s, allowed.nodes, from.nodes, nil)
	for _, kind := range classKinds {
		s.saveNodeClasses(ctx, kind)
	}
	s.contents.Time = metav1.NewTime(time.Now())
	saveList(ctx, s, allowed.leases, from.leases, nil)
	saveList(ctx, s, allowed.records, from.records, nil)
	saveList(ctx, s, allowed.events, from.events, func(e *corev1.Event) bool { return isOfMachine(trimEvent(e)) })
	podEvents := from.events
	podEvents.Namespace, podEvents.FieldSelector = metav1.NamespaceAll, "involvedObject.kind=Pod"
	saveNamespaced(ctx, s, podEventsList, allowed.events, podEvents, isAllowedPodEvent)
	saveNamespaced(ctx, s, pdbKind.GroupKind().String(), allowed.pdbs, from.pdbs, nil)
	saveNamespaced(ctx, s, podKind.GroupKind().String(), allowed.pods, from.pods, s.noteVersion)
	if s.err != nil {
		return s.err
	}
	if !s.isOpen {
		return errors.New("found nothing that may be read and that the plugin reports on")
	}
	var server version.Info
	if getDocument(ctx, s.Config, "/version", &server) == nil {
		s.contents.Versions["kubernetes"] = server.GitVersion
	}
	last, err := json.Marshal(s.contents)
	if err != nil {
		return err
	}
	return s.Print(slices.Concat([]byte(",\n"), last, []byte("\n]}\n")))
}

// savePools returns the kinds of NodeClass that they name.
func (s *Saver) savePools(ctx context.Context, allowed allowList[*rawObject]) []schema.GroupKind {
	client, err := kube.NewClient(s.Config, kube.KarpenterV1, runtime.ContentTypeJSON, kube.Kinds{
		"NodePool": &rawObject{}, "NodePoolList": &list[rawObject]{},
	})
	if s.err = err; err != nil {
		return nil
	}
	kinds := map[schema.GroupKind]bool{}
	source := kube.Source[*rawObject, struct{}]{Client: client, Resource: "nodepools"}
	err = printAll(ctx, s, allowed, source, func(pool *rawObject) bool {
		var template snapshot.Template
		_ = json.Unmarshal(pool.Spec["template"], &template)
		kinds[kindOf(template.NodeClassRef())] = true
		return true
	})
	if err != nil && !apierrors.IsForbidden(err) {
		s.err = cmp.Or(s.err, err)
	}
	s.note(poolKind.GroupKind().String(), err, "")
	return slices.SortedFunc(maps.Keys(kinds), func(a, b schema.GroupKind) int {
		return cmp.Compare(a.String(), b.String())
	})
}

func (s *Saver) saveNodeClasses(ctx context.Context, kind schema.GroupKind) {
	if source, err := discover(ctx, s.Config, kind); err != nil {
		s.note(kind.String(), err, "")
	} else {
		saveList(ctx, s, nodeClassAllowList(source.Client.APIVersion().WithKind(kind.Kind)), source, nil)
	}
}

func saveList[O apiObject, R any](
	ctx context.Context, s *Saver, allowed allowList[O], source kube.Source[O, R], isWanted func(O) bool,
) {
	s.note(allowed.kind.GroupKind().String(), printAll(ctx, s, allowed, source, isWanted), "")
}

func saveNamespaced[O apiObject, R any](
	ctx context.Context, s *Saver, name string, allowed allowList[O], source kube.Source[O, R], isWanted func(O) bool,
) {
	err := printAll(ctx, s, allowed, source, isWanted)
	source.Namespace = s.Namespace
	if !apierrors.IsForbidden(err) || printAll(ctx, s, allowed, source, isWanted) != nil {
		source.Namespace = ""
	}
	s.note(name, err, source.Namespace)
}

// printAll returns the error of the list. isWanted, if set, sees each object first.
func printAll[O apiObject, R any](
	ctx context.Context, s *Saver, allowed allowList[O], source kube.Source[O, R], isWanted func(O) bool,
) error {
	if s.err != nil {
		return s.err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	source.Trim = func(object O) (nothing R) {
		if s.err != nil || isWanted != nil && !isWanted(object) {
			return nothing
		}
		lead := ",\n"
		if !s.isOpen {
			lead, s.isOpen = `{"apiVersion":"v1","kind":"List","items":[`+"\n", true
		}
		if s.text, s.err = allowed.appendJSON(append(s.text[:0], lead...), object); s.err == nil {
			s.err = s.Print(s.text)
		}
		if s.err != nil {
			cancel()
		}
		return nothing
	}
	_, _, err := source.List(ctx)
	return err
}

// note keeps a refusal, so that the answers from the file lack what the live ones do. Any other error ends the file.
func (s *Saver) note(list string, err error, namespace string) {
	refusal, isRefusal := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		s.contents.Lists[list] = listOutcome{}
	case s.err != nil || !isRefusal:
		s.err = cmp.Or(s.err, err)
	default:
		status := refusal.Status()
		s.contents.Lists[list] = listOutcome{
			Refusal:   &metav1.Status{Code: status.Code, Reason: status.Reason, Message: status.Message},
			Namespace: namespace,
		}
		if !apierrors.IsNotFound(err) {
			s.Warn(err)
		}
	}
}

// noteVersion goes by the label that both charts give their pods. It wants every pod.
func (s *Saver) noteVersion(pod *corev1.Pod) bool {
	app := pod.Labels["app.kubernetes.io/name"]
	if app == "karpenter" || app == v1.Reporter {
		if tag := versionOf(pod); tag != "" {
			s.contents.Versions[app] = tag
		}
	}
	return true
}
