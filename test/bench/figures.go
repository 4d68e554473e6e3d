package main

import (
	"fmt"
	"slices"
	"time"
)

type mebibytes float64

func (m mebibytes) String() string {
	if m >= 200 {
		return fmt.Sprintf("%.0f MiB", float64(m))
	}
	return fmt.Sprintf("%.1f MiB", float64(m))
}

// short keeps three digits of a duration.
func short(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d.Abs()/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

func ratio[T time.Duration | mebibytes](a, b T) float64 { return float64(a) / float64(b) }

// judgeShare judges a figure of ours that may be at most one in so many parts of another's.
func judgeShare[T time.Duration | mebibytes](r *report, what string, parts float64, ours T, whose string, theirs T) {
	r.judge(what, fmt.Sprintf("1/%v of %s", parts, whose), ratio(theirs, ours) >= parts,
		"%v, 1/%.1f of %v", ours, ratio(theirs, ours), theirs)
}

func median[T time.Duration | mebibytes](figures []T) T {
	return slices.Sorted(slices.Values(figures))[len(figures)/2]
}

func p95(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)*95+99)/100-1]
}
