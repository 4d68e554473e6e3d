package faults_test

import (
	. "github.com/onsi/ginkgo/v2"
)

// stagedSpec is a spec in two halves, so that several can share what happens between them: a long wait, or an outage.
type stagedSpec struct {
	text  string
	begin func() (end func())
}

// stage begins the specs together, and ends them after the nodes that meanwhile declares.
func stage(specs []stagedSpec, meanwhile func()) {
	ends := make([]func(), len(specs))
	BeforeAll(func() {
		for i, spec := range specs {
			if chosen[spec.text] {
				ends[i] = spec.begin()
			}
		}
	})
	meanwhile()
	for i, spec := range specs {
		It(spec.text, func() { ends[i]() })
	}
}
