package crd

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
)

// Rehearse returns what Patch would, after admission, and stores nothing.
func (c Client) Rehearse(ctx context.Context, crd *extension.CRD, ops []patch.Op) (*extension.CRD, error) {
	patched := &extension.CRD{}
	return patched, c.rest.Patch(types.JSONPatchType).Resource(resource).Name(extension.CRDName).Timeout(requestTimeout).
		Param("dryRun", metav1.DryRunAll).Body(patch.Locked(crd.ResourceVersion, ops...)).Do(ctx).Into(patched)
}
