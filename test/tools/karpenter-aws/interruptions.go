package main

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/karpenter-provider-aws/pkg/providers/sqs"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// These annotations on a NodeClaim say what the cloud does to its instance.
const (
	// interrupt has it take the instance back, with a warning.
	interrupt = "test.invalid/interrupt"
	// lose has the instance vanish with no message, as it does for a Karpenter without a queue.
	lose = "test.invalid/lose"
)

const (
	spotWarning = `{"version": "0", "source": "aws.ec2", "detail-type": "EC2 Spot Instance Interruption Warning", "detail": {"instance-id": %q}}`
	stateNotice = `{"version": "0", "source": "aws.ec2", "detail-type": "EC2 Instance State-change Notification", "detail": {"instance-id": %q, "state": %q}}`
)

// queue stands in for SQS, and feeds the provider's own interruption controller.
type queue struct {
	sqs.Provider
	kube      client.Client
	instances *instances
}

func (queue) Name() string { return "in-memory" }

func (queue) DeleteSQSMessage(context.Context, *sqstypes.Message) error { return nil }

func (q queue) GetSQSMessages(ctx context.Context) ([]*sqstypes.Message, error) {
	time.Sleep(500 * time.Millisecond)
	var claims karpv1.NodeClaimList
	if err := q.kube.List(ctx, &claims, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var messages []*sqstypes.Message
	for _, claim := range claims.Items {
		switch id := path.Base(claim.Status.ProviderID); {
		case claim.Status.ProviderID == "" || claim.DeletionTimestamp != nil:
		case claim.Annotations[interrupt] != "":
			messages = append(messages, &sqstypes.Message{Body: new(fmt.Sprintf(spotWarning, id))})
		case claim.Annotations[lose] != "":
			q.instances.lose(id)
			if err := removeNode(ctx, q.kube, id); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
		}
	}
	for _, change := range q.instances.takeChanges() {
		messages = append(messages, &sqstypes.Message{Body: new(fmt.Sprintf(stateNotice, change.id, change.state))})
	}
	return messages, nil
}

// removeNode does what follows the loss of an instance: its kubelet falls silent, and the cloud's controller deletes the Node.
func removeNode(ctx context.Context, kube client.Client, name string) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	patch := func(text string) client.Patch { return client.RawPatch(types.StrategicMergePatchType, []byte(text)) }
	return errors.Join(
		kube.Patch(ctx, node, patch(`{"metadata": {"annotations": {"test.invalid/own-status": "true"}}}`)),
		kube.Status().Patch(ctx, node, patch(`{"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}`)),
		kube.Delete(ctx, node),
	)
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
