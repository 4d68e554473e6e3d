package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	clientfeatures "k8s.io/client-go/features"
)

// ErrGap means that one watch has ended and the next has not caught up yet, which is routine.
var ErrGap = errors.New("the watch is being opened again")

var (
	errNoAnswer   = errors.New("the API server does not answer")
	errShortWatch = errors.New("the watch was closed as soon as it opened")
	errNoBookmark = errors.New("the streaming list has no closing bookmark")
)

const (
	// watchTimeout is when the server is asked to end a watch. One that is still open at watchDeadline
	// is on a dead connection, which nothing else would notice over HTTP/1.1.
	watchTimeout  = 50 * time.Second
	watchSlack    = 15 * time.Second
	watchDeadline = watchTimeout + watchSlack
	// bookmarkTimeout is how long a streaming list may be silent. Some proxies drop its closing bookmark.
	bookmarkTimeout = 10 * time.Second
	// probation is how long a resumed watch must stay open to be trusted. The server opens even one
	// that it cannot resume, and says so only in the first event.
	probation = 500 * time.Millisecond
	// steadyAfter is how long a watch must stay open to end an outage.
	steadyAfter = 3 * time.Second
	// maxResumptions is how many watches may open and fail before a list is tried. An event that cannot
	// be read would end every one of them.
	maxResumptions = 5
)

// Follow feeds the sink until the context ends. It reports nil when the sink has the whole collection
// and a watch is open, and ErrGap when that stops being so. It reports a failure only once that has
// lasted, so a 403 means a missing RBAC permission. It keeps trying, whatever the failure.
//
// client-go's reflector is not used, since it hides failures, waits for ever on a silent stream, and
// resumes after a restore of etcd from a version that the server has yet to reach.
func (s Source[O, R]) Follow(ctx context.Context, sink Sink[R], report func(error)) {
	f := &follower[O, R]{source: s, sink: sink, report: report}
	for ctx.Err() == nil {
		err := Recover(ctx, func() error { return f.listAndWatch(ctx) })
		if err == nil || ctx.Err() != nil {
			continue
		}
		f.planRetry(err)
		isLasting, delay := f.outage.record(err, f.permission.IsDenied(err))
		if isLasting {
			report(err)
		} else {
			// Not wrapped, so that nobody takes a passing 403 for a missing permission.
			report(fmt.Errorf("%w after: %s", ErrGap, err.Error()))
		}
		sleep(ctx, delay)
	}
}

type follower[O runtime.Object, R any] struct {
	source Source[O, R]
	sink   Sink[R]
	report func(error)

	// resourceVersion is where the next watch resumes. It is empty when a list is due.
	resourceVersion string
	// mayBeRestored says that the server must be asked whether it has reached resourceVersion.
	mayBeRestored bool
	// skipStreaming sends the next list to pages, since a streaming one got no answer.
	skipStreaming bool
	outage        outage
	permission    Permission
}

// planRetry decides whether the next try resumes or lists. Any failure can hide a restore of etcd, even
// a 429, which is also what a server answers while it shuts down.
func (f *follower[O, R]) planRetry(err error) {
	switch {
	case apierrors.IsTooManyRequests(err):
		// A server that sheds load is spared a list, however long that goes on.
		f.outage.openedWatches = 0
	case !f.source.Resumes, isExpired(err), f.outage.openedWatches >= maxResumptions:
		f.resourceVersion, f.outage.openedWatches = "", 0
	}
	f.mayBeRestored = f.resourceVersion != ""
}

// listAndWatch lists if that is due, and runs one watch to its end. Each list is a consistent read, so
// a lagging API server cannot take us back in time.
func (f *follower[O, R]) listAndWatch(ctx context.Context) error {
	if f.mayBeRestored {
		hasReached, err := f.source.hasReached(ctx, f.resourceVersion)
		if err != nil {
			return err
		}
		f.mayBeRestored = false
		if !hasReached {
			f.resourceVersion = ""
		}
	}
	if f.resourceVersion == "" && !f.skipStreaming && clientfeatures.FeatureGates().Enabled(clientfeatures.WatchListClient) {
		err := f.watch(ctx, metav1.ListOptions{SendInitialEvents: new(true), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan})
		f.skipStreaming = f.resourceVersion == "" && errors.Is(err, errNoAnswer)
		// Any other failure may be that of a server or proxy that cannot stream a list, or not in time.
		if f.resourceVersion != "" || f.skipStreaming || apierrors.IsTooManyRequests(err) || apierrors.IsForbidden(err) {
			return err
		}
	}
	if f.resourceVersion == "" {
		f.skipStreaming = false
		records, resourceVersion, err := f.source.List(ctx)
		if err != nil {
			return err
		}
		f.sink.Replace(records)
		f.resourceVersion = resourceVersion
	}
	return f.watch(ctx, metav1.ListOptions{ResourceVersion: f.resourceVersion})
}

// watch returns nil if the server has ended the watch in good order.
func (f *follower[O, R]) watch(ctx context.Context, options metav1.ListOptions) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.AfterFunc(watchDeadline, func() { cancel(errNoAnswer) })
	defer deadline.Stop()
	defer func() { err = cmp.Or(context.Cause(ctx), err) }()
	options.Watch, options.AllowWatchBookmarks, options.TimeoutSeconds = true, true, new(int64(watchTimeout.Seconds()))
	started := time.Now()
	// client-go's own retries would hide an outage, and its log would repeat ours.
	watcher, err := f.source.request(options).MaxRetries(0).Watch(logr.NewContext(ctx, logr.Discard()))
	if err != nil {
		return err
	}
	defer watcher.Stop()
	f.permission.IsDenied(nil)
	f.outage.openedWatches++

	isStreamingList, trustAfter := options.SendInitialEvents != nil, probation
	if isStreamingList {
		// A list may take any time, as long as it delivers.
		deadline.Stop()
		if err := f.receiveList(watcher); err != nil {
			return err
		}
		deadline.Reset(max(watchDeadline-time.Since(started), watchSlack))
		trustAfter = 0
	}
	if f.outage.reported {
		trustAfter = steadyAfter
	}
	opened := time.Now()
	switch err := f.receiveChanges(watcher, trustAfter); {
	case err != nil:
		return err
	case !isStreamingList && time.Since(opened) < time.Second:
		return errShortWatch
	case time.Since(started) < watchTimeout-time.Second:
		f.report(ErrGap)
	}
	return nil
}

// receiveList reads a streaming list up to its closing bookmark.
func (f *follower[O, R]) receiveList(watcher watch.Interface) error {
	var records []R
	for silence := time.NewTimer(bookmarkTimeout); ; {
		select {
		case <-silence.C:
			return errNoBookmark
		case event, isOpen := <-watcher.ResultChan():
			if !isOpen {
				return errNoBookmark
			}
			object, metadata, err := unpack[O](event)
			switch {
			case err != nil:
				return err
			case event.Type == watch.Added:
				records = append(records, f.source.Trim(object))
				silence.Reset(bookmarkTimeout)
			case event.Type == watch.Bookmark && metadata.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true":
				f.sink.Replace(records)
				f.resourceVersion = metadata.GetResourceVersion()
				return nil
			case event.Type != watch.Bookmark:
				return errNoBookmark
			}
		}
	}
}

func (f *follower[O, R]) receiveChanges(watcher watch.Interface, trustAfter time.Duration) error {
	for trusted, steady := time.After(trustAfter), time.After(steadyAfter); ; {
		select {
		case <-trusted:
			f.report(nil)
		case <-steady:
			f.outage = outage{}
		case event, isOpen := <-watcher.ResultChan():
			if !isOpen {
				return nil
			}
			object, metadata, err := unpack[O](event)
			if err != nil {
				return err
			}
			switch event.Type {
			case watch.Added, watch.Modified:
				f.sink.Put(f.source.Trim(object))
			case watch.Deleted:
				f.sink.Delete(f.source.Trim(object))
			}
			f.resourceVersion = metadata.GetResourceVersion()
		}
	}
}

func unpack[O runtime.Object](event watch.Event) (object O, metadata metav1.Object, err error) {
	if event.Type == watch.Error {
		return object, nil, apierrors.FromObject(event.Object)
	}
	object, isExpected := event.Object.(O)
	if !isExpected {
		return object, nil, fmt.Errorf("the watch delivered an unexpected %T", event.Object)
	}
	metadata, err = meta.Accessor(object)
	return object, metadata, err
}
