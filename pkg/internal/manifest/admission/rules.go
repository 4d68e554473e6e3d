package admission

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/spelling"
)

// rule returns advice if the CRD would refuse the value, or else nothing.
type rule func(value string) (advice string)

// The CRD's rules. The plugin's end-to-end suite holds them against the real one.
var (
	nodesRule    = matching(`^((100|[0-9]{1,2})%|[0-9]+)$`, `use a count such as "5", or a whole percentage up to "100%"`)
	durationRule = matching(`^((([0-9]+(h|m))|([0-9]+h[0-9]+m))(0s)?)$`, `use whole hours and minutes, such as "8h", "30m" or "1h30m"`)
	scheduleRule = matching(`^(@(annually|yearly|monthly|weekly|daily|midnight|hourly))|((.+)\s(.+)\s(.+)\s(.+)\s(.+))$`,
		`use five cron fields, such as "0 9 * * mon-fri", or @hourly, @daily, @weekly, @monthly or @yearly`)
	consolidateAfterRule = inHours(matching(`^(([0-9]+(s|m|h))+|Never)$`, `use a time such as "0s", "5m" or "1h", or "Never"`))
	expireAfterRule      = inHours(matching(`^(([0-9]+(s|m|h))+|Never)$`, `use a time such as "720h", or "Never"`))
	gracePeriodRule      = inHours(matching(`^([0-9]+(s|m|h))+$`, `use a time such as "30m" or "48h", or leave the field out for no limit`))
	policyRule           = oneOf("WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced")
	reasonRule           = oneOf("Drifted", "Empty", "Underutilized", "Unhealthy")
)

func matching(pattern, advice string) rule {
	compiled := regexp.MustCompile(pattern)
	return func(value string) string {
		if compiled.MatchString(value) {
			return ""
		}
		if lower := strings.ToLower(strings.TrimSpace(value)); len(lower) < 100 {
			for _, mended := range []string{lower, strings.ReplaceAll(lower, " ", ""), spelling.Closest(lower, []string{karpv1.Never})} {
				if compiled.MatchString(mended) {
					return fmt.Sprintf("did you mean %q?", mended)
				}
			}
		}
		return advice
	}
}

// inHours converts a number of days, which no duration of Karpenter's can be.
func inHours(check rule) rule {
	return func(value string) string {
		number, isDays := strings.CutSuffix(strings.ToLower(value), "d")
		if days, err := strconv.ParseUint(number, 10, 16); isDays && err == nil {
			return fmt.Sprintf(`days are not a unit; write "%dh"`, days*24)
		}
		return check(value)
	}
}

func oneOf(known ...string) rule {
	return func(value string) string {
		if slices.Contains(known, value) {
			return ""
		}
		return spelling.Advise(value, known)
	}
}

// CheckNodes says why a value of the command line cannot be a budget's nodes, if it cannot.
func CheckNodes(value string) error {
	if advice := nodesRule(value); advice != "" {
		return fmt.Errorf("%s is not a budget; %s", quote(value), advice)
	}
	if _, err := strconv.ParseInt(strings.TrimSuffix(value, "%"), 10, 32); err != nil {
		return fmt.Errorf("%s is more than Karpenter can count; for no limit, use 100%%", quote(value))
	}
	return nil
}
