package karpenter

import "regexp"

// userDataMention matches no name of an object, since those are in lower case and have no spaces.
var userDataMention = regexp.MustCompile(`\b(?:[Uu]serData|[Uu]ser [Dd]ata|custom user-data)\b`)

// WithoutUserData ends a provider's message where it first speaks of the user data, which can hold secrets. A parser's
// error follows there, and can quote the line that it failed on.
func WithoutUserData(message string) string {
	if at := userDataMention.FindStringIndex(message); at != nil && at[1] < len(message) {
		return message[:at[1]] + " [rest withheld]"
	}
	return message
}
