package extension

import (
	"errors"
	"strings"
)

// Layout says which of our columns show without -o wide. The zero value acts as Full.
type Layout string

// The layouts.
const (
	Full Layout = "full"
	// Compact leaves only LastColumn.
	Compact Layout = "compact"
)

// CompactMark ends the schema's description in the compact layout. The columns' own priorities are no mark, since
// whoever keeps the CRD in Git may have changed them.
const CompactMark = " Its columns are compact."

// BeforeAge names the columns that go before AgeColumn. They lead Columns. Some show only with -o wide, where scripts
// find them in the same places in every revision.
func (l Layout) BeforeAge() []string {
	if l == Compact {
		return nil
	}
	return []string{"Allowed", "Disrupting", "Drifted", "Blocked", "Reason"}
}

// MarshalText implements encoding.TextMarshaler.
func (l Layout) MarshalText() ([]byte, error) { return []byte(l), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Layout) UnmarshalText(text []byte) error {
	if *l = Layout(text); *l != Full && *l != Compact {
		return errors.New("use full or compact")
	}
	return nil
}

// Differs reports whether the CRD has the extension in the other layout.
func (l Layout) Differs(crd *CRD) bool {
	site, _ := locate(crd)
	return Inspect(crd) == Ours && strings.HasSuffix(site.status.Properties[Field].Description, CompactMark) != (l == Compact)
}
