package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/samber/lo"
)

var (
	errCutShort  = errors.New("the file ends in the middle of a list or an object; was it cut short?")
	errNotObject = errors.New("this is not a Kubernetes object")
)

// readJSON reads objects, Lists and arrays of both, up to the end of the line on which one ends.
func (s *stream) readJSON() error {
	for decoder := json.NewDecoder(s); ; {
		err := s.readJSONValue(decoder, true)
		if _, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
			return fmt.Errorf("not JSON: %w", err)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errCutShort
		}
		if err != nil || IsBlankOrComment(lo.Must(io.ReadAll(decoder.Buffered()))) {
			return err
		}
	}
}

func (s *stream) readJSONValue(decoder *json.Decoder, mayBeArray bool) error {
	switch token, err := decoder.Token(); {
	case err != nil:
		return err
	case token == json.Delim('{'):
		return s.readJSONObject(decoder)
	case token == json.Delim('[') && mayBeArray:
		return untilClosed(decoder, func() error { return s.readJSONValue(decoder, false) })
	default:
		return errNotObject
	}
}

// readJSONObject cannot tell a List by its kind, which kubectl prints after the items.
func (s *stream) readJSONObject(decoder *json.Decoder) error {
	line, members, isList := s.line, map[string]json.RawMessage{}, false
	err := untilClosed(decoder, func() error {
		token, err := decoder.Token()
		key, _ := token.(string)
		if err != nil {
			return err
		}
		if key == "items" {
			isList = true
			return s.readJSONItems(decoder)
		}
		var value json.RawMessage
		err = decoder.Decode(&value)
		members[key] = value
		return err
	})
	if err != nil || isList {
		return err
	}
	return s.emit(lo.Must(json.Marshal(members)), line)
}

func (s *stream) readJSONItems(decoder *json.Decoder) error {
	if token, err := decoder.Token(); err != nil || token == nil {
		return err
	} else if token != json.Delim('[') {
		return errors.New("items must be a list")
	}
	var item json.RawMessage
	var compact bytes.Buffer
	return untilClosed(decoder, func() error {
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		// Two thirds of kubectl's JSON are spaces, which each further decoder would go through twice.
		compact.Reset()
		lo.Must0(json.Compact(&compact, item))
		return s.emit(compact.Bytes(), s.line-bytes.Count(item, []byte("\n")))
	})
}

func untilClosed(decoder *json.Decoder, readOne func() error) error {
	for decoder.More() {
		if err := readOne(); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}
