package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/report/explain"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/past"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// subject is the node or the pod that explain is asked about.
type subject struct {
	isPod bool
	// name can be a NodeClaim's too.
	name string
}

func parseSubject(arg string) (subject, bool) {
	kind, name, hasKind := strings.Cut(arg, "/")
	kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
	switch kind {
	case "pod", "pods", "po":
		return subject{isPod: true, name: name}, hasKind
	case "node", "nodes", "no", "nodeclaim", "nodeclaims":
		return subject{name: name}, hasKind
	default:
		return subject{}, false
	}
}

// takeSubject returns nil if the arguments are pools. Otherwise it selects all pools, since any can have the subject.
func (s *source) takeSubject(args []string) (*subject, error) {
	for _, arg := range args {
		found, isSubject := parseSubject(arg)
		switch {
		case !isSubject:
			continue
		case found.name == "":
			return nil, fmt.Errorf("%q lacks a name", arg)
		case len(args) > 1 || s.files.given() || s.sizing.Nodes != nil || !s.selection.selector.Empty():
			return nil, fmt.Errorf("%q is explained by itself, from the cluster; leave out other names, -f, -k, -l and --nodes", arg)
		}
		s.selection.names = nil
		return &found, nil
	}
	return nil, nil
}

func (a *app) explainSubject(ctx context.Context, asked subject, l loaded, view fleet.View) (report *explain.Report, err error) {
	if l.uncounted != nil {
		return nil, l.uncounted
	}
	var pod *snapshot.Pod
	node := asked.name
	if asked.isPod {
		if pod, err = a.findPod(view, asked.name); err != nil {
			return nil, err
		}
		node = pod.Node
	}
	for _, pool := range view.Pools {
		member, isMember := lo.Find(pool.Members, func(m snapshot.Member) bool { return m.NodeName() == node || m.Claim.Name == node })
		if isMember {
			view.Pools = []sizing.Sized{pool}
			view.Others = otherPools(l.cluster, view.Pools)
			return explain.NewForNode(view, member, pod), nil
		}
	}
	if orphan := l.cluster.Inventory.Node(node); orphan != nil && pod == nil {
		if pool, exists := lo.Find(view.Pools, func(pool sizing.Sized) bool { return pool.Pool.Name == orphan.Pool }); exists {
			view.Pools = []sizing.Sized{pool}
			view.Others = otherPools(l.cluster, view.Pools)
			return explain.NewForOrphan(view, orphan), nil
		}
	}
	if pod != nil {
		return nil, fmt.Errorf("pod %q runs on node %q, which is in no NodePool, so Karpenter will not replace it", pod.Key(), node)
	}
	view.Past = past.Past{}
	if err := a.addPast(ctx, l, &view, true); err != nil {
		return nil, err
	}
	if gone, isKnown := view.Past.OfNode(node); isKnown {
		return explain.NewForGone(view, gone), nil
	}
	return nil, fmt.Errorf("found no Node or NodeClaim %q in any NodePool, and nothing that tells of one that has gone", node)
}

// explainPodAlone is for a user who may not read the pod's node.
func (s *source) explainPodAlone(ctx context.Context, name string, l loaded, refusal error) error {
	namespace, err := s.namespace()
	if err != nil {
		return err
	}
	view, err := s.viewOfPodsAlone(ctx, l, namespace, refusal)
	if err != nil {
		return err
	}
	pod, err := s.findPod(view, name)
	if err != nil {
		return err
	}
	render(s.out, s.output, explain.NewForPodAlone(view, pod), explain.Print)
	return nil
}

func (a *app) findPod(view fleet.View, name string) (*snapshot.Pod, error) {
	for _, unread := range view.Unread {
		if unread.Source == snapshot.SourcePods {
			return nil, errors.New(unread.Error + "\nGive the pod's namespace with -n.")
		}
	}
	namespace, err := a.namespace()
	if err != nil {
		return nil, err
	}
	for _, pods := range view.Workloads.Pods {
		for _, pod := range pods {
			if pod.Name == name && pod.Workload.Value().Namespace == namespace {
				return pod, nil
			}
		}
	}
	return nil, fmt.Errorf("found no pod %q running on a node in the namespace %q", name, namespace)
}
