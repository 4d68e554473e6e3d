package words

import (
	"strconv"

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

// Plain is Quote without the quotation marks.
func Plain(text string) string {
	quoted := Quote(text)
	return quoted[1 : len(quoted)-1]
}
