package explain

import (
	"regexp"
	"strings"
)

const (
	maxExcerptRunes = 300
	cutMark         = "[...]"
)

var (
	// podClause begins what the scheduler says of one pod: "shop/web-1 => ".
	podClause = regexp.MustCompile(`[a-z0-9-]+/[a-z0-9.-]+ => `)
	// podOrCount is what differs between the messages of one cause.
	podOrCount = regexp.MustCompile(`[a-z0-9-]+/[a-z0-9.-]+ =>|Pod=[^)]*|[Pp]od "[^"]*"|evicting pod \S+/\S+|\[\.\.\.\] ?|\b\d+\b`)
)

// excerpt keeps what a message says of its first pod and of the given pool. The scheduler gives a clause
// for each pool of the cluster, in any order.
func excerpt(message, pool string) string {
	message = strings.TrimPrefix(message, "(combined from similar events): ")
	pods := podClause.FindAllStringIndex(message, 2)
	if len(pods) == 0 {
		return shorten(message)
	}
	head, body, tail := message[:pods[0][1]], message[pods[0][1]:], ""
	if len(pods) > 1 {
		body, tail = message[pods[0][1]:pods[1][0]], " "+cutMark
	}
	clauses := strings.Split(strings.TrimSpace(body), "; ")
	for i, clause := range clauses {
		if !strings.Contains(clause, `"`+pool+`"`) && !strings.Contains(clause, "NodePool="+pool+")") {
			continue
		}
		if i > 0 {
			head += cutMark + " "
		}
		if i < len(clauses)-1 {
			tail = " " + cutMark
		}
		return shorten(head + clause + tail)
	}
	return shorten(head + strings.TrimSpace(body) + tail)
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > maxExcerptRunes {
		return string(runes[:maxExcerptRunes]) + " " + cutMark
	}
	return text
}

func withoutNames(message string) string {
	return strings.TrimSpace(podOrCount.ReplaceAllString(message, ""))
}
