package input

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/nodepool"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// FromFiles reads the pools of files and directories, in their order. A fault in any fails them all.
func (q Query) FromFiles(paths []string, recursive bool, stdin io.Reader) ([]*Pool, error) {
	var pools []*Pool
	var faults []error
	for _, path := range paths {
		files, err := manifest.Expand(path, recursive)
		faults = append(faults, err)
		for _, file := range files {
			found, err := q.fromFile(file, stdin)
			pools, faults = append(pools, found...), append(faults, err)
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	place := strings.Join(lo.ReplaceAll(paths, manifest.Stdin, "standard input"), ", ")
	if !recursive && slices.ContainsFunc(paths, isDirectory) {
		place += " (-R reads subdirectories too)"
	}
	return q.choose(pools, place)
}

func (q Query) fromFile(path string, stdin io.Reader) ([]*Pool, error) {
	file, err := manifest.Read(path, stdin)
	if err != nil {
		return nil, err
	}
	found, err := nodepool.Read(file)
	if err != nil {
		return nil, err
	}
	return lo.Map(found, func(p *snapshot.Pool, _ int) *Pool {
		pool := &Pool{
			Name: p.Name, Origin: p.Origin, Labels: p.Labels, Annotations: p.Annotations, ExpireAfter: p.Spec.Template.ExpireAfter,
			Policy: budget.NewPolicy(p.Spec, 0, q.BudgetedRepair),
		}
		q.assumeSize(pool)
		return pool
	}), nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
