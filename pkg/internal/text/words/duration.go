package words

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var daysPattern = regexp.MustCompile(`[0-9.]+d`)

// ParseDuration reads a duration that a user has given us. It takes Go's units, and days of 24 hours, as in "1d12h".
// It is not for Karpenter's own fields, which have no days.
func ParseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(daysPattern.ReplaceAllStringFunc(text, daysToHours))
	if err != nil {
		return 0, fmt.Errorf("%s is not a duration such as 45m, 1h30m or 4d", Quote(text))
	}
	return d, nil
}

func daysToHours(text string) string {
	days, err := strconv.ParseFloat(strings.TrimSuffix(text, "d"), 64)
	if err != nil {
		return text
	}
	return strconv.FormatFloat(24*days, 'f', -1, 64) + "h"
}
