package extension

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
)

// Add returns the operations that give the CRD the extension. There are none if it has this revision in full
// and in this layout, or a newer one, or has no room for the field.
func (l Layout) Add(crd *CRD) []patch.Op {
	site, _ := locate(crd)
	revision := RevisionOf(site.status.Properties[Field].Description)
	if presence := Inspect(crd); presence == Foreign || presence == Unsuitable || revision > Revision {
		return nil
	}
	var ops []patch.Op
	columns := site.columns
	if revision < Revision || l.Differs(crd) {
		// Columns of ours that are there without this schema belong to another revision or layout.
		ops, columns = site.removeColumns()
		ops = append(ops, patch.Add(site.fieldPath, l.Schema()))
	}
	return append(ops, site.addColumns(l, columns)...)
}

// addColumns leaves out each column whose name is taken, by us or by anyone else.
func (s site) addColumns(layout Layout, columns []Column) []patch.Op {
	missing := lo.Reject(layout.Columns(), func(ours Column, _ int) bool {
		return slices.ContainsFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, ours.Name) })
	})
	if len(columns) == 0 {
		return []patch.Op{patch.Add(s.columnsPath, missing)}
	}
	ageAt := slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, AgeColumn) })
	if ageAt < 0 {
		ageAt = len(columns)
	}
	return lo.Map(missing, func(column Column, i int) patch.Op {
		if !slices.Contains(layout.BeforeAge(), column.Name) {
			return patch.Add(s.columnsPath+"/-", column)
		}
		return patch.Add(fmt.Sprintf("%s/%d", s.columnsPath, ageAt+i), column)
	})
}

// Remove returns the operations that take every revision of the extension out of the CRD, and nothing else.
func Remove(crd *CRD) []patch.Op {
	site, _ := locate(crd)
	ops, _ := site.removeColumns()
	if Inspect(crd) == Ours {
		ops = append(ops, patch.Remove(site.fieldPath))
	}
	return ops
}

func (s site) removeColumns() (ops []patch.Op, left []Column) {
	for _, column := range s.columns {
		if RevisionOf(column.Description) == 0 {
			left = append(left, column)
		} else {
			ops = append(ops, patch.Remove(fmt.Sprintf("%s/%d", s.columnsPath, len(left))))
		}
	}
	if len(ops) > 0 && len(left) == 0 {
		return []patch.Op{patch.Remove(s.columnsPath)}, nil
	}
	return ops, left
}

// Release returns the operations that give up our managedFields entries. A patch makes us the owner of all
// of spec.versions, and the next server-side apply of the CRD would fail with a conflict.
func Release(crd *CRD) []patch.Op {
	var ops []patch.Op
	for i, entry := range slices.Backward(crd.ManagedFields) {
		if entry.Manager == v1.Reporter {
			ops = append(ops, patch.Remove(fmt.Sprintf("/metadata/managedFields/%d", i)))
		}
	}
	return ops
}
