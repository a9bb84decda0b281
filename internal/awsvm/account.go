package awsvm

import (
	"maps"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Region looks up the provider's region.
func (n *Network) Region() pulumi.StringOutput {
	return aws.GetRegionOutput(n.in.Ctx, aws.GetRegionOutputArgs{}, n.in.Parent()).Name()
}

// Partition looks up the second field of the account's ARNs.
func (n *Network) Partition() pulumi.StringOutput { return n.partition().Partition() }

// Ranges returns the VPC's IPv4 ranges.
func (n *Network) Ranges() pulumi.StringArrayOutput {
	if n.settings.Network.VpcID == nil {
		return pulumi.ToStringArray([]string{n.settings.Network.Cidr}).ToStringArrayOutput()
	}
	vpc := ec2.LookupVpcOutput(n.in.Ctx, ec2.LookupVpcOutputArgs{Id: n.VpcID}, n.in.Parent())
	return vpc.CidrBlockAssociations().ApplyT(func(blocks []ec2.GetVpcCidrBlockAssociation) []string {
		var ranges []string
		for _, block := range blocks {
			if block.State == "associated" {
				ranges = append(ranges, block.CidrBlock)
			}
		}
		return ranges
	}).(pulumi.StringArrayOutput)
}

// Require keeps every later firewall and machine waiting for a check, and from
// being touched if it fails.
func (n *Network) Require(check pulumi.Output) {
	n.VpcID = pulumi.All(n.VpcID, check).ApplyT(func(both []any) string { return both[0].(string) }).(pulumi.StringOutput)
}

// Without returns the same network, for resources that must not have one of its tags.
func (n *Network) Without(tag string) *Network {
	plain := *n
	plain.settings.Tags = maps.Clone(n.settings.Tags)
	delete(plain.settings.Tags, tag)
	return &plain
}
