package timeline

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
)

// layout is the text around the values of a list of periods. Encoders would hold all of them in memory.
type layout struct {
	// emptyList matches a track's periods as the encoder writes them, and captures what is to be replaced.
	emptyList                                        *regexp.Regexp
	open, between, close                             string
	start, end, mode, afterMode, limit, index, after string
}

const (
	jsonItem  = "\n            "
	jsonField = jsonItem + "  "
	yamlField = "\n      "
)

var (
	jsonLayout = layout{
		emptyList: regexp.MustCompile(`(?m)^ +"periods": (\[\])$`),
		open:      "[", between: ",", close: "\n          ]",
		start: jsonItem + "{" + jsonField + `"start": "`, end: `",` + jsonField + `"end": "`, mode: `",` + jsonField + `"mode": "`, afterMode: `"`,
		limit: "," + jsonField + `"limit": `, index: "," + jsonField + `"budgetIndex": `, after: jsonItem + "}",
	}
	yamlLayout = layout{
		emptyList: regexp.MustCompile(`(?m)^  [ -] periods:( \[\])$`),
		start:     "\n    - " + `start: "`, end: `"` + yamlField + `end: "`, mode: `"` + yamlField + "mode: ",
		limit: yamlField + "limit: ", index: yamlField + "budgetIndex: ",
	}
)

// JSON writes the report for scripts.
func JSON(out io.Writer, report *Report) error {
	return jsonLayout.write(out, report, (*terminal.Page).JSON)
}

// YAML writes the same fields as JSON.
func YAML(out io.Writer, report *Report) error {
	return yamlLayout.write(out, report, (*terminal.Page).YAML)
}

func (l *layout) write(out io.Writer, report *Report, encode func(*terminal.Page, any)) error {
	var outline bytes.Buffer
	page := terminal.NewPage(&outline)
	if encode(page, report); page.Err() != nil {
		return page.Err()
	}
	w, rest := bufio.NewWriterSize(out, 1<<16), outline.Bytes()
	for _, item := range report.Items {
		for _, track := range item.Reasons {
			at := l.emptyList.FindSubmatchIndex(rest)
			_, _ = w.Write(rest[:at[2]])
			lead := l.open
			for period := range track.Periods {
				if _, err := w.Write(l.appendPeriod(append(w.AvailableBuffer(), lead...), period)); err != nil {
					return err
				}
				lead = l.between
			}
			_, _ = w.WriteString(l.close)
			rest = rest[at[3]:]
		}
	}
	_, _ = w.Write(rest)
	return w.Flush()
}

func (l *layout) appendPeriod(text []byte, period Period) []byte {
	text = period.Start.AppendFormat(append(text, l.start...), time.RFC3339)
	text = period.End.AppendFormat(append(text, l.end...), time.RFC3339)
	text = append(append(append(text, l.mode...), period.Mode...), l.afterMode...)
	if period.Limit != nil {
		text = strconv.AppendInt(append(text, l.limit...), int64(*period.Limit), 10)
	}
	if period.BudgetIndex != nil {
		text = strconv.AppendInt(append(text, l.index...), int64(*period.BudgetIndex), 10)
	}
	return append(text, l.after...)
}
