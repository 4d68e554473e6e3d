package admission

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// readSource reads a file that only its own tool can render. It takes the pools of a template or a heredoc
// that parse as they stand, and reports the others.
func readSource(file manifest.File) Contents {
	r, why := &reader{file: file}, sourceAdvice(file)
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
	r.Incomplete = !file.Found && len(r.Skipped) > 0
	return r.Contents
}

func (r *reader) takeWhatParses(text manifest.File, why advice) {
	for root, err := range text.Documents() {
		if err == nil {
			r.takeIfWhole(root, why)
			continue
		}
		r.unparsedNodeClass(err)
		if findPool(err.Text) >= 0 {
			r.skip(err.Line, why)
		}
	}
}

// takeIfWhole does not trust a patch, nor a refusal beside a placeholder, since the tool may supply what is missing.
func (r *reader) takeIfWhole(root *yaml.Node, why advice) {
	before := r.Contents
	r.document(root)
	hasPatch := slices.ContainsFunc(r.Pools[len(before.Pools):], func(pool *snapshot.Pool) bool { return pool.File.Fragment })
	if hasPatch || len(r.Skipped) > len(before.Skipped) || len(r.Errors) > len(before.Errors) && hasPlaceholder(root) {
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
