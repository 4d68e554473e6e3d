// Package extension is what the product adds to Karpenter's NodePool CRD, and the patches that add and
// remove it. It is pure: it imports the API types and no client.
package extension

import (
	_ "embed"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/samber/lo"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:generate go tool -modfile=../../../test/tools/controller-gen/go.mod controller-gen crd paths=./source output:crd:dir=.

const (
	// CRDName names the CRD that gets the extension.
	CRDName = "nodepools.karpenter.sh"
	// Version is the version of that CRD that gets it.
	Version = "v1"
	// Field is the property of status that holds it.
	Field = "disruption"
	// Revision must rise with every change to the schema or the columns. They may only grow, since an
	// older release keeps writing to a newer revision.
	Revision = 4
	// AgeColumn is the column before which those of Layout.BeforeAge go. The others go last.
	AgeColumn = "Age"
	// LastColumn ends the table, and shows without -o wide in every layout.
	LastColumn = "Rollout"
	// MarkPattern finds the mark in a description, and the revision in the mark.
	//
	// The mark is in the descriptions because it must come and go with what it marks. An annotation
	// would outlive an upgrade of the CRD, and then claim a field of Karpenter's own as ours.
	MarkPattern = `Added by disruption-status \(revision ([0-9]{1,9})\)`
)

//go:embed extension.invalid_nodepools.yaml
var generated []byte

var (
	mark    = regexp.MustCompile(MarkPattern)
	carrier = sync.OnceValue(func() apiextensionsv1.CustomResourceDefinitionVersion {
		var crd apiextensionsv1.CustomResourceDefinition
		lo.Must0(yaml.Unmarshal(generated, &crd))
		unwrap(crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
		return crd.Spec.Versions[0]
	})
)

// unwrap joins the lines of the Go comments, which `kubectl explain` would keep beside its own breaks.
func unwrap(schema *apiextensionsv1.JSONSchemaProps) {
	schema.Description = strings.ReplaceAll(schema.Description, "\n", " ")
	for name, property := range schema.Properties {
		unwrap(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil {
		unwrap(schema.Items.Schema)
	}
}

// Schema returns the schema of status.disruption, marked.
func (l Layout) Schema() apiextensionsv1.JSONSchemaProps {
	schema := carrier().Schema.OpenAPIV3Schema.Properties["status"].Properties[Field]
	schema.Description = marked(schema.Description)
	if l == Compact {
		schema.Description += CompactMark
	}
	return schema
}

// Columns returns the printer columns, marked.
func (l Layout) Columns() []Column {
	return lo.Map(carrier().AdditionalPrinterColumns, func(column Column, _ int) Column {
		column.Description = marked(column.Description)
		if l == Compact && column.Name != LastColumn {
			column.Priority = 1
		}
		return column
	})
}

// Column is a printer column of a CRD.
type Column = apiextensionsv1.CustomResourceColumnDefinition

func marked(description string) string {
	return fmt.Sprintf("%s Added by disruption-status (revision %d).", description, Revision)
}

// RevisionOf returns the revision in a description's mark, or 0 if the description is not ours.
func RevisionOf(description string) int {
	match := mark.FindStringSubmatch(description)
	if match == nil {
		return 0
	}
	revision, _ := strconv.Atoi(match[1])
	return revision
}
