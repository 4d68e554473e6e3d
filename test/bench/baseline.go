package main

import (
	"fmt"
	"time"

	. "github.com/onsi/gomega"
)

const (
	theBaseline        = "the baseline's"
	theBaselineWithAim = theBaseline + "; the aim is 1/40"
	// With pods, the controller may take one in so many parts of the baseline's memory.
	podsMemoryParts = 27
)

// baseline is what the program of that name took to fill its caches and to run its passes.
type baseline struct {
	pass time.Duration
	peak mebibytes
}

// startBaseline leaves it running.
func (b *bench) startBaseline() (process, baseline) {
	p := b.start(b.Command(program("baseline")))
	var pass time.Duration
	var joined int
	if err := attempt(func() {
		Eventually(func() (int, error) {
			p.mustRun()
			return fmt.Sscanln(p.Log(), &pass, &joined)
		}).Should(Equal(2))
		Expect(joined).To(Equal(b.loaded.nodes))
	}); err != nil {
		p.Kill()
		panic(failure(err.Error()))
	}
	return p, baseline{pass: short(pass), peak: p.peak()}
}

func (b *bench) runBaseline() baseline {
	p, figures := b.startBaseline()
	p.Kill()
	return figures
}
