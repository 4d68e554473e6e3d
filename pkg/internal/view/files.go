package view

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/admission"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// readFiles keeps the pools in the order of the files.
func (r *reading) readFiles(ctx context.Context) error {
	contents := r.readContents(ctx)
	r.At, _ = r.Times()
	if r.needs.Scope == ReadablePools {
		r.Errors, r.Skipped = contents.Errors, contents.Skipped
		switch {
		case len(contents.Pools) == 0 && len(r.Errors) > 0:
			return nil
		case len(contents.Pools) == 0 && len(r.Skipped) > 0:
			return errors.New("no NodePool was checked")
		}
	} else {
		if err := r.checkContents(contents); err != nil {
			return err
		}
		contents.Pools = r.withoutPatches(contents.Pools)
	}
	pools, err := r.Selection.choose(contents.Pools, r.Files.Place())
	r.Pools = lo.Map(pools, func(pool *snapshot.Pool, _ int) sizing.Sized { return r.Sizing.Assume(pool) })
	return err
}

func (r *reading) readContents(ctx context.Context) admission.Contents {
	contents := r.Files.Read(ctx)
	for _, file := range contents.Dumps {
		r.Warn(file + " has Nodes in it, but -f reads no node or pod. To answer for the cluster that it is from, " +
			"give it to status, explain, blockers, history or estimate with --snapshot.")
	}
	return contents
}

// checkContents lets an error in any file fail them all, and warns of what is left out.
func (r *reading) checkContents(contents admission.Contents) error {
	if contents.Incomplete || len(contents.Pools)+len(contents.Proposed) == 0 {
		contents.Errors = append(contents.Errors, contents.Skipped...)
	}
	if err := JoinProblems(contents.Errors); err != nil {
		return err
	}
	for _, skip := range contents.Skipped {
		r.Warn(skip.Error())
	}
	for _, pool := range contents.Pools {
		if pool.Ignores(snapshot.CodeUnknownField) {
			continue
		}
		for _, field := range pool.File.UnknownFields {
			r.Warn(fmt.Sprintf("%s: %q is not a field of Karpenter v1.15, and its effect is unknown%s",
				field.Origin(), field.Path, field.Consequence()))
		}
	}
	return nil
}

// withoutPatches leaves out each patch whose pool is there too, since it would show as a second pool of that name.
func (r *reading) withoutPatches(pools []*snapshot.Pool) []*snapshot.Pool {
	isWhole := map[string]bool{}
	for _, pool := range pools {
		isWhole[pool.Name] = isWhole[pool.Name] || !pool.File.Fragment
	}
	patches, kept := lo.FilterReject(pools, func(pool *snapshot.Pool, _ int) bool {
		return pool.File.Fragment && isWhole[pool.Name]
	})
	for _, patch := range patches {
		r.Warn(fmt.Sprintf("%s: this patch of NodePool %q is left out; -k applies patches", patch.Origin, patch.Name))
	}
	return kept
}

// JoinProblems is nil if there are none.
func JoinProblems(problems []snapshot.Problem) error {
	return errors.Join(lo.Map(problems, func(problem snapshot.Problem, _ int) error { return problem })...)
}

// isPath recognizes an argument that lacks its -f. A directory can well have the name of a pool.
func isPath(arg string) bool {
	_, err := os.Stat(arg)
	return err == nil && strings.ContainsAny(arg, `./\`)
}
