package main

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// report prints each result as it comes, and at the end the table of docs/performance.md.
type report struct {
	out      io.Writer
	isJudged bool
	started  time.Time

	mu          sync.Mutex
	measurement string
	rows        []string
	// faults are the targets that were missed and the measurements that failed.
	faults []string
}

func newReport(out io.Writer, isJudged bool) *report {
	return &report{out: out, isJudged: isJudged, started: time.Now()}
}

func (r *report) print(label, text string) {
	elapsed := int(time.Since(r.started).Seconds())
	_, _ = fmt.Fprintf(r.out, "%2d:%02d %-6s %s\n", elapsed/60, elapsed%60, label, text)
}

func (r *report) progress(format string, args ...any) { r.print("", fmt.Sprintf(format, args...)) }

func (r *report) begin(measurement string) {
	r.measurement = measurement
	r.progress("== %s", measurement)
}

// judge gives a figure that has a target.
func (r *report) judge(what, target string, isMet bool, format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	figure := fmt.Sprintf(format, args...)
	line := fmt.Sprintf("%s: %s (target: %s)", what, figure, target)
	switch {
	case !r.isJudged:
		r.print("trial", line)
	case isMet:
		r.print("met", line)
	default:
		r.print("MISSED", line)
		r.faults = append(r.faults, fmt.Sprintf("MISSED %s, %s", r.measurement, line))
		figure = "**missed:** " + figure
	}
	r.addRow(what, target, figure)
}

// note gives a figure that has none.
func (r *report) note(what, format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	figure := fmt.Sprintf(format, args...)
	r.print("", what+": "+figure)
	r.addRow(what, "none", figure)
}

func (r *report) addRow(what, target, figure string) {
	r.rows = append(r.rows, fmt.Sprintf("| `%s` | %s | %s | %s |", r.measurement, what, target, figure))
}

// fail says that the present measurement could not be made.
func (r *report) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.print("FAILED", err.Error())
	r.faults = append(r.faults, "FAILED "+r.measurement)
}

// conclude prints the table, and returns an error if a target was missed or a measurement failed.
func (r *report) conclude() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.rows) > 0 {
		const header = "| measurement | what | target | measured |\n| --- | --- | --- | --- |"
		_, _ = fmt.Fprintf(r.out, "\n%s\n%s\n\n", header, strings.Join(r.rows, "\n"))
	}
	if !r.isJudged {
		r.progress("This was a trial below full size, so no target was judged.")
	}
	if len(r.faults) > 0 {
		return fmt.Errorf("not every target is met:\n%s", strings.Join(r.faults, "\n"))
	}
	return nil
}
