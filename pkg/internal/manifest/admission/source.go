package admission

import (
	"slices"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// readSource reads a file that only its own tool can render. It takes the pools of a template or a heredoc
// that parse as they stand, and reports the others.
func (r *reader) readSource(file manifest.File) {
	why := sourceAdvice(file)
	// Even in a file that the user has named, the text can be about anything.
	r.file.Found = true
	switch written := languages[extension(file.Name)]; {
	case written == template || extension(file.Name) == ".tftpl":
		r.takeWhatParses(file, why)
	case written == terraform:
		heredocs, rest := file.SplitHeredocs()
		r.takeWhatParses(heredocs, why)
		r.skipPoolsIn(rest, why)
	default:
		r.skipPoolsIn(file, why)
	}
	r.Incomplete = (!file.Found || r.proposes) && len(r.Skipped) > 0
}

func (r *reader) takeWhatParses(text manifest.File, why advice) {
	for document, err := range text.Parse() {
		if err == nil {
			r.takeIfWhole(document, why)
		} else if !r.refuseNodeClass(err) && findPool(err.Text) >= 0 {
			r.skip(err.Line, why)
		}
	}
}

// takeIfWhole does not trust a patch, nor a refusal beside a placeholder, since the tool may supply what is missing.
func (r *reader) takeIfWhole(document manifest.Document, why advice) {
	before, root := r.Contents, document.Root
	r.document(document)
	hasPatch := slices.ContainsFunc(r.Pools[len(before.Pools):], func(pool *snapshot.Pool) bool { return pool.File.Fragment })
	mayBeSupplied := len(r.Errors) > len(before.Errors) && hasPlaceholder(root) && !r.proposes
	if hasPatch || len(r.Skipped) > len(before.Skipped) || mayBeSupplied {
		r.Contents = before
		r.skip(root.Line, why)
	}
}

func (r *reader) skipPoolsIn(text manifest.File, why advice) {
	for part := range text.Parts() {
		if offset := findPool(part.Text); offset >= 0 {
			r.skip(part.LineAt(offset), why)
		}
	}
}
