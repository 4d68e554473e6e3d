package words

import (
	"strconv"
	"strings"
	"unicode"
)

// maxUserRunes bounds users' text in a message or in the status. The CRD sets no limit on a schedule's length.
const maxUserRunes = 100

// Cut keeps so many runes of a text, and adds the mark if there were more.
func Cut(text string, maxRunes int, mark string) string {
	for offset := range text {
		if maxRunes == 0 {
			return text[:offset] + mark
		}
		maxRunes--
	}
	return text
}

// Shorten bounds users' text.
func Shorten(text string) string { return Cut(text, maxUserRunes, "...") }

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

// Plain makes users' text short and free of control characters.
func Plain(text string) string { return Escape(Shorten(text)) }

// Quote is Plain in quotation marks.
func Quote(text string) string { return strconv.Quote(Shorten(text)) }
