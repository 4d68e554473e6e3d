package words

import (
	"strconv"
	"strings"

	"github.com/samber/lo"
)

// maxQuotedRunes bounds users' text in a message. The CRD sets no limit on a schedule's length.
const maxQuotedRunes = 100

// Quote makes users' text short and free of control characters.
func Quote(text string) string {
	if short := lo.Substring(text, 0, maxQuotedRunes); len(text) > maxQuotedRunes && short != text {
		text = short + "..."
	}
	return strconv.Quote(text)
}

var unescapeMarks = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// Plain is Quote without the quotation marks, so those within the text need no backslash.
func Plain(text string) string {
	quoted := Quote(text)
	return unescapeMarks.Replace(quoted[1 : len(quoted)-1])
}
