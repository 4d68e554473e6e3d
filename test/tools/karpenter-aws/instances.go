package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	awscache "github.com/aws/karpenter-provider-aws/pkg/cache"
	"github.com/aws/karpenter-provider-aws/pkg/providers/amifamily"
	"github.com/aws/karpenter-provider-aws/pkg/providers/instance"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// These annotations on an EC2NodeClass say how its next instances behave. They drift nothing.
const (
	// bootTime is a duration, until the Node registers.
	bootTime = "test.invalid/boot-time"
	// shutdownTime is a duration, from the request to terminate until the instance is gone.
	shutdownTime = "test.invalid/shutdown-time"
	// refusals is how many launches are refused in all. The provider hides each one's offering for three minutes.
	refusals = "test.invalid/refusals"
	// extraGroup is a security group that something outside Karpenter adds to each instance.
	extraGroup = "test.invalid/extra-security-group"
)

type machine struct {
	instance.Instance
	bootTime, shutdownTime time.Duration
	goneTime               time.Time
}

// instances stands in for the provider's calls to EC2 about instances, and for nothing else.
type instances struct {
	unavailable *awscache.UnavailableOfferings

	mu   sync.Mutex
	byID map[string]*machine
	// refusals counts those so far, by EC2NodeClass.
	refusals map[string]int
	// changes are those that the queue has yet to deliver.
	changes []stateChange
}

type stateChange struct {
	id    string
	state ec2types.InstanceStateName
	time  time.Time
}

func (e *instances) Create(ctx context.Context, class *awsv1.EC2NodeClass, claim *karpv1.NodeClaim, tags map[string]string,
	types []*cloudprovider.InstanceType,
) (*instance.Instance, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	needs := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	chosen, isOffered := lo.Find(cloudprovider.InstanceTypes(types).Compatible(needs).OrderByPrice(needs), func(t *cloudprovider.InstanceType) bool {
		return needs.IsCompatible(t.Requirements, scheduling.AllowUndefinedWellKnownLabels)
	})
	if !isOffered {
		return nil, cloudprovider.NewInsufficientCapacityError(errors.New("all requested instance types were unavailable during launch"))
	}
	offering := chosen.Offerings.Available().Compatible(needs).Cheapest()
	if wanted, _ := strconv.Atoi(class.Annotations[refusals]); e.refusals[class.Name] < wanted {
		e.refusals[class.Name]++
		e.unavailable.MarkUnavailable(ctx, ec2types.InstanceType(chosen.Name), offering.Zone(), offering.CapacityType(), nil)
		return nil, cloudprovider.NewInsufficientCapacityError(errors.New("with fleet error(s), InsufficientInstanceCapacity"))
	}
	subnet, _ := lo.Find(class.Status.Subnets, func(s awsv1.Subnet) bool { return s.Zone == offering.Zone() })
	m := &machine{Instance: instance.Instance{
		ID: fmt.Sprintf("i-%017x", rand.Uint64()), State: ec2types.InstanceStateNameRunning, LaunchTime: time.Now(), Tags: tags,
		ImageID: lo.FirstOrEmpty(lo.Keys(amifamily.MapToInstanceTypes([]*cloudprovider.InstanceType{chosen}, class.Status.AMIs))),
		Type:    ec2types.InstanceType(chosen.Name), Zone: offering.Zone(), CapacityType: offering.CapacityType(), Tenancy: "default",
		SubnetID: subnet.ID, SecurityGroupIDs: lo.Map(class.Status.SecurityGroups, func(g awsv1.SecurityGroup, _ int) string { return g.ID }),
	}}
	if group := class.Annotations[extraGroup]; group != "" {
		m.SecurityGroupIDs = append(m.SecurityGroupIDs, group)
	}
	m.bootTime, _ = time.ParseDuration(class.Annotations[bootTime])
	m.shutdownTime, _ = time.ParseDuration(class.Annotations[shutdownTime])
	e.byID[m.ID] = m
	e.changes = append(e.changes, stateChange{m.ID, ec2types.InstanceStateNamePending, m.LaunchTime}, stateChange{m.ID, m.State, m.LaunchTime})
	return new(m.Instance), nil
}

// lookUp returns a copy of a machine that has not finished shutting down.
func (e *instances) lookUp(id string) (machine, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if m := e.byID[id]; m != nil && m.exists() {
		return *m, nil
	}
	return machine{}, cloudprovider.NewNodeClaimNotFoundError(errors.New("instance not found"))
}

func (m *machine) exists() bool { return m.goneTime.IsZero() || time.Now().Before(m.goneTime) }

func (e *instances) Get(_ context.Context, id string, _ ...instance.Options) (*instance.Instance, error) {
	m, err := e.lookUp(id)
	return &m.Instance, err
}

func (e *instances) List(context.Context) ([]*instance.Instance, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return lo.FilterMapToSlice(e.byID, func(_ string, m *machine) (*instance.Instance, bool) { return new(m.Instance), m.exists() }), nil
}

func (e *instances) Delete(_ context.Context, id string) error {
	if _, err := e.lookUp(id); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if m := e.byID[id]; m.goneTime.IsZero() {
		m.State, m.goneTime = ec2types.InstanceStateNameShuttingDown, time.Now().Add(m.shutdownTime)
		e.changes = append(e.changes, stateChange{id, m.State, time.Now()}, stateChange{id, ec2types.InstanceStateNameTerminated, m.goneTime})
	}
	return nil
}

// lose ends an instance at once, and reports no change.
func (e *instances) lose(id string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if m := e.byID[id]; m != nil && m.exists() {
		m.goneTime = time.Now()
	}
}

// takeChanges returns each change once it has happened.
func (e *instances) takeChanges() (due []stateChange) {
	e.mu.Lock()
	defer e.mu.Unlock()
	due, e.changes = lo.FilterReject(e.changes, func(c stateChange, _ int) bool { return !c.time.After(time.Now()) })
	return due
}

func (e *instances) CreateTags(context.Context, string, map[string]string) error { return nil }
