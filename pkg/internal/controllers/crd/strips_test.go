package crd

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func TestStripsLeadToPause(t *testing.T) {
	for name, c := range map[string]struct{ minutes, pausesAt []int }{
		"three in ten minutes":          {[]int{0, 5, 10}, []int{10}},
		"three that are further apart":  {[]int{0, 6, 12, 18}, nil},
		"one soon after a pause":        {[]int{0, 1, 2, 65}, []int{2, 65}},
		"an upgrade long after a pause": {[]int{0, 1, 2, 120}, []int{2}},
	} {
		var s strips
		var pausesAt []int
		for _, minute := range c.minutes {
			if s.record(noon.Add(time.Duration(minute) * time.Minute)) {
				pausesAt = append(pausesAt, minute)
			}
		}
		NewWithT(t).Expect(pausesAt).To(Equal(c.pausesAt), name)
	}
}

func TestStripIsBlamedOnLastOtherManagerOfVersions(t *testing.T) {
	entry := func(manager string, minute time.Duration, fields string) metav1.ManagedFieldsEntry {
		at := metav1.NewTime(noon.Add(minute * time.Minute))
		return metav1.ManagedFieldsEntry{Manager: manager, Time: &at, FieldsV1: &metav1.FieldsV1{Raw: []byte(fields)}}
	}
	const versions = `{"f:spec":{"f:versions":{}}}`
	crd := &extension.CRD{ObjectMeta: metav1.ObjectMeta{ManagedFields: []metav1.ManagedFieldsEntry{
		entry("argocd-controller", 2, versions),
		entry("helm", 1, versions),
		entry("kube-apiserver", 3, `{"f:status":{"f:storedVersions":{}}}`),
		entry(v1.Reporter, 4, versions),
	}}}
	NewWithT(t).Expect(versionsManager(crd)).To(Equal("argocd-controller"))
}

func TestCacheTakesLowerVersionOnlyFromFreshList(t *testing.T) {
	g, c := NewWithT(t), &cache{onChange: func() {}}
	at := func(version string) *extension.CRD {
		return &extension.CRD{ObjectMeta: metav1.ObjectMeta{ResourceVersion: version}}
	}
	c.update(at("10"))
	c.Put(at("9"))
	g.Expect(c.get().ResourceVersion).To(Equal("10"))
	c.Replace([]*extension.CRD{at("3")})
	g.Expect(c.get().ResourceVersion).To(Equal("3"))
}
