package cluster

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

// feed fills a store from the API server, whatever its kind.
type feed interface {
	// load lists the kind once. The store keeps the error too.
	load(context.Context) error
	// follow keeps the store current until the context ends, and tells health how the watch fares.
	follow(context.Context, *health)
}

type sink[R any] interface {
	kube.Sink[*R]
	report(error)
}

type sourceFeed[O runtime.Object, R any] struct {
	source kube.Source[O, *R]
	sink   sink[R]
}

func newFeed[O runtime.Object, R any](source kube.Source[O, *R], to sink[R]) feed {
	return sourceFeed[O, R]{source, to}
}

func (f sourceFeed[O, R]) load(ctx context.Context) error {
	records, _, err := f.source.List(ctx)
	if err == nil {
		f.sink.Replace(records)
	}
	f.sink.report(err)
	return err
}

func (f sourceFeed[O, R]) follow(ctx context.Context, h *health) {
	toHealth := h.track(ctx, f.source.Resource)
	f.source.Follow(ctx, f.sink, func(err error) {
		f.sink.report(err)
		toHealth(err)
	})
}

// filter passes on only the wanted records, where no selector can say which those are.
type filter[R any] struct {
	sink[R]
	isWanted func(*R) bool
}

func (f filter[R]) Put(record *R) {
	if f.isWanted(record) {
		f.sink.Put(record)
	} else {
		f.Delete(record)
	}
}

func (f filter[R]) Replace(records []*R) {
	f.sink.Replace(slices.DeleteFunc(records, func(record *R) bool { return !f.isWanted(record) }))
}
