package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf16"
)

// JSON writes a report for scripts.
func (p *Page) JSON(report any) {
	p.writeData(toJSON(report))
}

// PartOfJSON writes the next piece of a text that is too long to hold, and returns the page's error.
func (p *Page) PartOfJSON(text []byte) error {
	if slices.ContainsFunc(text, func(b byte) bool { return b > '~' }) {
		text = escapeQuoted(string(text))
	}
	p.write(string(text))
	return p.err
}

func (p *Page) writeData(text []byte, err error) {
	if err != nil {
		p.err = err
	}
	p.write(string(text))
}

func toJSON(report any) ([]byte, error) {
	var raw bytes.Buffer
	encoder := json.NewEncoder(&raw)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(report)
	return escapeQuoted(raw.String()), err
}

// escapeQuoted spells out what encoders let through inside double quotes, such as DEL or U+202E.
func escapeQuoted(encoded string) (text []byte) {
	for _, r := range encoded {
		// No control character needs a surrogate pair, which the YAML parser would refuse.
		if r == '\n' || unicode.IsPrint(r) || utf16.RuneLen(r) > 1 {
			text = append(text, string(r)...)
		} else {
			text = fmt.Appendf(text, `\u%04x`, r)
		}
	}
	return text
}
