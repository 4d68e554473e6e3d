// Package terminal writes text and data so that nothing in them can act on a terminal.
package terminal

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/samber/lo"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Width is where prose is wrapped.
const Width = 80

// Color adds emphasis to words that already say the same.
type Color string

// The colors, as their SGR parameters.
const (
	Plain  Color = ""
	Bold   Color = "1"
	Red    Color = "31"
	Green  Color = "32"
	Yellow Color = "33"
)

// Span is text of one color.
type Span struct {
	Color Color
	Text  string
}

// Page is the only way by which text reaches the user. It keeps the first error of its writer.
type Page struct {
	out     io.Writer
	colored bool
	err     error
}

// NewPage returns a page that has color only on a terminal, and not even there under NO_COLOR.
func NewPage(out io.Writer) *Page {
	return &Page{out: out, colored: printers.AllowsColorOutput(out)}
}

// Err is the first error in writing.
func (p *Page) Err() error { return p.err }

// Spans writes one line, however long.
func (p *Page) Spans(spans ...Span) {
	var line strings.Builder
	for _, span := range spans {
		if text := words.Escape(span.Text); p.colored && span.Color != Plain {
			line.WriteString("\x1b[" + string(span.Color) + "m" + text + "\x1b[0m")
		} else {
			line.WriteString(text)
		}
	}
	p.write(strings.TrimRight(line.String(), " ") + "\n")
}

// Line writes one line, however long.
func (p *Page) Line(color Color, text string) { p.Spans(Span{color, text}) }

// Blank writes an empty line.
func (p *Page) Blank() { p.Spans() }

// Prose writes wrapped text. The lead begins the first line, and as many spaces begin the others.
func (p *Page) Prose(lead, text string) {
	p.Hanging(lead, strings.Repeat(" ", len(lead)), text)
}

// Advice writes Prose, and under it a command on one line, so that it can be copied. Either can be empty.
func (p *Page) Advice(lead, text, command string) {
	if text != "" {
		p.Prose(lead, text)
	}
	if command != "" {
		p.Line(Plain, strings.Repeat(" ", len(lead))+command)
	}
}

// Hanging is Prose with a lead of its own for the lines after the first.
func (p *Page) Hanging(first, rest, text string) {
	line, isEmpty := first, true
	for _, word := range splitWords(words.Escape(text)) {
		if !isEmpty && utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > Width {
			p.Line(Plain, line)
			line, isEmpty = rest, true
		}
		if !isEmpty {
			line += " "
		}
		line, isEmpty = line+word, false
	}
	p.Line(Plain, line)
}

// splitWords keeps a short quotation whole, so that a schedule can be copied from one line.
func splitWords(text string) []string {
	var parts []string
	for word := range strings.FieldsSeq(text) {
		last := len(parts) - 1
		if last >= 0 && len(parts[last]) < Width/2 && strings.Count(parts[last], `"`)%2 == 1 {
			parts[last] += " " + word
		} else {
			parts = append(parts, word)
		}
	}
	return parts
}

// Table writes rows of equal length in aligned columns.
func (p *Page) Table(lead string, rows [][]string) {
	for _, line := range Align(rows) {
		p.Line(Plain, lead+line)
	}
}

// Align gives a line for each row, with all cells but the last padded to the width of their column.
func Align(rows [][]string) []string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := lo.Map(row, func(cell string, _ int) string { return words.Escape(cell) })
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush()
	return strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
}

func (p *Page) write(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.out, text)
	}
}
