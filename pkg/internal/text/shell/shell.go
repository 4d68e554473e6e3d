// Package shell writes the commands that users copy into a POSIX shell, so that names in them stay text.
package shell

import (
	"regexp"
	"strings"

	"github.com/samber/lo"
)

var plainWord = regexp.MustCompile(`^[\w./-][\w./@+=,:-]*$`)

// Word quotes a text unless the shell would leave it as it is.
func Word(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Kubectl gives a command with these arguments. Write an object as "kind/name", so that no name can pass for a flag.
func Kubectl(args ...string) string {
	return "kubectl " + strings.Join(lo.Map(args, func(arg string, _ int) string { return Word(arg) }), " ")
}

// Then joins the commands that are not empty, so that each runs only if the one before has succeeded.
func Then(commands ...string) string { return strings.Join(lo.Compact(commands), " && ") }
