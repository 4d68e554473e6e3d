package view

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/admission"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/plan"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// readProposedPools asks the cluster nothing until the files have proved sound.
func (r *reading) readProposedPools(ctx context.Context) error {
	contents := r.readContents(ctx)
	manifests, err := r.wholeManifests(contents)
	if err != nil {
		return err
	}
	if err := r.connect(); err != nil {
		return err
	}
	if err := r.readPools(ctx, func(all []*snapshot.Pool) ([]*snapshot.Pool, error) { return all, nil }); err != nil {
		return err
	}
	if r.Manifests, err = r.withUsersOf(contents.NodeClasses, manifests); err != nil {
		return err
	}
	r.readLiveNodeClasses(ctx, contents.NodeClasses)
	return nil
}

// wholeManifests returns the selected pools of the files, if each could be applied as it is.
func (r *reading) wholeManifests(contents admission.Contents) ([]*snapshot.Pool, error) {
	if err := r.checkContents(contents); err != nil {
		return nil, err
	}
	// With NodeClasses, a name can also be that of a live pool.
	if len(contents.NodeClasses) == 0 {
		if _, err := r.Selection.choose(contents.Pools, r.Files.Place()); err != nil {
			return nil, err
		}
	}
	manifests := r.Selection.filter(contents.Pools)
	var faults []error
	origins := map[string]string{}
	for _, pool := range manifests {
		err := plan.CheckManifest(pool)
		if first, isRepeated := origins[pool.Name]; isRepeated && err == nil {
			err = fmt.Errorf("%s has it too; plan one version at a time", first)
		}
		if origins[pool.Name] = pool.Origin; err != nil {
			faults = append(faults, fmt.Errorf("%s: NodePool %q: %w", pool.Origin, pool.Name, err))
		}
	}
	return manifests, errors.Join(faults...)
}

// withUsersOf adds the selected live pools that use one of the NodeClasses, and that the files lack.
func (r *reading) withUsersOf(classes []snapshot.NodeClassFile, manifests []*snapshot.Pool) ([]*snapshot.Pool, error) {
	users := lo.Filter(r.sortedPools(), func(pool *snapshot.Pool, _ int) bool {
		ref := pool.Spec.Template.NodeClassRef()
		return lo.SomeBy(classes, func(class snapshot.NodeClassFile) bool { return class.NodeClassRef == ref })
	})
	all := lo.UniqBy(slices.Concat(manifests, users), func(pool *snapshot.Pool) string { return pool.Name })
	if r.Selection.IsAll() {
		return all, nil
	}
	return r.Selection.choose(all, r.Files.Place()+", or among the users of its NodeClasses")
}

// readLiveNodeClasses gives each manifest what the cluster has of it.
func (r *reading) readLiveNodeClasses(ctx context.Context, files []snapshot.NodeClassFile) {
	schemas := map[string]apiextensionsv1.JSONSchemaProps{}
	for _, file := range files {
		class, kind := plan.NodeClass{NodeClassFile: file}, file.Kind+"."+file.Group
		class.Live, class.Gap = r.cache.NodeClasses.Get(file.NodeClassRef)
		r.noteUnreadNodeClass(file.NodeClassRef)
		if class.Live != nil && !lo.HasKey(schemas, kind) {
			if schema, err := cluster.NodeClassSchema(ctx, r.config, file.NodeClassRef); err == nil {
				schemas[kind] = schema
			} else {
				class.Live, class.Gap = nil, snapshot.GapFailing
				r.noteUnread(snapshot.SourceNodeClasses, err)
			}
		}
		class.Schema = schemas[kind]
		r.NodeClasses = append(r.NodeClasses, class)
	}
}
