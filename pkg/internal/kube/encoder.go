package kube

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// Encoder writes some fields of a kind as JSON, and leaves out those that are not set.
type Encoder[O runtime.Object] struct{ root *member }

// NewEncoder takes paths as a Mask has them. It panics if the kind lacks one.
func NewEncoder[O runtime.Object](paths ...string) Encoder[O] {
	root := newMember(reflect.TypeFor[O]())
	for _, path := range paths {
		m := root
		for name := range strings.SplitSeq(path, ".") {
			m = m.choose(name)
		}
	}
	root.dropUnchosen()
	return Encoder[O]{root}
}

// Append appends the object, on one line.
func (e Encoder[O]) Append(text []byte, object O) ([]byte, error) {
	return e.root.appendValue(text, reflect.ValueOf(object))
}

// member is a field of a struct. Its key is empty if its own members stand inline.
type member struct {
	index     int
	name, key string
	isChosen  bool
	// members is nil for a value that encoding/json writes whole.
	members []*member
}

func newMember(of reflect.Type) *member {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	m := &member{}
	if of.Kind() != reflect.Struct || reflect.PointerTo(of).Implements(reflect.TypeFor[json.Marshaler]()) {
		return m
	}
	for field := range of.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" && !field.Anonymous {
			key = field.Name
		}
		if field.IsExported() && key != "-" {
			child := newMember(field.Type)
			child.index, child.name, child.key = field.Index[0], field.Name, key
			m.members = append(m.members, child)
		}
	}
	return m
}

func (m *member) choose(name string) *member {
	for _, child := range m.members {
		if child.key == name || strings.EqualFold(child.name, name) {
			child.isChosen = true
			return child
		}
	}
	panic(fmt.Sprintf("%q has no field %s", m.name, name))
}

// dropUnchosen keeps a member whole if no path goes on into it.
func (m *member) dropUnchosen() {
	if slices.ContainsFunc(m.members, func(child *member) bool { return child.isChosen }) {
		m.members = slices.DeleteFunc(m.members, func(child *member) bool { return !child.isChosen })
	}
	for _, child := range m.members {
		child.dropUnchosen()
	}
}

func (m *member) appendValue(text []byte, value reflect.Value) (_ []byte, err error) {
	switch value = reflect.Indirect(value); {
	case m.members == nil:
		encoded, err := json.Marshal(value.Addr().Interface())
		return append(text, encoded...), err
	case value.Kind() == reflect.Slice:
		text = append(text, '[')
		for i := 0; i < value.Len() && err == nil; i++ {
			text, err = m.appendValue(withComma(text), value.Index(i))
		}
		return append(text, ']'), err
	default:
		text, err = m.appendMembers(append(text, '{'), value)
		return append(text, '}'), err
	}
}

func (m *member) appendMembers(text []byte, of reflect.Value) (_ []byte, err error) {
	for _, child := range m.members {
		switch value, start := of.Field(child.index), len(text); {
		case err != nil || value.IsZero():
		case child.key == "":
			text, err = child.appendMembers(text, value)
		default:
			text = append(append(append(withComma(text), '"'), child.key...), `":`...)
			opening := len(text)
			text, err = child.appendValue(text, value)
			// A pointer to nothing can have a meaning, as an empty selector has.
			if value.Kind() == reflect.Struct && bytes.Equal(text[opening:], []byte("{}")) {
				text = text[:start]
			}
		}
	}
	return text, err
}

func withComma(text []byte) []byte {
	if last := text[len(text)-1]; last == '{' || last == '[' {
		return text
	}
	return append(text, ',')
}
