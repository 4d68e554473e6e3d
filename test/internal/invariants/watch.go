package invariants

import (
	"context"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

var (
	nodePools = schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodepools"}
	crds      = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
)

// follow outlasts a missing CRD and a stopped server. It resumes a watch where it can, and else begins
// again with all objects as Added, so a Modified always comes right after the version that it was made from.
func follow(
	ctx context.Context, resource dynamic.ResourceInterface, fieldSelector string,
	opened func(watch.Interface), see func(watch.EventType, *unstructured.Unstructured),
) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		list, err := resource.List(ctx, metav1.ListOptions{FieldSelector: fieldSelector})
		if err != nil {
			return
		}
		watcher := lo.Must(watchtools.NewRetryWatcherWithContext(logr.NewContext(ctx, logr.Discard()), list.GetResourceVersion(), &cache.ListWatch{
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				options.FieldSelector = fieldSelector
				return resource.Watch(ctx, options)
			},
		}))
		defer watcher.Stop()
		opened(watcher)
		for i := range list.Items {
			see(watch.Added, &list.Items[i])
		}
		for event := range watcher.ResultChan() {
			if object, ok := event.Object.(*unstructured.Unstructured); ok && event.Type != watch.Error {
				see(event.Type, object)
			}
		}
	}, 100*time.Millisecond)
}

func (c *Checker) openedPools(watcher watch.Interface) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.poolWatch, c.newest = watcher, map[string]*version{}
	c.blind = append(c.blind, span{c.seenUpTo.Add(-lag), time.Now().Add(lag)})
}

func (c *Checker) seePool(event watch.EventType, pool *unstructured.Unstructured) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, after := c.newest[pool.GetName()], split(pool)
	for _, entry := range after.ManagedFields {
		c.seenUpTo = lo.Latest(c.seenUpTo, lo.FromPtr(entry.Time).Time)
	}
	if event == watch.Deleted {
		delete(c.newest, after.Name)
		return
	}
	if metav1.HasLabel(after.ObjectMeta, AlteredLabel) {
		c.exempt.Insert(after.Name)
		return
	}
	c.newest[after.Name] = after
	if before != nil && authorOf(before, after) != others {
		c.effects[after.Name] = append(c.effects[after.Name], time.Now())
	}
	for _, rule := range broken(before, after) {
		c.findings = append(c.findings, finding{rule: rule, at: time.Now(), before: before, after: after})
	}
}

func (c *Checker) seeCRD(_ watch.EventType, crd *unstructured.Unstructured) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if crd.GetGeneration() == c.crdGeneration {
		return
	}
	c.crdGeneration = crd.GetGeneration()
	change := span{time.Now().Add(-lag), time.Now().Add(schemaDelay)}
	c.blind = append(c.blind, change)
	if last := len(c.foreign) - 1; last >= 0 && c.foreign[last].to.IsZero() {
		c.foreign[last].to = change.to
	}
	if hasForeignField(crd) {
		c.foreign = append(c.foreign, span{from: change.from})
	}
	// An open watch would go on pruning by the old schema for some seconds.
	if c.poolWatch != nil {
		time.AfterFunc(300*time.Millisecond, c.poolWatch.Stop)
	}
}

func hasForeignField(crd *unstructured.Unstructured) bool {
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	for _, version := range versions {
		field, found, _ := unstructured.NestedMap(version.(map[string]any),
			"schema", "openAPIV3Schema", "properties", "status", "properties", "disruption")
		if description, _ := field["description"].(string); found && !strings.Contains(description, "Added by "+v1.Reporter) {
			return true
		}
	}
	return false
}
