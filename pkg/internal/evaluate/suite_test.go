package evaluate_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"
	"unique"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	_ "github.com/disruptionstatus/disruption-status/test/seed"
)

func TestEvaluate(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Evaluate")
}

const interval = 10 * time.Second

var (
	monday  = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	options = evaluate.Options{ProgressDeadline: 30 * time.Minute}
)

// scene is one pool, with a stand-in for the controller that stores each assessment that differs. After each pass it
// checks that the plugin agrees, and that a restart would change nothing.
type scene struct {
	snapshot.Snapshot
	now time.Time
	// state is the zero value until the first pass, and after a restart.
	state evaluate.State
	// onlyConditions says that the pool has no CRD extension.
	onlyConditions bool
	options        evaluate.Options
	spec           []byte
	// pending hides the workloads, as before their first list.
	pending bool
	pdbs    []*snapshot.PDB
	made    int
	// livePods come on top of those in Workloads. recorded has no moves unless the scene keeps records.
	livePods []*livePod
	recorded snapshot.Recorded
	// neighbor is another pool of the same cluster, or nil.
	neighbor *scene
	// These are when the scene last did such a thing, whatever the controller made of it.
	restartTime, templateTime, drainTime, unmarkTime time.Time

	last   *evaluate.Assessment
	writes int
	// events are the reasons of those sent, and lastEvent is the last message.
	events    []string
	lastEvent string
}

// newScene has a Complete pool of so many nodes, named web-0 and so on, that Karpenter is up to date with.
func newScene(nodes int, budgets string) *scene {
	s := &scene{now: monday, options: options, spec: []byte("{}")}
	s.Pool = &snapshot.Pool{Name: "web", UID: "web", Annotations: map[string]string{karpv1.NodePoolHashVersionAnnotationKey: "v3"}}
	s.Workloads = &snapshot.Workloads{Pods: map[string][]*snapshot.Pod{}, Events: map[string][]*snapshot.Event{}}
	s.edit("{disruption: {budgets: " + budgets + "}, template: {spec: {nodeClassRef: {name: default}}}}")
	s.karpenterSees()
	for range nodes {
		s.addNode()
	}
	s.pass()
	s.now = s.now.Add(5 * time.Minute)
	s.pass()
	s.writes = 0
	return s
}

// rollingScene has all its nodes outdated and marked, as of the first pass after the edit.
func rollingScene(nodes int, budgets string) *scene {
	s := newScene(nodes, budgets)
	s.drift()
	s.pass()
	return s
}

func (s *scene) edit(specPatch string) {
	s.spec = lo.Must(jsonpatch.MergePatch(s.spec, lo.Must(yaml.YAMLToJSON([]byte(specPatch)))))
	before := s.Pool.Spec
	s.Pool = new(*s.Pool)
	s.Pool.Spec, s.Pool.SpecTime = snapshot.Spec{}, s.now
	Expect(json.Unmarshal(s.spec, &s.Pool.Spec)).To(Succeed())
	s.Pool.Generation++
	if !bytes.Equal(before.Template.Raw, s.Pool.Spec.Template.Raw) || !equality.Semantic.DeepEqual(before.Limits, s.Pool.Spec.Limits) {
		s.templateTime = s.now
	}
}

func (s *scene) editTemplate(revision string) {
	s.edit("{template: {metadata: {labels: {revision: " + revision + "}}}}")
}

func (s *scene) drift() {
	s.editTemplate(fmt.Sprint("r", s.Pool.Generation))
	s.karpenterSees()
	s.karpenterMarks()
}

func (s *scene) hash() string {
	var pool karpv1.NodePool
	// Unlike the API server, this test gives no defaults.
	lo.Must0(json.Unmarshal(s.Pool.Spec.Template.Raw, &pool.Spec.Template))
	return pool.Hash()
}

func (s *scene) karpenterSees() {
	s.Pool.Annotations[karpv1.NodePoolHashAnnotationKey] = s.hash()
	s.setReady(metav1.ConditionTrue)
}

// setReady takes the NodeClass to be the cause.
func (s *scene) setReady(status metav1.ConditionStatus) {
	for _, conditionType := range []string{"Ready", karpv1.ConditionTypeNodeClassReady} {
		s.setCondition(metav1.Condition{Type: conditionType, Status: status, Reason: "Subnets", ObservedGeneration: s.Pool.Generation})
	}
}

func (s *scene) karpenterMarks() {
	for _, member := range s.Members {
		if isDrifted := member.Claim.Shape.Value().Hash != s.hash(); isDrifted != member.Claim.Drifted {
			s.mark(member.Claim.Name, lo.Ternary(isDrifted, "NodePoolDrifted", ""))
		}
	}
}

// mark takes the mark off for an empty reason.
func (s *scene) mark(name, reason string) {
	if reason == "" {
		s.unmarkTime = s.now
	}
	s.change(name, func(m *snapshot.Member) {
		m.Claim.Drifted, m.Claim.DriftReason, m.Claim.DriftTime = reason != "", reason, lo.Ternary(reason != "", s.now, time.Time{})
	})
}

func (s *scene) setCondition(condition metav1.Condition) {
	condition.LastTransitionTime = metav1.NewTime(s.now)
	meta.SetStatusCondition(&s.Pool.Status.Conditions, condition)
}

func (s *scene) addNode() string {
	name := fmt.Sprint("web-", s.made)
	s.made++
	shape := snapshot.Shape{Hash: s.hash(), HashVersion: "v3", Labels: "zone=a"}
	if class := s.NodeClass; class != nil {
		shape.Provider, shape.NodeClass, shape.ImageID = class.Group, class.Name, class.Images[0].ID
		shape.NodeClassHash, shape.NodeClassHashVersion = class.Hash, class.HashVersion
	}
	claim := &snapshot.NodeClaim{
		Name: name, ProviderID: name, Pool: "web", Created: s.now, InitializedTime: s.now, Launched: true, Initialized: true,
		Shape: unique.Make(shape),
	}
	s.Members = append(slices.Clone(s.Members), snapshot.Member{Claim: claim, Node: &snapshot.Node{Name: "node-" + name, Ready: true}, Counted: true})
	return name
}

func (s *scene) addStartingNode() string {
	name := s.addNode()
	s.change(name, func(m *snapshot.Member) {
		m.Node, m.Counted, m.Claim.Initialized, m.Claim.InitializedTime = nil, false, false, time.Time{}
	})
	return name
}

func (s *scene) index(name string) int {
	return slices.IndexFunc(s.Members, func(m snapshot.Member) bool { return m.Claim.Name == name })
}

func (s *scene) change(name string, apply func(*snapshot.Member)) {
	s.Members = slices.Clone(s.Members)
	member := &s.Members[s.index(name)]
	member.Claim = new(*member.Claim)
	apply(member)
}

func (s *scene) pick(name string) {
	s.change(name, func(m *snapshot.Member) { m.Claim.Cause, m.Claim.CauseTime = "Drifted", s.now })
}

func (s *scene) drain(name string) {
	s.pick(name)
	s.change(name, func(m *snapshot.Member) { m.Claim.Deleted = s.now })
}

// terminate has a drained node stop using budget.
func (s *scene) terminate(name string) {
	s.drainTime = s.now
	s.change(name, func(m *snapshot.Member) {
		m.Counted, m.Claim.InstanceTerminating, m.Claim.TerminationStepTime = false, true, s.now
		m.Claim.Deleted = lo.CoalesceOrEmpty(m.Claim.Deleted, s.now)
	})
}

func (s *scene) initialize(name string) {
	s.change(name, func(m *snapshot.Member) {
		m.Node, m.Counted, m.Claim.Initialized, m.Claim.InitializedTime = &snapshot.Node{Name: "node-" + name, Ready: true}, true, true, s.now
	})
}

func (s *scene) remove(name string) {
	i := s.index(name)
	if m := s.Members[i]; m.IsInitialized() && !m.Claim.InstanceTerminating {
		s.drainTime = s.now
	}
	s.Departures = append(s.Departures, snapshot.Departure{Member: s.Members[i], Time: s.now})
	s.Members = slices.Delete(slices.Clone(s.Members), i, i+1)
}

// replace takes so long over the named nodes, side by side.
func (s *scene) replace(took time.Duration, names ...string) {
	for _, name := range names {
		s.pick(name)
	}
	s.run(took)
	for _, name := range names {
		s.addNode()
		s.remove(name)
	}
	s.pass()
}

func (s *scene) addPod(claim, ownerKind string) *snapshot.Pod {
	pod := &snapshot.Pod{
		Name: "on-" + claim, Node: "node-" + claim, Drainable: true, Ready: true, Since: s.now,
		Workload: unique.Make(snapshot.Workload{Namespace: "shop", Kind: ownerKind, Name: "checkout", Labels: "app=checkout,tier=web"}),
	}
	s.Workloads.Pods[pod.Node] = append(s.Workloads.Pods[pod.Node], pod)
	return pod
}

// addPDB selects all pods, and allows no eviction.
func (s *scene) addPDB(name string, forbids bool) *snapshot.PDB {
	pdb := &snapshot.PDB{
		Namespace: "shop", Name: name, Selector: lo.Must(labels.Parse("app=checkout")),
		Forbids: forbids, Created: s.now, BlockedSince: s.now, ExpectedPods: 3, DesiredHealthy: 2, CurrentHealthy: 1,
	}
	s.pdbs = append(s.pdbs, pdb)
	s.Workloads.PDBs = snapshot.NewPDBIndex(s.pdbs)
	return pdb
}

// setAllowed does what Kubernetes does to the status of a PodDisruptionBudget.
func (s *scene) setAllowed(pdb *snapshot.PDB, allowed int32) {
	if allowed == 0 && pdb.Allowed > 0 {
		pdb.BlockedSince = s.now
	}
	pdb.Allowed = allowed
}

func (s *scene) addEvent(claim, reason, message string) *snapshot.Event {
	event := &snapshot.Event{Object: claim, Reason: reason, First: s.now, Last: s.now, Reading: karpenter.Read(reason, message)}
	s.Workloads.Events[claim] = append(s.Workloads.Events[claim], event)
	if event.IsShortage() {
		s.Workloads.Shortages = append(s.Workloads.Shortages, event)
	}
	return event
}

func (s *scene) snapshot() snapshot.Snapshot {
	taken, read := s.Snapshot, *s.Workloads
	if s.pending {
		read.Unread = []snapshot.Unread{
			{Source: snapshot.SourcePods, Loading: true}, {Source: snapshot.SourcePDBs, Loading: true}, {Source: snapshot.SourceEvents, Loading: true},
		}
	}
	if s.addLivePods(&read); read.Lacks(snapshot.SourcePods) {
		read.Pods, read.Replicas = nil, nil
	}
	if read.Lacks(snapshot.SourcePDBs) {
		read.PDBs = nil
	}
	if read.Lacks(snapshot.SourceEvents) {
		read.Events, read.Shortages = nil, nil
	}
	taken.Workloads = &read
	for _, member := range s.Members {
		if !member.IsInitialized() {
			taken.Starting = append(slices.Clip(taken.Starting), member.Claim)
		}
	}
	return taken
}

func (s *scene) pass() {
	GinkgoHelper()
	s.assessAndStore()
	s.expectPluginAgrees()
	s.expectRestartChangesNothing()
}

func (s *scene) assessAndStore() {
	if !s.state.IsOf(s.Pool) {
		s.state = evaluate.TakeOver(s.Pool, s.onlyConditions, s.now)
	}
	in := evaluate.Input{Snapshot: s.snapshot(), Options: s.options, Recorded: s.recorded}
	if s.neighbor != nil {
		in.Neighbors = lo.FromSlicePtr(lo.Compact([]*holds.Neighbor{s.neighbor.state.Neighbor}))
	}
	s.state = s.state.Follow(s.Pool)
	s.keepGathered(in.Workloads, s.state.Followed(in.Recorded))
	s.state, s.last = evaluate.Step(s.state, in, s.now)
	s.Departures = nil
	s.store()
}

func (s *scene) store() {
	events := s.state.RolloutEvents(s.Pool)
	differs := !s.onlyConditions && !equality.Semantic.DeepEqual(s.Pool.Status.Disruption, &s.state.Status)
	s.Pool = new(*s.Pool)
	s.Pool.Status.Conditions = slices.Clone(s.Pool.Status.Conditions)
	for _, condition := range s.state.Conditions() {
		condition.LastTransitionTime = metav1.NewTime(s.now)
		differs = meta.SetStatusCondition(&s.Pool.Status.Conditions, condition) || differs
	}
	if s.onlyConditions {
		s.Pool.Status.Disruption = nil
	} else if differs {
		s.Pool.Status.Disruption, s.Pool.StatusTime = &v1.DisruptionStatus{}, s.now
		lo.Must0(json.Unmarshal(lo.Must(json.Marshal(s.state.Status)), s.Pool.Status.Disruption))
	}
	if differs {
		s.writes++
		for _, event := range events {
			s.events, s.lastEvent = append(slices.Clip(s.events), event.Reason), event.Message
		}
	}
	s.state = s.state.PublishedAs(s.Pool)
}

// run makes a pass at each interval, until the time has gone by.
func (s *scene) run(length time.Duration) {
	for end := s.now.Add(length); s.now.Before(end); {
		s.now = s.now.Add(interval)
		s.pass()
	}
}

// restart loses all that is not stored, and reads the workloads only after a first pass.
func (s *scene) restart() {
	wasPending := s.pending
	s.restartTime = s.now
	s.state, s.Departures, s.pending = evaluate.State{}, nil, true
	s.assessAndStore()
	s.pending = wasPending
}

func (s *scene) rollout() v1.RolloutStatus { return *s.state.Status.Rollout }
func (s *scene) summary() string           { return s.rollout().Summary }
func (s *scene) message() string           { return s.state.RolledOut.Message }

// holds gives each as "Kind Stage lasting nodes [objects]".
func (s *scene) holds() []string {
	return lo.Map(s.state.Status.Holds, func(h v1.Hold, _ int) string {
		return fmt.Sprintf("%s %s %t %d %v", h.Kind, h.Stage, h.Lasting, h.Nodes, h.Objects)
	})
}

// writesDuring counts the writes of the passes in so much time.
func (s *scene) writesDuring(length time.Duration) int {
	before := s.writes
	s.run(length)
	return s.writes - before
}
