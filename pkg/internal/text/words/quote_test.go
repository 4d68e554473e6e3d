package words_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

func TestPlainEscapesOnlyWhatCannotBeSeen(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]string{
		`[{"effect":"NoSchedule"}]`: `[{"effect":"NoSchedule"}]`,
		`a\"b\`:                     `a\"b\`,
		"a\nb\x1b[31m":              `a\nb\x1b[31m`,
	} {
		g.Expect(words.Plain(text)).To(Equal(want))
		g.Expect(words.Plain(words.Plain(text))).To(Equal(want), "a text may pass through twice")
	}
}

func TestCutCountsRunes(t *testing.T) {
	g := NewWithT(t)
	g.Expect(words.Cut("größe", 5, "...")).To(Equal("größe"))
	g.Expect(words.Cut("größe", 3, "...")).To(Equal("grö..."))
}
