// Package spelling finds what a user probably meant.
package spelling

import (
	"fmt"
	"strings"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Closest returns the known word nearest to the given one, or nothing if all are far from it.
func Closest[S ~string](word string, known []S) (closest S) {
	word = strings.ToLower(word)
	least := 1 + min(3, (len(word)+1)/3)
	for _, candidate := range known {
		// The difference in length is a floor on the distance, and spares long words the search.
		if max(len(word)-len(candidate), len(candidate)-len(word)) >= least {
			continue
		}
		if d := distance(word, strings.ToLower(string(candidate))); d < least {
			closest, least = candidate, d
		}
	}
	return closest
}

// Advise says what to write in place of a word that is not among the known ones.
func Advise[S ~string](word string, known []S) string {
	if closest := Closest(word, known); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	return "use one of " + words.Commas(known)
}

// distance is Levenshtein's.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
