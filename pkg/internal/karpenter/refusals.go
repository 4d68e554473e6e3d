package karpenter

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// azureRefusals are the wordings of Azure's provider, as of v1.14.2, with the provider's word for each and the time for
// which it then hides the offering. The first that a message contains decides.
var azureRefusals = []struct {
	text, code string
	hiddenFor  time.Duration
}{
	{"try a different zone to fulfill", "ZonalAllocationFailure", time.Hour},
	{"try a different zone, capacity type or VM size", "OverconstrainedZonalAllocationFailure", time.Hour},
	{"unable to allocate resources in all zones", "OverconstrainedAllocationFailure", time.Hour},
	{"unable to allocate resources with selected VM size", "AllocationFailure", time.Hour},
	{"on-demand, for more details please visit: https://aka.ms/azureskunotavailable", "SKUNotAvailable", 23 * time.Hour},
	{"the requested SKU is unavailable", "SKUNotAvailable", time.Hour},
	// It is ten minutes if some of the quota is left, which the message does not tell.
	{"vCPU quota for ", "SubscriptionQuotaReached", time.Hour},
	// This one hides nothing, and is repeated for as long as it holds.
	{"vCPU quota limit for subscription", "SubscriptionQuotaReached", awsHidesOffering},
}

var (
	// fleetCode finds the codes in AWS's list of errors, and none in their texts.
	fleetCode = regexp.MustCompile(`(?:fleet error\(s\),|;) ([A-Z][A-Za-z]{2,60}): `)
	// errorCode finds any cloud's word for an error, such as InsufficientInstanceCapacity.
	errorCode = regexp.MustCompile(`\b((?:[A-Z][a-z]{1,20}){2,8})\b`)
)

// readAzureRefusal tells of nothing for any other error, such as that of an image which does not boot.
func readAzureRefusal(message string) Reading {
	for _, refusal := range azureRefusals {
		if strings.Contains(message, refusal.text) {
			return Reading{Cause: CauseRefused, ErrorCode: refusal.code, hiddenFor: refusal.hiddenFor}
		}
	}
	return Reading{}
}

func readRefusal(message string) Reading {
	if reading := readAzureRefusal(message); reading.Cause != "" {
		return reading
	}
	// AWS ends with the details of the request, whose code is the same for every refusal.
	message, _, _ = strings.Cut(message, "(aws-")
	codes := captures(fleetCode, message)
	if len(codes) == 0 {
		isKind := func(code string) bool { return strings.HasPrefix(code, "Node") }
		codes = slices.DeleteFunc(captures(errorCode, message), isKind)
	}
	return Reading{Cause: CauseRefused, ErrorCode: strings.Join(codes[:min(len(codes), 2)], ", ")}
}

// HiddenFor covers the time for which the provider of that group hides the offering, after a refusal or an interruption.
func (r Reading) HiddenFor(provider string) time.Duration {
	usual := awsHidesOffering
	// What Azure refuses at once leaves an event only when no offering is left, and that does not name the cause.
	if provider == GroupAzure {
		usual = time.Hour
	}
	return cmp.Or(r.hiddenFor, usual) + hidingSlack
}
