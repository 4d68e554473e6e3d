package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	awstest "github.com/aws/karpenter-provider-aws/pkg/test"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// published on an EC2NodeClass is a number N. The cloud then also has the images CLASS-v1 to CLASS-vN, with the tag family=CLASS.
const published = "test.invalid/published"

// publishImages gives the cloud ami-11111111111111111 to ami-99999999999999999, named node-v1 to node-v9, and those that tests publish.
func publishImages(ctx context.Context, kube client.Client, aws *awstest.Environment) {
	count := 0
	update := func(ctx context.Context) {
		var images []ec2types.Image
		for n := 1; n <= 9; n++ {
			images = append(images, image(strings.Repeat(fmt.Sprint(n), 17), "node", n))
		}
		var classes awsv1.EC2NodeClassList
		// This fails until the cache has started.
		_ = kube.List(ctx, &classes)
		for _, class := range classes.Items {
			newest, _ := strconv.Atoi(class.Annotations[published])
			for n := 1; n <= newest; n++ {
				images = append(images, image(fmt.Sprintf("%.8x%d", sha256.Sum256([]byte(class.Name)), n), class.Name, n))
			}
		}
		if len(images) != count {
			count = len(images)
			aws.EC2API.DescribeImagesOutput.Set(&ec2.DescribeImagesOutput{Images: images})
			aws.AMICache.Flush()
		}
	}
	update(ctx)
	go wait.UntilWithContext(ctx, update, 500*time.Millisecond)
}

func image(id, family string, version int) ec2types.Image {
	return ec2types.Image{
		ImageId: new("ami-" + id), Name: new(fmt.Sprint(family, "-v", version)), Tags: []ec2types.Tag{{Key: new("family"), Value: &family}},
		CreationDate: new(fmt.Sprintf("2026-01-%02dT00:00:00Z", version)), Architecture: "x86_64", State: ec2types.ImageStateAvailable,
	}
}
