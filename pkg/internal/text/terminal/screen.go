package terminal

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

const (
	// defaultHeight and Width are for a terminal that does not tell its size.
	defaultHeight = 24
	eraseBelow    = "\r\x1b[J"
)

var colorCode = regexp.MustCompile("\x1b\\[[0-9]*m")

// Screen draws over what it drew before. It changes no mode of the terminal, so nothing is left to restore.
type Screen struct {
	page *Page
	fd   int
	// lines are those on show.
	lines []string
}

// NewScreen returns nil unless the page goes to a terminal that can move its cursor.
func NewScreen(page *Page) *Screen {
	file, isFile := page.out.(*os.File)
	// On Windows, kubectl too trusts only Windows Terminal with escapes.
	isDumb := os.Getenv("TERM") == "dumb" || runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == ""
	if !isFile || isDumb || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	return &Screen{page: page, fd: int(file.Fd())}
}

// Draw writes nothing if nothing has changed.
func (s *Screen) Draw(paint func(*Page)) {
	var text strings.Builder
	paint(&Page{out: &text, colored: s.page.colored})
	width, height, err := term.GetSize(s.fd)
	if err != nil || width <= 0 || height <= 0 {
		width, height = Width, defaultHeight
	}
	// The cursor rests on a row of its own, and cannot go back to one that has scrolled off.
	lines := fit(slices.Collect(strings.Lines(text.String())), width, max(1, height-1))
	if slices.Equal(lines, s.lines) {
		return
	}
	var up string
	if len(s.lines) > 0 {
		up = fmt.Sprintf("\x1b[%dA", rows(width, s.lines...))
	}
	s.page.write(up + eraseBelow + strings.Join(lines, ""))
	s.lines = lines
}

// Close leaves the last drawing, and erases the ^C below it.
func (s *Screen) Close() { s.page.write(eraseBelow) }

func fit(lines []string, width, height int) []string {
	if rows(width, lines...) <= height {
		return lines
	}
	kept := 0
	for used := rows(width, lines[0]); used < height; used += rows(width, lines[kept]) {
		kept++
	}
	return append(lines[:kept], fmt.Sprintf("... and %d more lines\n", len(lines)-kept))
}

// rows counts those that the terminal wraps the lines into.
func rows(width int, lines ...string) (count int) {
	for _, line := range lines {
		length := utf8.RuneCountInString(colorCode.ReplaceAllString(strings.TrimSuffix(line, "\n"), ""))
		count += max(1, (length+width-1)/width)
	}
	return count
}
