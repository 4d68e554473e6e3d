package plugin

import (
	"encoding/csv"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var errEmptyValue = errors.New("the value is empty; is a variable unset, or did a command print nothing?")

// list fills a flag that can be repeated, with items separated by commas or by line breaks. pflag's
// own would drop every line but the first, and take an empty value for none.
func list(target *[]string) func(string) error {
	return func(text string) error {
		lines, err := splitLines(text)
		if err != nil {
			return err
		}
		for _, line := range lines {
			items, err := csv.NewReader(strings.NewReader(line)).Read()
			if err != nil {
				return err
			}
			if slices.Contains(items, "") {
				return errEmptyValue
			}
			*target = append(*target, items...)
		}
		return nil
	}
}

func splitLines(text string) ([]string, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errEmptyValue
	}
	return strings.FieldsFunc(text, func(c rune) bool { return c == '\n' || c == '\r' }), nil
}

// singleValue is a flag whose second value would silently replace its first.
type singleValue struct {
	pflag.Value
	first *string
}

func (s *singleValue) Set(text string) error {
	if s.first != nil && *s.first != text {
		return errors.New("this flag is given twice, and takes only one value")
	}
	s.first = &text
	return s.Value.Set(text)
}

// refuseRepeats is for the flags that users repeat in the belief that both values count.
func refuseRepeats(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		flag := cmd.Flags().Lookup(name)
		flag.Value = &singleValue{Value: flag.Value}
	}
}
