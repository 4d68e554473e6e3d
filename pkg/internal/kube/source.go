package kube

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/rest"
)

const (
	pageSize = 500
	// pageDeadline is longer than the minute after which the server itself gives up on a request.
	pageDeadline = 70 * time.Second
)

// Source is a resource whose objects, of type O, are trimmed to records of type R.
type Source[O runtime.Object, R any] struct {
	Client   rest.Interface
	Resource string
	// Namespace is empty for all namespaces, and for a resource that has none.
	Namespace     string
	LabelSelector string
	FieldSelector string
	Trim          func(O) R
	// Resumes makes Follow go on from its resource version after a failure, for a collection that is costly to list.
	Resumes bool
	// Stored, if set, answers List in place of the API server.
	Stored func(Source[O, R]) ([]R, error)
}

// Sink receives the records of a Source, from one goroutine.
type Sink[R any] interface {
	Put(R)
	Delete(R)
	// Replace delivers the whole collection, first and when a watch is not resumed. It can be older than what came before, if etcd was restored.
	Replace([]R)
}

// List reads the collection as it is now, page by page, and returns it with its resource version.
func (s Source[O, R]) List(ctx context.Context) ([]R, string, error) {
	if s.Stored != nil {
		records, err := s.Stored(s)
		if err != nil {
			return nil, "", fmt.Errorf("listing %s: %w", s.Resource, err)
		}
		return records, "", nil
	}
	var records []R
	options := metav1.ListOptions{Limit: pageSize}
	for {
		pageCtx, cancel := context.WithTimeoutCause(ctx, pageDeadline, errNoAnswer)
		page, err := s.request(options).Do(pageCtx).Get()
		cancel()
		if err != nil {
			return nil, "", fmt.Errorf("listing %s: %w", s.Resource, err)
		}
		list, err := meta.ListAccessor(page)
		if err != nil {
			return nil, "", fmt.Errorf("listing %s: %w", s.Resource, err)
		}
		if err := meta.EachListItem(page, func(object runtime.Object) error {
			records = append(records, s.Trim(object.(O)))
			return nil
		}); err != nil {
			return nil, "", fmt.Errorf("listing %s: %w", s.Resource, err)
		}
		if options.Continue = list.GetContinue(); options.Continue == "" {
			return records, list.GetResourceVersion(), nil
		}
	}
}

// hasReached reports whether the server's resource version is at least the given one. After a restore of etcd
// it is not, but the server would open a watch from there all the same, and keep silent.
func (s Source[O, R]) hasReached(ctx context.Context, resourceVersion string) (bool, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, pageDeadline, errNoAnswer)
	defer cancel()
	page, err := s.request(metav1.ListOptions{Limit: 1}).MaxRetries(0).Do(ctx).Get()
	if err != nil {
		return false, fmt.Errorf("listing %s: %w", s.Resource, err)
	}
	list, err := meta.ListAccessor(page)
	if err != nil {
		return false, fmt.Errorf("listing %s: %w", s.Resource, err)
	}
	order, err := resourceversion.CompareResourceVersion(list.GetResourceVersion(), resourceVersion)
	return err == nil && order >= 0, nil
}

func (s Source[O, R]) request(options metav1.ListOptions) *rest.Request {
	options.LabelSelector, options.FieldSelector = s.LabelSelector, s.FieldSelector
	return s.Client.Get().NamespaceIfScoped(s.Namespace, s.Namespace != "").Resource(s.Resource).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}
