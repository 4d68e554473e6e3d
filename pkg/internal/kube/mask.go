package kube

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Mask names the fields of a kind that are worth decoding, by their paths, as in "spec.nodeName". Most of a pod or a
// Node is of no interest, and skipping a field of protobuf costs next to nothing. JSON is decoded whole.
type Mask struct {
	Fields []string
	// The annotations and the managed fields can be half of an object, so only the entries that mention Annotation
	// are decoded. OtherAnnotations are too, but not their managed fields.
	Annotation       string
	OtherAnnotations []string
	// Managed, if set, names a field whose managers are of interest too.
	Managed string
}

// HasAnnotation reports whether the annotation is of interest.
func (m Mask) HasAnnotation(key string) bool {
	return key == m.Annotation || slices.Contains(m.OtherAnnotations, key)
}

// Of returns the object for Kinds that decodes with the mask. It panics if the kind lacks one of the fields.
func (m Mask) Of(object runtime.Object) runtime.Object {
	return masked{object, m.resolve(reflect.TypeOf(object), "")}
}

// OfList does the same for a list of the kind.
func (m Mask) OfList(list runtime.Object) runtime.Object {
	fields := m.resolve(reflect.TypeOf(list), "items.")
	fields.add(reflect.TypeOf(list), "metadata")
	return masked{list, fields}
}

func (m Mask) resolve(kind reflect.Type, prefix string) *field {
	root := &field{}
	for _, path := range m.Fields {
		root.add(kind, prefix+path)
	}
	managers := root.add(kind, prefix+"metadata.managedFields")
	if managers.mentions = [][]byte{[]byte(m.Annotation)}; m.Managed != "" {
		managers.mentions = append(managers.mentions, []byte(`"f:`+m.Managed+`"`))
	}
	// Follow itself needs these two.
	root.add(kind, prefix+"metadata.resourceVersion")
	annotations := root.add(kind, prefix+"metadata.annotations")
	for _, key := range append([]string{m.Annotation, metav1.InitialEventsAnnotationKey}, m.OtherAnnotations...) {
		annotations.mentions = append(annotations.mentions, []byte(key))
	}
	return root
}

type masked struct {
	runtime.Object
	fields *field
}

// field is kept whole if it has no children.
type field struct {
	children map[protowire.Number]*field
	// mentions, if set, keep only the entries that contain one of them.
	mentions [][]byte
}

func (f *field) keeps(entry []byte) bool {
	isMentioned := func(text []byte) bool { return bytes.Contains(entry, text) }
	return f != nil && (f.mentions == nil || slices.ContainsFunc(f.mentions, isMentioned))
}

// add returns the field at the end of the path.
func (f *field) add(message reflect.Type, path string) *field {
	for name := range strings.SplitSeq(path, ".") {
		var number protowire.Number
		number, message = findField(message, name)
		if f.children == nil {
			f.children = map[protowire.Number]*field{}
		}
		if f.children[number] == nil {
			f.children[number] = &field{}
		}
		f = f.children[number]
	}
	return f
}

// findField goes by tags such as `protobuf:"bytes,10,opt,name=nodeName"`.
func findField(message reflect.Type, name string) (protowire.Number, reflect.Type) {
	for message.Kind() == reflect.Pointer || message.Kind() == reflect.Slice {
		message = message.Elem()
	}
	for candidate := range message.Fields() {
		if tag := strings.Split(candidate.Tag.Get("protobuf"), ","); len(tag) > 3 && tag[3] == "name="+name {
			number, _ := strconv.ParseInt(tag[1], 10, 32)
			return protowire.Number(number), candidate.Type
		}
	}
	panic(fmt.Sprintf("%s has no field %s", message, name))
}

// appendKept appends the wanted fields of the message. It passes on what it cannot parse, for the decoder to refuse.
func (f *field) appendKept(kept, message []byte) []byte {
	for rest := message; len(rest) > 0; {
		number, wireType, size := protowire.ConsumeField(rest)
		if size < 0 {
			return append(kept, rest...)
		}
		switch child := f.children[number]; {
		case !child.keeps(rest[:size]):
		case child.children == nil || wireType != protowire.BytesType:
			kept = append(kept, rest[:size]...)
		default:
			kept = protowire.AppendTag(kept, number, wireType)
			start := len(kept)
			kept = child.appendKept(kept, valueOf(rest))
			kept = slices.Insert(kept, start, protowire.AppendVarint(make([]byte, 0, 10), uint64(len(kept)-start))...)
		}
		rest = rest[size:]
	}
	return kept
}

// valueOf returns the content of the field of bytes with which the data begins, or nil.
func valueOf(data []byte) []byte {
	_, _, tagSize := protowire.ConsumeTag(data)
	value, _ := protowire.ConsumeBytes(data[max(tagSize, 0):])
	return value
}

// protobufPrefix comes before a runtime.Unknown, which begins with the type and has the object as its second field.
const protobufPrefix = "k8s\x00"

// masks are by kind, and apply to the runtime.Unknown.
type masks map[string]*field

func (m masks) add(kind string, object *field) {
	m[kind] = &field{children: map[protowire.Number]*field{1: {}, 2: object}}
}

// apply returns the data as it is, unless it is protobuf of a kind that has a mask.
func (m masks) apply(data []byte) []byte {
	envelope, isProtobuf := bytes.CutPrefix(data, []byte(protobufPrefix))
	var meta runtime.TypeMeta
	if !isProtobuf || meta.Unmarshal(valueOf(envelope)) != nil || m[meta.Kind] == nil {
		return data
	}
	const usualSize = 1024
	return m[meta.Kind].appendKept(append(make([]byte, 0, usualSize), protobufPrefix...), envelope)
}
