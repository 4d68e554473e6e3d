// Command policy writes the spec of the chart's MutatingAdmissionPolicy, which does in CEL what
// Layout.Add does in Go.
package main

import (
	"bytes"
	_ "embed"
	"log"
	"os"
	"text/template"

	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
)

//go:generate go run . ../../../../charts/disruption-status/files/admission-policy.yaml

//go:embed spec.yaml.tmpl
var source string

func main() {
	var spec bytes.Buffer
	err := template.Must(template.New("spec").Funcs(template.FuncMap{"cel": literal}).Parse(source)).Execute(&spec, struct {
		CRDName, Version, Field, AgeColumn, MarkPattern string
		Revision                                        int
		CompactMark, CompactDescription                 string
		BeforeAge                                       []string
		Schema, Columns, CompactColumns                 any
	}{
		extension.CRDName, extension.Version, extension.Field, extension.AgeColumn, extension.MarkPattern,
		extension.Revision, extension.CompactMark, extension.Compact.Schema().Description,
		extension.Full.BeforeAge(), extension.Full.Schema(), extension.Full.Columns(), extension.Compact.Columns(),
	})
	if err == nil {
		err = os.WriteFile(os.Args[1], spec.Bytes(), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
