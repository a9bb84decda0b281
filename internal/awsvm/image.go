package awsvm

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// canonical is the account that publishes Ubuntu, in each of AWS's partitions.
var canonical = map[string]string{"aws": "099720109477", "aws-us-gov": "513442679011", "aws-cn": "837727238323"}

// once returns what was looked up for an instance type before, or else looks it up.
func once(known map[string]pulumi.StringOutput, instanceType string, lookUp func(string) pulumi.StringOutput) pulumi.StringOutput {
	if _, ok := known[instanceType]; !ok {
		known[instanceType] = lookUp(instanceType)
	}
	return known[instanceType]
}

// architecture looks up whether an instance type runs amd64 or arm64.
func (n *Network) architecture(instanceType string) pulumi.StringOutput {
	supported := ec2.GetInstanceTypeOutput(n.in.Ctx, ec2.GetInstanceTypeOutputArgs{InstanceType: pulumi.String(instanceType)}, n.in.Parent())
	return supported.SupportedArchitectures().ApplyT(func(architectures []string) (string, error) {
		switch {
		case slices.Contains(architectures, "x86_64"):
			return "amd64", nil
		case slices.Contains(architectures, "arm64"):
			return "arm64", nil
		}
		return "", fmt.Errorf("instanceType: %s runs %v, and Muster supports amd64 and arm64", instanceType, architectures)
	}).(pulumi.StringOutput)
}

// ubuntu looks up the newest Ubuntu 24.04 that the instance type can run.
func (n *Network) ubuntu(instanceType string) pulumi.StringOutput {
	pattern := pulumi.Sprintf("ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-%s-server-*", once(n.architectures, instanceType, n.architecture))
	owner := n.Partition().ApplyT(func(partition string) (string, error) {
		if canonical[partition] == "" {
			return "", fmt.Errorf("ami: is required in partition %s, where Canonical's account is not known", partition)
		}
		return canonical[partition], nil
	}).(pulumi.StringOutput)
	return ec2.LookupAmiOutput(n.in.Ctx, ec2.LookupAmiOutputArgs{
		Owners:     pulumi.StringArray{owner},
		MostRecent: pulumi.Bool(true),
		Filters:    ec2.GetAmiFilterArray{ec2.GetAmiFilterArgs{Name: pulumi.String("name"), Values: pulumi.StringArray{pattern}}},
	}, n.in.Parent()).ImageId()
}
