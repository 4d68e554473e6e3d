package plugin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/report/explain"
	"github.com/disruptionstatus/disruption-status/pkg/internal/view"
)

func (a *app) explain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [POOL... | node/NAME | pod/NAME]",
		Short: "Say what holds up a pool, a node or a pod, and how to fix it",
		Long: `Say how a pool is doing, what holds it up, how to fix that, what changed, and
what its budgets allow. --verbose adds every other hold, Karpenter's events, the
nodes that use the budget, and ways to speed up a healthy pool.

For a node or a pod, say when it will be replaced, and whether it is what holds
things up, or would be if the node drifted. For a pending pod, say what it waits
for. For a pod, it is enough to be allowed to list the pods and
PodDisruptionBudgets of its namespace.`,
		Example: `  # Why is the rollout of this pool not moving?
  kubectl karpenter-budgets explain web

  # Is my pod in the way?
  kubectl karpenter-budgets explain pod/checkout-5d8f-x2x7k -n shop

  # What would this file allow with 20 nodes, on a Monday morning?
  kubectl karpenter-budgets explain -f pool.yaml --nodes 20 \
    --at 2026-03-02T09:00:00Z`,
	}
	s := a.reportingOnFiles(cmd)
	s.addSnapshotFlag(cmd)
	verbose := cmd.Flags().Bool("verbose", false, "add all the evidence: every hold, Karpenter's events and each budget")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		question, err := s.takeQuestion(args)
		if err != nil {
			return err
		}
		loaded, err := s.Load(cmd.Context(), needsToExplain(question))
		if err != nil {
			return err
		}
		var report *explain.Report
		if question == nil {
			report = explain.New(loaded.View)
		} else if report, err = question.Answer(loaded.View, loaded.Node); err != nil {
			return err
		}
		text := explain.Text{Verbose: *verbose, IsDated: !meansNow(s.at)}
		render(a.out, s.output, report, text.Print)
		return nil
	}
	return cmd
}

// needsToExplain has the pods of any pool with nodes, since they also decide what consolidates.
func needsToExplain(question *explain.Question) view.Needs {
	needs := view.Needs{
		Nodes: view.Expected, NodeClasses: view.Expected, Leases: view.Expected, GonePools: true,
		Pods: view.HasNodes, Events: true, Churn: view.MayChurn,
	}
	if question == nil {
		return needs
	}
	needs.Nodes, needs.Node = view.Required, question.Node
	needs.Past = func(r *view.Result) bool { return question.IsAboutGoneNode(r.View, r.Node) }
	if question.Pod != "" {
		needs.Pods, needs.PodsAlone, needs.PendingPod = view.Always, &question.Namespace, question.PendingPod
	}
	return needs
}

// takeQuestion returns nil if the arguments are pools. Otherwise it selects all pools, since any can have the node.
func (s *source) takeQuestion(args []string) (*explain.Question, error) {
	for _, arg := range args {
		kind, name, hasKind := strings.Cut(arg, "/")
		kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
		isPod := slices.Contains([]string{"pod", "pods", "po"}, kind)
		isNode := slices.Contains([]string{"node", "nodes", "no", "nodeclaim", "nodeclaims"}, kind)
		switch {
		case hasKind && slices.Contains(workloadKinds, kind):
			return nil, s.refuseWorkload(arg)
		case !hasKind || !isPod && !isNode:
			continue
		case name == "":
			return nil, fmt.Errorf("%q lacks a name", arg)
		case len(args) > 1 || s.Files.AreGiven() || s.Sizing.Nodes != nil || !s.Selection.Selector.Empty():
			return nil, fmt.Errorf("%q is explained by itself, from the cluster; "+
				"leave out other names, -f, -k, -l and --nodes", arg)
		}
		s.Selection.Names = nil
		if isNode {
			return &explain.Question{Node: name}, nil
		}
		namespace, err := s.Namespace()
		return &explain.Question{Pod: name, Namespace: namespace}, err
	}
	return nil, nil
}

// workloadKinds are as kubectl takes them, short names included.
var workloadKinds = []string{
	"deployment", "deployments", "deploy", "statefulset", "statefulsets", "sts", "daemonset", "daemonsets", "ds",
	"replicaset", "replicasets", "rs", "job", "jobs", "cronjob", "cronjobs", "cj", "rollout", "rollouts",
}

func (s *source) refuseWorkload(arg string) error {
	namespace, err := s.Namespace()
	if err != nil {
		namespace = "NAMESPACE"
	}
	return fmt.Errorf("explain takes a pool, node/NAME or pod/NAME, and %q is a workload.\n"+
		"To see whether it would hold a node or go down: %[2]s blockers -n %[3]s\n"+
		"To see when its pods were moved: %[2]s history -n %[3]s", arg, name, namespace)
}
