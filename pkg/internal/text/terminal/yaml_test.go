package terminal

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
)

var awkwardTexts = []string{
	"", "a", "a2", "a10", "B", "_", "yes", "null", "12", "1e3", "12:30", "2026-03-02T09:00:00Z", "- a", "? a", "a: 0",
	"#", " a ", "<a&b>", "it's", `"`, "a\nb\n", "\x1b[0m", "\u202e", "\u2028", "é", "🙂", strings.Repeat("a word ", 30),
}

func randomValue(dice *rand.Rand, depth int) any {
	text := func() string { return awkwardTexts[dice.IntN(len(awkwardTexts))] }
	switch kind := dice.IntN(5); {
	case depth > 0 && kind < 2:
		return lo.Times(dice.IntN(5), func(int) any { return randomValue(dice, depth-1) })
	case depth > 0 && kind < 4:
		fields := map[string]any{}
		for range dice.IntN(5) {
			fields[text()] = randomValue(dice, depth-1)
		}
		return fields
	default:
		return []any{text(), text(), text(), nil, true, 1 << 40, 0.5}[dice.IntN(7)]
	}
}

func TestYAMLInPiecesIsThatOfTheWhole(t *testing.T) {
	g, dice := NewWithT(t), rand.New(rand.NewPCG(1, 0))
	for range 200 {
		value := randomValue(dice, 4)
		whole := string(lo.Must(toYAML(value)))
		for _, size := range []int{0, 40, 400} {
			var out strings.Builder
			w := &yamlWriter{page: NewPage(&out), pieceBytes: size}
			g.Expect(w.value(lo.Must(json.Marshal(value)))).To(Succeed())
			g.Expect(out.String()).To(Equal(whole), "in pieces of %d bytes", size)
		}
	}
}
