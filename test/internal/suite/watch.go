package suite

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Changes yields every change to a kind from now until the calling node ends. A plain watch won't do:
// in a burst on a busy machine, the server hangs up on it.
func (e *Env) Changes(list client.ObjectList, options ...client.ListOption) <-chan watch.Event {
	GinkgoHelper()
	ctx, cancel := context.WithCancel(context.Background())
	DeferCleanup(cancel)
	Expect(e.Client.List(ctx, list, options...)).To(Succeed())
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
			return e.Client.Watch(ctx, list, append(options, &client.ListOptions{Raw: &raw})...)
		},
	})
	Expect(err).NotTo(HaveOccurred())
	changes := make(chan watch.Event)
	go func() {
		defer close(changes)
		defer GinkgoRecover()
		for change := range watcher.ResultChan() {
			// A test that something never happened would pass on a watch that has ended, as one does when its CRD changes.
			if change.Type == watch.Error {
				Expect(ctx.Err()).To(HaveOccurred(), "the watch has missed changes: %v", change.Object)
				return
			}
			select {
			case changes <- change:
			case <-ctx.Done():
			}
		}
	}()
	return changes
}
