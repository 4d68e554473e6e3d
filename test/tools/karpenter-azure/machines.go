package main

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
	"github.com/Azure/karpenter-provider-azure/pkg/apis/v1beta1"
	"github.com/Azure/karpenter-provider-azure/pkg/fake"
	"github.com/Azure/karpenter-provider-azure/pkg/providers/instance"
	azuretest "github.com/Azure/karpenter-provider-azure/pkg/test"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
)

// These annotations on an AKSNodeClass say how its next VMs fail. They drift nothing.
const (
	// errorCode is Azure's, such as ZonalAllocationFailed.
	errorCode = "test.invalid/error-code"
	// failures is how many fail in all.
	failures = "test.invalid/failures"
	// failsAtOnce is "true" if Azure refuses the request itself. Otherwise it accepts that, and fails later.
	failsAtOnce = "test.invalid/fails-at-once"
)

// createTime is how long Azure works on a request that it has accepted.
const createTime = 5 * time.Second

// machines are the provider's own VMs, which here take time, can fail, and register a Node.
type machines struct {
	instance.VMProvider
	azure *azuretest.Environment
	kube  client.Client

	// mu keeps an error that is meant for one request from the others.
	mu sync.Mutex
	// failures counts those so far, by AKSNodeClass.
	failures map[string]int
}

func (m *machines) BeginCreate(
	ctx context.Context, class *v1beta1.AKSNodeClass, claim *karpv1.NodeClaim, types []*cloudprovider.InstanceType,
) (*instance.VirtualMachinePromise, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.planFailure(class)
	promise, err := m.VMProvider.BeginCreate(ctx, class, claim, types)
	if err != nil {
		return nil, err
	}
	key, created := client.ObjectKeyFromObject(claim), promise.WaitFunc
	promise.WaitFunc = func() error {
		time.Sleep(createTime)
		if err := created(); err != nil {
			return err
		}
		return m.register(ctx, key, *class.Status.KubernetesVersion)
	}
	return promise, nil
}

// planFailure tells the in-memory API how to answer the next request.
func (m *machines) planFailure(class *v1beta1.AKSNodeClass) {
	api := &m.azure.VirtualMachinesAPI.VirtualMachineCreateOrUpdateBehavior
	api.Reset()
	if wanted, _ := strconv.Atoi(class.Annotations[failures]); m.failures[class.Name] >= wanted {
		return
	}
	m.failures[class.Name]++
	code := class.Annotations[errorCode]
	lo.Ternary(class.Annotations[failsAtOnce] == "true", &api.BeginError, &api.Error).Set(&azcore.ResponseError{
		ErrorCode: code, RawResponse: &http.Response{Body: fake.CreateSDKErrorBody(code, "The VM was not created.")},
	})
}

func (m *machines) register(ctx context.Context, key client.ObjectKey, version string) error {
	var claim karpv1.NodeClaim
	err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err := m.kube.Get(ctx, key, &claim)
		return claim.Status.ProviderID != "", err
	})
	if err != nil || claim.DeletionTimestamp != nil {
		return client.IgnoreNotFound(err)
	}
	name := instance.GenerateResourceName(claim.Name)
	return m.kube.Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Annotations: map[string]string{"kwok.x-k8s.io/node": "fake"},
			Labels: lo.Assign(claim.Labels, map[string]string{corev1.LabelHostname: name}),
		},
		Spec: corev1.NodeSpec{
			ProviderID: claim.Status.ProviderID, Taints: []corev1.Taint{karpv1.UnregisteredNoExecuteTaint},
		},
		Status: corev1.NodeStatus{
			Capacity: claim.Status.Capacity, Allocatable: claim.Status.Allocatable,
			NodeInfo: corev1.NodeSystemInfo{KubeletVersion: "v" + version},
		},
	})
}

// List mends the placeholder in the in-memory API's IDs, with which garbage collection would match no VM to a NodeClaim.
func (m *machines) List(ctx context.Context) ([]*armcompute.VirtualMachine, error) {
	vms, err := m.VMProvider.List(ctx)
	for _, vm := range vms {
		vm.ID = new(strings.Replace(*vm.ID, "subscriptionID", m.azure.SubscriptionID, 1))
	}
	return vms, err
}
