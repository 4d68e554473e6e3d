package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"
)

// batchBytes is how much of a List is parsed at once. The parser takes fifty times as much memory.
const batchBytes = 512 << 10

var (
	separatorLine = regexp.MustCompile(`\A(---|\.\.\.)(\s|\z)`)
	itemsLine     = regexp.MustCompile(`\Aitems:\s*(#.*\s*)?\z`)
	itemStart     = regexp.MustCompile(`\A *-\s`)
)

// yamlStream gathers a document, and cuts a long List into short ones.
type yamlStream struct {
	text        []byte
	linesBefore int
	limits      limiter
	// isList and hasKind are of the whole document.
	isList, hasKind, isInItems bool
	// dash begins each item.
	dash []byte
}

// readYAMLLine returns io.EOF after the last.
func (s *stream) readYAMLLine() error {
	var line []byte
	for len(line) == 0 || s.isMidLine {
		chunk, err := s.next(math.MaxInt)
		if errors.Is(err, io.EOF) && len(line) > 0 {
			break
		} else if errors.Is(err, io.EOF) {
			return cmp.Or(s.endDocument(), io.EOF)
		} else if err != nil {
			return err
		}
		line = append(line, chunk...)
	}
	y := &s.yaml
	if (line[0] == '-' || line[0] == '.') && separatorLine.Match(line) {
		if err := s.endDocument(); err != nil {
			return err
		}
		line = line[len("---"):]
	}
	switch {
	case len(y.text) == 0 && (IsBlankOrComment(line) || bytes.HasPrefix(line, []byte("%YAML"))):
		return nil
	case len(y.text) == 0:
		y.linesBefore = s.line - 1
	}
	if y.beginsLaterItem(line) && len(y.text) > batchBytes {
		if err := s.parseYAML(); err != nil {
			return err
		}
		y.text, y.linesBefore = append(y.text[:0], "items:\n"...), s.line-2
	}
	y.text = append(y.text, line...)
	return nil
}

// beginsLaterItem must see each line of a document.
func (y *yamlStream) beginsLaterItem(line []byte) bool {
	switch {
	case IsBlankOrComment(line):
	case line[0] != ' ' && line[0] != '-':
		y.isInItems, y.dash = itemsLine.Match(line), nil
		y.isList, y.hasKind = y.isList || y.isInItems, y.hasKind || bytes.HasPrefix(line, []byte("kind:"))
	case y.isInItems && y.dash == nil:
		y.dash = itemStart.Find(line)
		y.isInItems = y.dash != nil
	default:
		return y.isInItems && bytes.HasPrefix(line, y.dash)
	}
	return false
}

// endDocument knows a List that was cut short by its lack of a kind, which kubectl prints after the items.
func (s *stream) endDocument() error {
	if s.yaml.isList && !s.yaml.hasKind {
		return errCutShort
	}
	err := s.parseYAML()
	s.yaml = yamlStream{text: s.yaml.text[:0], limits: s.yaml.limits}
	return err
}

func (s *stream) parseYAML() error {
	part := Part{Text: s.yaml.text, linesBefore: s.yaml.linesBefore}
	if len(part.Text) == 0 {
		return nil
	}
	// There can be several documents, since YAML knows more line ends than the one by which they were told apart.
	for decoder := yaml.NewDecoder(bytes.NewReader(part.Text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return part.syntaxError(err)
		}
		if err := s.emitYAML(document.Content[0], part); err != nil {
			return err
		}
	}
}

func (s *stream) emitYAML(root *yaml.Node, part Part) error {
	if err := s.yaml.limits.check(root, part); err != nil {
		return err
	}
	if root.ShortTag() == "!!null" {
		return nil
	}
	objects := Objects(root)
	for _, object := range slices.Concat([]*yaml.Node{root}, objects) {
		if field, isRepeated := lo.Find(Fields(object), func(f Field) bool { return f.Repeats }); isRepeated {
			cause := fmt.Sprintf(`%.63q is given twice; is a "---" missing between two objects?`, field.Key.Value)
			return &Error{Line: field.Key.Line, Cause: cause}
		}
	}
	for _, object := range objects {
		if err := s.emit(ToJSON(object), object.Line); err != nil {
			return err
		}
	}
	return nil
}
