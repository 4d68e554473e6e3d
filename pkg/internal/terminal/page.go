// Package terminal writes text and data so that nothing in them can act on a terminal. It imports
// nothing of this module.
package terminal

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/cli-runtime/pkg/printers"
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
		if text := Escape(span.Text); p.colored && span.Color != Plain {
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

// Hanging is Prose with a lead of its own for the lines after the first.
func (p *Page) Hanging(first, rest, text string) {
	line, isEmpty := first, true
	for _, word := range splitWords(Escape(text)) {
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
	var words []string
	for word := range strings.FieldsSeq(text) {
		if last := len(words) - 1; last >= 0 && len(words[last]) < Width/2 && strings.Count(words[last], `"`)%2 == 1 {
			words[last] += " " + word
		} else {
			words = append(words, word)
		}
	}
	return words
}

// Table writes rows of equal length in aligned columns.
func (p *Page) Table(lead string, rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(Escape(cell)))
		}
	}
	for _, row := range rows {
		line := lead
		for i, cell := range row {
			line += fmt.Sprintf("%-*s  ", widths[i], Escape(cell))
		}
		p.Line(Plain, line)
	}
}

func (p *Page) write(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.out, text)
	}
}

// Escape spells out whatever is not a visible character or a space, line ends included.
func Escape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return escaped.String()
}
