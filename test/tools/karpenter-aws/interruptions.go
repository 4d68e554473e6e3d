package main

import (
	"context"
	"fmt"
	"path"
	"time"

	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/karpenter-provider-aws/pkg/providers/sqs"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// interrupt on a NodeClaim has the cloud take its instance back.
const interrupt = "test.invalid/interrupt"

const spotWarning = `{"version": "0", "source": "aws.ec2", "detail-type": "EC2 Spot Instance Interruption Warning", "detail": {"instance-id": %q}}`

// queue stands in for SQS, and feeds the provider's own interruption controller.
type queue struct {
	sqs.Provider
	kube client.Client
}

func (queue) Name() string { return "in-memory" }

func (queue) DeleteSQSMessage(context.Context, *sqstypes.Message) error { return nil }

func (q queue) GetSQSMessages(ctx context.Context) ([]*sqstypes.Message, error) {
	time.Sleep(500 * time.Millisecond)
	var claims karpv1.NodeClaimList
	err := q.kube.List(ctx, &claims, client.UnsafeDisableDeepCopy)
	return lo.FilterMap(claims.Items, func(claim karpv1.NodeClaim, _ int) (*sqstypes.Message, bool) {
		isDue := claim.Annotations[interrupt] != "" && claim.Status.ProviderID != "" && claim.DeletionTimestamp == nil
		return &sqstypes.Message{Body: new(fmt.Sprintf(spotWarning, path.Base(claim.Status.ProviderID)))}, isDue
	}), err
}

// indexInstances adds the indexes by which that controller finds a NodeClaim and its Node.
func indexInstances(ctx context.Context, m manager.Manager) {
	lo.Must0(m.GetFieldIndexer().IndexField(ctx, &karpv1.NodeClaim{}, "status.instanceID", func(o client.Object) []string {
		return []string{path.Base(o.(*karpv1.NodeClaim).Status.ProviderID)}
	}))
	lo.Must0(m.GetFieldIndexer().IndexField(ctx, &corev1.Node{}, "spec.instanceID", func(o client.Object) []string {
		return []string{path.Base(o.(*corev1.Node).Spec.ProviderID)}
	}))
}
