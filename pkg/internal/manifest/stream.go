package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// The limits of Stream. kubectl prints about 1 GiB and 70,000 objects for a cluster of 5,000 nodes and 50,000 pods.
const (
	maxStreamBytes = 4 << 30
	maxObjects     = 500_000
)

var (
	errStreamTooLarge = fmt.Errorf("larger than the limit of %d GiB", maxStreamBytes>>30)
	errObjectTooLarge = fmt.Errorf("an object here is %w", ErrTooLarge)
	errTooManyObjects = fmt.Errorf("more than the limit of %d objects", maxObjects)

	jsonStart = regexp.MustCompile(`\A[ \t]*(\[\s*)?\{\s*"`)
)

// Stream hands each object of a file to add, as JSON that add must not keep. It holds only a few at a time, so the
// file can be the dump of a large cluster. Any error names the file and, if it has one, the line.
func Stream(path string, stdin io.Reader, add func([]byte) error) error {
	if path == Stdin {
		return streamFrom(snapshot.StandardInput, stdin, add)
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, WithoutPath(err))
	}
	defer func() { _ = file.Close() }()
	switch info, err := file.Stat(); {
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s: is a directory; name one file", path)
	case info.Size() > maxStreamBytes:
		return fmt.Errorf("%s: %w", path, errStreamTooLarge)
	}
	return streamFrom(path, file, add)
}

type stream struct {
	in  *bufio.Reader
	add func([]byte) error
	// line is the one that was last read from.
	line      int
	isMidLine bool
	// held counts the bytes since the last object.
	total, held int64
	objects     int
	yaml        yamlStream
}

func streamFrom(name string, source io.Reader, add func([]byte) error) (err error) {
	const bufferSize, enoughToTell = 64 << 10, 256
	text := transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	s := &stream{in: bufio.NewReaderSize(text, bufferSize), add: add}
	for err == nil {
		if head, _ := s.in.Peek(enoughToTell); len(s.yaml.text) == 0 && jsonStart.Match(head) {
			err = s.readJSON()
		} else {
			err = s.readYAMLLine()
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	located, isLocated := errors.AsType[*Error](err)
	if !isLocated {
		located = &Error{Line: s.line, Cause: WithoutPath(err).Error()}
	}
	located.File = name
	return located
}

// next returns no more than the rest of a line, so that it is always known where a decoder stands.
func (s *stream) next(most int) ([]byte, error) {
	switch _, err := s.in.Peek(1); {
	case s.total > maxStreamBytes:
		return nil, errStreamTooLarge
	case s.held > MaxBytes:
		return nil, errObjectTooLarge
	case err != nil:
		return nil, err
	}
	chunk, _ := s.in.Peek(min(most, s.in.Buffered()))
	end := bytes.IndexByte(chunk, '\n')
	if end >= 0 {
		chunk = chunk[:end+1]
	}
	if !s.isMidLine {
		s.line++
	}
	s.isMidLine, s.total, s.held = end < 0, s.total+int64(len(chunk)), s.held+int64(len(chunk))
	_, err := s.in.Discard(len(chunk))
	return chunk, err
}

func (s *stream) Read(p []byte) (int, error) {
	chunk, err := s.next(len(p))
	return copy(p, chunk), err
}

func (s *stream) emit(object []byte, line int) error {
	s.held = 0
	if s.objects++; s.objects > maxObjects {
		return errTooManyObjects
	}
	if err := s.add(object); err != nil {
		return &Error{Line: line, Cause: err.Error()}
	}
	return nil
}
