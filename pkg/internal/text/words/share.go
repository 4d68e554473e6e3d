package words

import (
	"errors"
	"strconv"
	"strings"
)

// Share is a count, or a percentage of some whole.
type Share struct {
	Number    int32
	IsPercent bool
}

// ParseShare takes "2" or "10%".
func ParseShare(text string) (Share, error) {
	digits, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	number, err := strconv.ParseInt(digits, 10, 32)
	if err != nil || number < 0 || isPercent && number > 100 {
		return Share{}, errors.New("must be a whole number such as 2, or a percentage from 0% to 100%")
	}
	return Share{int32(number), isPercent}, nil
}

// Of rounds a percentage down.
func (s Share) Of(whole int32) int32 {
	if s.IsPercent {
		return int32(int64(whole) * int64(s.Number) / 100)
	}
	return s.Number
}
