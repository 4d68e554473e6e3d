package main

import (
	"context"
	"time"

	awsprovider "github.com/aws/karpenter-provider-aws/pkg/cloudprovider"
	"github.com/aws/karpenter-provider-aws/pkg/utils"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// booter is the AWS provider, whose instances register a Node once they have booted.
type booter struct {
	*awsprovider.CloudProvider
	kube      client.Client
	instances *instances
}

func (b *booter) Create(ctx context.Context, claim *karpv1.NodeClaim) (*karpv1.NodeClaim, error) {
	launched, err := b.CloudProvider.Create(ctx, claim)
	if err != nil {
		return nil, err
	}
	id := lo.Must(utils.ParseInstanceID(launched.Status.ProviderID))
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: id, Annotations: map[string]string{"kwok.x-k8s.io/node": "fake"},
			Labels: lo.Assign(launched.Labels, map[string]string{corev1.LabelHostname: id}),
		},
		Spec:   corev1.NodeSpec{ProviderID: launched.Status.ProviderID, Taints: []corev1.Taint{karpv1.UnregisteredNoExecuteTaint}},
		Status: corev1.NodeStatus{Capacity: launched.Status.Capacity.DeepCopy(), Allocatable: launched.Status.Allocatable.DeepCopy()},
	}
	time.AfterFunc(lo.Must(b.instances.lookUp(id)).bootTime, func() {
		if m, err := b.instances.lookUp(id); err != nil || !m.goneTime.IsZero() {
			return
		}
		if err := b.kube.Create(context.WithoutCancel(ctx), node); err != nil {
			log.FromContext(ctx).Error(err, "registering a node")
		}
	})
	return launched, nil
}
