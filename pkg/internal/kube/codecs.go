package kube

import (
	"context"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// codecs are the usual ones, with our decoders in front.
type codecs struct {
	runtime.NegotiatedSerializer
	masks masks
}

func (c codecs) DecoderToVersion(next runtime.Decoder, version runtime.GroupVersioner) runtime.Decoder {
	return decoder{c.NegotiatedSerializer.DecoderToVersion(next, version), c.masks}
}

// decoder applies the masks. It also guards our own UnmarshalJSON methods, which a watch runs in a goroutine of
// client-go's.
type decoder struct {
	next  runtime.Decoder
	masks masks
}

func (d decoder) Decode(
	data []byte, defaults *schema.GroupVersionKind, into runtime.Object,
) (object runtime.Object, kind *schema.GroupVersionKind, err error) {
	err = Recover(context.Background(), func() (err error) {
		object, kind, err = d.next.Decode(d.masks.apply(data), defaults, into)
		return err
	})
	return object, kind, err
}

func (c codecs) SupportedMediaTypes() []runtime.SerializerInfo {
	types := slices.Clone(c.NegotiatedSerializer.SupportedMediaTypes())
	for i, info := range types {
		if info.MediaType == runtime.ContentTypeProtobuf {
			stream := *info.StreamSerializer
			stream.Serializer = watchEventDecoder{stream.Serializer}
			types[i].StreamSerializer = &stream
		}
	}
	return types
}

// watchEventDecoder leaves an event's object in the stream's buffer, from which client-go decodes it before it reads
// on. A copy would be most of the garbage that an update makes, and collecting that half of its cost.
type watchEventDecoder struct{ runtime.Serializer }

func (d watchEventDecoder) Decode(
	data []byte, defaults *schema.GroupVersionKind, into runtime.Object,
) (runtime.Object, *schema.GroupVersionKind, error) {
	event, isEvent := into.(*metav1.WatchEvent)
	if _, _, typeSize := protowire.ConsumeField(data); isEvent && typeSize > 0 {
		// The type comes first, and then the object, within a runtime.RawExtension.
		if object := valueOf(valueOf(data[typeSize:])); len(object) > 0 {
			*event = metav1.WatchEvent{Type: string(valueOf(data)), Object: runtime.RawExtension{Raw: object}}
			return event, defaults, nil
		}
	}
	return d.Serializer.Decode(data, defaults, into)
}
