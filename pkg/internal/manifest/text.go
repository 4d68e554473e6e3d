// Package manifest reads the files in which users keep Kubernetes objects, within limits on size and nesting.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// MaxBytes bounds one file. A thousand NodePools, as the cluster prints them, take about 3 MiB.
	MaxBytes = 16 << 20
	// Stdin is the path that stands for standard input.
	Stdin = "-"
)

// ErrTooLarge is the error for a file past MaxBytes.
var ErrTooLarge = fmt.Errorf("larger than the limit of %d MiB", MaxBytes>>20)

// File is the content of a file, as UTF-8 without a byte-order mark. Line ends are as they came.
type File struct {
	// Name is what messages call the file.
	Name string
	Text []byte
	// Found marks a file that a walk came across, and that may therefore be about anything.
	Found bool
	// Rendered marks text that a tool has made from the named file, so that its lines are not the file's.
	Rendered bool
}

// Read reads the file at path, or stdin if the path is Stdin. The result has a name even with an
// error, which does not repeat that name.
func Read(path string, stdin io.Reader) (File, error) {
	if path == Stdin {
		return read(snapshot.StandardInput, stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return File{Name: path}, WithoutPath(err)
	}
	content, err := read(path, file)
	return content, errors.Join(WithoutPath(err), file.Close())
}

func read(name string, source io.Reader) (File, error) {
	limited := &io.LimitedReader{R: source, N: MaxBytes + 1}
	text, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	if limited.N == 0 {
		return File{Name: name}, ErrTooLarge
	}
	return File{Name: name, Text: text}, err
}

// WithoutPath gives the cause of a file system's error.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Contains searches a file of any size for a short text.
func Contains(path, text string) (found bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	chunk := make([]byte, 1<<20)
	for offset := int64(0); err == nil && !found; offset += int64(len(chunk) - len(text)) {
		var n int
		n, err = file.ReadAt(chunk, offset)
		found = bytes.Contains(chunk[:n], []byte(text))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return found, errors.Join(err, file.Close())
}
