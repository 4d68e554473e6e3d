// Command karpenter-azure is Karpenter with the real Azure provider, on that provider's in-memory APIs. It loads no
// Azure configuration, makes no Azure client and talks only to the cluster in KUBECONFIG. kwok plays the kubelets.
//
// The provider's own program and its package operator are no substitute: they load credentials, and call Azure.
package main

import (
	azureprovider "github.com/Azure/karpenter-provider-azure/pkg/cloudprovider"
	azurecontrollers "github.com/Azure/karpenter-provider-azure/pkg/controllers"
	classstatus "github.com/Azure/karpenter-provider-azure/pkg/controllers/nodeclass/status"
	azureoptions "github.com/Azure/karpenter-provider-azure/pkg/operator/options"
	azuretest "github.com/Azure/karpenter-provider-azure/pkg/test"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	coretest "sigs.k8s.io/karpenter/pkg/test"
)

// fixedOptions are those of the provider's own tests, which no flag or variable can point elsewhere.
type fixedOptions struct{ *azureoptions.Options }

func (fixedOptions) AddFlags(*options.FlagSet) {}

func (fixedOptions) Parse(*options.FlagSet, ...string) error { return nil }

func main() {
	settings := azuretest.Options()
	options.Injectables = []options.Injectable{&options.Options{}, fixedOptions{settings}}
	ctx, op := operator.NewOperator()
	kube, clientset := op.GetClient(), op.KubernetesInterface
	core := &coretest.Environment{Client: kube, KubernetesInterface: clientset}
	core.Config = op.GetConfig()
	azure := azuretest.NewEnvironment(ctx, core)

	vms := &machines{VMProvider: azure.VMInstanceProvider, azure: azure, kube: kube, failures: map[string]int{}}
	go vms.evict(ctx)
	provider := azureprovider.New(azure.InstanceTypesProvider, vms, azure.AKSMachineProvider, op.EventRecorder, kube,
		azure.ImageProvider, op.InstanceTypeStore)

	published := &releases{azure: azure}
	ofAzure := azurecontrollers.NewControllers(ctx, op.Manager, op.Clock, kube, op.EventRecorder, provider, vms,
		azure.AKSMachineProvider, published, azure.ImageProvider, azure.InstanceTypesProvider, azure.QuotaProvider,
		clientset, clientset, azure.DynamicInterface, azure.SubnetsAPI, azure.DiskEncryptionSetsAPI, nil,
		settings.NetworkPolicy, settings.NetworkPlugin)
	for i, controller := range ofAzure {
		if resolver, isResolver := controller.(*classstatus.Controller); isResolver {
			published.resolver, ofAzure[i] = resolver, published
		}
	}
	ofCore := controllers.NewControllers(ctx, op.Manager, op.Clock, kube, op.EventRecorder, provider, provider,
		state.NewCluster(op.Clock, kube, provider), op.InstanceTypeStore)
	op.WithControllers(ctx, append(ofCore, ofAzure...)...).Start(ctx)
}
