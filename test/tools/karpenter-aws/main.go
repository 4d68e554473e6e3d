// Command karpenter-aws is Karpenter with the real AWS provider, on that provider's in-memory APIs. It loads no AWS
// configuration, makes no AWS client and talks only to the cluster in KUBECONFIG. kwok plays the kubelets.
//
// The provider's own programs are no substitute: they load credentials, and ask the instance metadata service.
package main

import (
	awsprovider "github.com/aws/karpenter-provider-aws/pkg/cloudprovider"
	"github.com/aws/karpenter-provider-aws/pkg/controllers/interruption"
	"github.com/aws/karpenter-provider-aws/pkg/controllers/nodeclass"
	nodeclasshash "github.com/aws/karpenter-provider-aws/pkg/controllers/nodeclass/hash"
	"github.com/aws/karpenter-provider-aws/pkg/fake"
	awstest "github.com/aws/karpenter-provider-aws/pkg/test"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator"
	coretest "sigs.k8s.io/karpenter/pkg/test"
)

func main() {
	ctx, op := operator.NewOperator()
	kube := op.GetClient()
	aws := awstest.NewEnvironment(ctx, &coretest.Environment{Client: kube, KubernetesInterface: op.KubernetesInterface})
	publishImages(ctx, kube, aws)
	indexInstances(ctx, op.Manager)
	caBundle := aws.LaunchTemplateProvider.CABundle

	ec2 := &instances{unavailable: aws.UnavailableOfferingsCache, byID: map[string]*machine{}, refusals: map[string]int{}}
	provider := &booter{kube: kube, instances: ec2, CloudProvider: awsprovider.New(aws.InstanceTypesProvider, ec2, op.EventRecorder, kube,
		aws.AMIProvider, aws.SecurityGroupProvider, aws.CapacityReservationProvider, aws.PlacementGroupProvider, op.InstanceTypeStore, caBundle)}
	all := append(
		controllers.NewControllers(ctx, op.Manager, op.Clock, kube, op.EventRecorder, provider, provider, state.NewCluster(op.Clock, kube, provider), op.InstanceTypeStore),
		interruption.NewController(kube, op.Clock, provider, op.EventRecorder, queue{kube: kube, instances: ec2}, nil, aws.UnavailableOfferingsCache, aws.CapacityReservationProvider),
		nodeclasshash.NewController(kube, caBundle),
		nodeclass.NewController(op.Clock, kube, provider, op.EventRecorder, fake.DefaultRegion, aws.SubnetProvider, aws.SecurityGroupProvider,
			aws.AMIProvider, aws.InstanceProfileProvider, aws.InstanceTypesProvider, aws.LaunchTemplateProvider, aws.CapacityReservationProvider,
			aws.PlacementGroupProvider, aws.EC2API, aws.ValidationCache, aws.RecreationCache, aws.AMIResolver, true),
	)
	op.WithControllers(ctx, all...).Start(ctx)
}
