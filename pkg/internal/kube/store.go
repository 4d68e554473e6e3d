package kube

import (
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// store presents a Sink as the untyped store that a reflector feeds.
type store[O runtime.Object, R any] struct {
	sink Sink[R]
	trim func(O) R
}

var _ cache.TransformingStore = store[runtime.Object, string]{}

func (s store[O, R]) Add(object any) error { return s.Update(object) }

func (s store[O, R]) Update(object any) error {
	s.sink.Put(s.trim(object.(O)))
	return nil
}

func (s store[O, R]) Delete(object any) error {
	s.sink.Delete(s.trim(object.(O)))
	return nil
}

func (s store[O, R]) Replace(boxes []any, _ string) error {
	s.sink.Replace(lo.Map(boxes, func(b any, _ int) R { return b.(box[R]).record }))
	return nil
}

func (s store[O, R]) Resync() error { return nil }

// Transformer trims the objects of a streaming list as they arrive.
func (s store[O, R]) Transformer() cache.TransformFunc {
	return func(object any) (any, error) { return box[R]{s.trim(object.(O))}, nil }
}

// box lets a record pass through the reflector as an item of a list.
type box[R any] struct{ record R }

func (b box[R]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (b box[R]) DeepCopyObject() runtime.Object   { return b }

func boxAll[R any](records []R, version string) runtime.Object {
	return &internalversion.List{
		ListMeta: metav1.ListMeta{ResourceVersion: version},
		Items:    lo.Map(records, func(r R, _ int) runtime.Object { return box[R]{r} }),
	}
}
