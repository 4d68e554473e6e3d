package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"unicode/utf8"
)

var (
	kindLine     = regexp.MustCompile(`(?m)^kind: *["']?(\w{1,63})`)
	nameLine     = regexp.MustCompile(`(?m)^metadata:.*\n(?:[ {#].*\n)*? {1,4}name: *["']?([^"'\r\n#]{0,252}[^"'\s#])`)
	templateLine = regexp.MustCompile(`(?m)^[^#\n]*?(\{\{|\{%|%\{)`)
	// YAML takes a variable for text, except on a line of its own or in flow style.
	variableLine = regexp.MustCompile(`(?m)^(?:[ \t]*|[^#\n]*[^$][{\[](?:[^#\n]*[^"'\n])?)(\$\{)`)
	// quotedText is where the parser repeats the document, which in a NodeClass can be a secret.
	quotedText    = regexp.MustCompile(` '.{2,}'`)
	parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
)

// hints give the usual causes of syntax errors.
var hints = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile(`(?m)^[ -]*schedule: +(@|\*[ /])`), `a schedule that begins with "*" or "@" must be in quotes`},
	{regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`), "indented with a tab, which YAML forbids; use spaces"},
	{regexp.MustCompile(`(?m)^\s*//`), `neither YAML nor JSON has "//" comments`},
	{regexp.MustCompile(fmt.Sprintf(`\[{%d}`, MaxDepth+1)), tooDeep},
}

// syntaxError is the parser's complaint, at its line of the file.
func (p Part) syntaxError(err error) *Error {
	match := parserMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	line, cause := p.linesBefore+max(1, line), "neither YAML nor JSON: "+match[2]
	if bytes.Contains(p.Text, []byte("NodeClass")) {
		cause = quotedText.ReplaceAllString(cause, "")
	}
	if !p.isText() {
		cause += "; save the file as UTF-8 text"
	}
	return &Error{Line: line, Cause: cause}
}

func (p Part) isText() bool { return utf8.Valid(p.Text) && bytes.IndexByte(p.Text, 0) < 0 }

// parserError prefers a cause that the text shows, since the parser often complains of a later effect.
func (p Part) parserError(err error) *Error {
	if !p.isText() {
		return p.syntaxError(err)
	}
	for _, pattern := range []*regexp.Regexp{templateLine, variableLine} {
		if at := pattern.FindSubmatchIndex(p.Text); at != nil {
			return &Error{Line: p.LineAt(at[2]), Cause: Unrendered, Placeholder: Syntax(p.Text[at[2]:at[3]])}
		}
	}
	for _, hint := range hints {
		if at := hint.pattern.FindIndex(p.Text); at != nil {
			return &Error{Line: p.LineAt(at[0]), Cause: hint.cause}
		}
	}
	return p.syntaxError(err)
}

// LineAt gives the line of the file at an offset in the part.
func (p Part) LineAt(offset int) int {
	return p.linesBefore + 1 + bytes.Count(p.Text[:offset], []byte("\n"))
}

// objectName names the object in a document that did not parse, if its text tells.
func (p Part) objectName() string {
	if kind, name := kindLine.FindSubmatch(p.Text), nameLine.FindSubmatch(p.Text); kind != nil && name != nil {
		return fmt.Sprintf("%s %q", kind[1], name[1])
	}
	return ""
}
