package manifest

import (
	"bytes"
	"regexp"
	"slices"
)

// heredocStart passes over a line that is a comment.
var heredocStart = regexp.MustCompile(`^(?:[^#/]|/[^/*#])*<<(-?)([\pL_][\pL\d_-]*)\s*$`)

// SplitHeredocs splits a file of HCL into its heredocs, as YAML documents, and all else. Both keep the file's line numbers.
func (f File) SplitHeredocs() (heredocs, rest File) {
	heredocs, rest = f, f
	heredocs.Text, rest.Text = nil, nil
	lines, isInComment := slices.Collect(bytes.Lines(f.Text)), false
	for len(lines) > 0 {
		line := lines[0]
		lines, rest.Text = lines[1:], append(rest.Text, line...)
		isInComment = (isInComment || bytes.HasPrefix(bytes.TrimSpace(line), []byte("/*"))) && !bytes.Contains(line, []byte("*/"))
		if isInComment || !bytes.Contains(line, []byte("<<")) || !heredocStart.Match(line) {
			heredocs.Text = append(heredocs.Text, '\n')
			continue
		}
		start := heredocStart.FindSubmatch(line)
		length := slices.IndexFunc(lines, func(line []byte) bool { return bytes.Equal(bytes.TrimSpace(line), start[2]) })
		if length < 0 {
			rest.Text = append(rest.Text, slices.Concat(lines...)...)
			break
		}
		body := lines[:length]
		if isIndented := len(start[1]) > 0; isIndented {
			unindent(body)
		}
		heredocs.Text = append(append(heredocs.Text, "---\n"...), slices.Concat(body...)...)
		lines, rest.Text = lines[length:], append(rest.Text, bytes.Repeat([]byte("\n"), length)...)
	}
	return heredocs, rest
}

// unindent takes off the indentation that all lines share, but for blank ones.
func unindent(lines [][]byte) {
	shared := MaxBytes
	for _, line := range lines {
		if len(bytes.TrimSpace(line)) > 0 {
			shared = min(shared, len(line)-len(bytes.TrimLeft(line, " \t")))
		}
	}
	for i, line := range lines {
		if len(bytes.TrimSpace(line)) > 0 {
			lines[i] = line[shared:]
		} else {
			lines[i] = []byte("\n")
		}
	}
}
