package crd

import (
	"sync"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
)

// cache holds the newest known version of the CRD, whether the watch or a response brought it.
type cache struct {
	onChange func()

	mu  sync.Mutex
	crd *extension.CRD
}

// get returns nil if the CRD is gone or has not been read yet.
func (c *cache) get() *extension.CRD {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.crd
}

// update takes a version, unless a newer one is known.
func (c *cache) update(crd *extension.CRD) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.crd != nil {
		if order, _ := resourceversion.CompareResourceVersion(crd.ResourceVersion, c.crd.ResourceVersion); order < 0 {
			return
		}
	}
	c.crd = crd
}

func (c *cache) Put(crd *extension.CRD) {
	c.update(crd)
	c.onChange()
}

func (c *cache) Delete(*extension.CRD) { c.Replace(nil) }

// Replace takes a fresh list as the truth, even if its version is lower, as after a restore of etcd.
func (c *cache) Replace(crds []*extension.CRD) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.crd = lo.FirstOrEmpty(crds)
	c.onChange()
}
