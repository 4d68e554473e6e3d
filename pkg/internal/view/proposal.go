package view

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/admission"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/served"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/plan"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// maxProblems bounds the time as well as the list, since faults are slow to find.
const maxProblems = 100

// readProposedPools asks the cluster nothing until the files have been read whole.
func (r *reading) readProposedPools(ctx context.Context) error {
	r.Files.Proposes = true
	proposed, err := r.selectProposed(r.readContents(ctx))
	if err != nil {
		return err
	}
	if err := r.connect(); err != nil {
		return err
	}
	if err := r.readPools(ctx, func(all []*snapshot.Pool) ([]*snapshot.Pool, error) { return all, nil }); err != nil {
		return err
	}
	var problems []snapshot.Problem
	for _, ofKind := range lo.PartitionBy(proposed, func(p *admission.Proposed) schema.GroupVersionKind { return p.Kind }) {
		problems = append(problems, r.admit(ctx, ofKind)...)
	}
	if len(problems) > 0 {
		return JoinProblems(problems)
	}
	return r.addUsersOfNodeClasses()
}

// selectProposed returns the NodeClasses and the selected pools of the files, if each is whole and is there once.
func (r *reading) selectProposed(contents admission.Contents) ([]*admission.Proposed, error) {
	if err := r.checkContents(contents); err != nil {
		return nil, err
	}
	pools := lo.FilterMap(contents.Proposed, func(p *admission.Proposed, _ int) (*snapshot.Pool, bool) { return p.Pool, p.Pool != nil })
	// With NodeClasses, a name can also be that of a live pool.
	if len(pools) == len(contents.Proposed) {
		if _, err := r.Selection.choose(pools, r.Files.Place()); err != nil {
			return nil, err
		}
	}
	chosen := lo.Keyify(r.Selection.filter(pools))
	selected := lo.Filter(contents.Proposed, func(p *admission.Proposed, _ int) bool { return p.Pool == nil || lo.HasKey(chosen, p.Pool) })
	var faults []error
	origins := map[string]string{}
	for _, p := range selected {
		key := p.Kind.GroupKind().String() + "/" + p.Name
		if p.Pool != nil && p.Pool.File.Fragment {
			faults = append(faults, p.Problem("plan needs the whole NodePool, with nodeClassRef and requirements "+
				"in spec.template.spec; for a patch, use -k"))
		} else if first, isRepeated := origins[key]; isRepeated {
			faults = append(faults, p.Problem(first+" has it too; plan one version at a time"))
		}
		origins[key] = p.Origin()
	}
	return selected, errors.Join(faults...)
}

// admit holds manifests of one kind against the cluster's schema and objects, and adds those that pass to the result.
func (r *reading) admit(ctx context.Context, proposed []*admission.Proposed) (problems []snapshot.Problem) {
	kind := proposed[0].Kind
	live, err := cluster.ReadServedKind(ctx, r.config, kind)
	var by *served.Schema
	if err == nil {
		by, err = served.NewSchema(live.OpenAPI, kind)
	} else if apierrors.IsForbidden(err) {
		err = fmt.Errorf("it may not be read, so plan cannot tell what would change (%w)", err)
	}
	if err != nil {
		return []snapshot.Problem{proposed[0].Problem(err.Error())}
	}
	for _, p := range proposed {
		if len(problems) >= maxProblems {
			return append(problems, p.Problem("it and the rest of its kind were not checked, after so many errors"))
		}
		outcome, refusals := p.Admit(by, live.Objects[p.Name])
		edit := plan.Edit{Before: outcome.Before, After: outcome.After, Unsure: outcome.Unsure}
		switch {
		case len(refusals) > 0:
			problems = append(problems, refusals...)
		case p.Pool != nil:
			r.Manifests = append(r.Manifests, plan.Manifest{Pool: p.Pool, Edit: edit})
		default:
			ref := snapshot.NodeClassRef{Group: kind.Group, Kind: kind.Kind, Name: p.Name}
			class, gap := r.cache.NodeClasses.Get(ref)
			if gap != "" && gap != snapshot.GapNotFound {
				problems = append(problems, p.Problem("it "+string(gap)))
			}
			r.NodeClasses = append(r.NodeClasses, plan.NodeClass{NodeClassRef: ref, Location: p.Location, Edit: edit, Live: class})
		}
	}
	return problems
}

// addUsersOfNodeClasses adds the selected live pools that use one of the NodeClasses, and that the files lack.
func (r *reading) addUsersOfNodeClasses() (err error) {
	inFiles := lo.KeyBy(r.Manifests, func(m plan.Manifest) string { return m.Name })
	users := lo.Filter(r.sortedPools(), func(pool *snapshot.Pool, _ int) bool {
		ref := pool.Spec.Template.NodeClassRef()
		return !lo.HasKey(inFiles, pool.Name) && lo.SomeBy(r.NodeClasses, func(c plan.NodeClass) bool { return c.NodeClassRef == ref })
	})
	pools := slices.Concat(lo.Map(r.Manifests, func(m plan.Manifest, _ int) *snapshot.Pool { return m.Pool }), users)
	if !r.Selection.IsAll() {
		pools, err = r.Selection.choose(pools, r.Files.Place()+", or among the users of its NodeClasses")
	}
	r.Manifests = lo.Map(pools, func(pool *snapshot.Pool, _ int) plan.Manifest {
		return plan.Manifest{Pool: pool, Edit: inFiles[pool.Name].Edit}
	})
	return err
}
