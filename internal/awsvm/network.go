// Package awsvm builds networks, firewalls and machines on AWS. It knows nothing
// of what will run on them.
package awsvm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/scope"
)

// Network is the VPC and subnets in which a component's machines live.
type Network struct {
	VpcID     pulumi.StringOutput
	SubnetIDs pulumi.StringArrayOutput

	in       scope.Scope
	settings spec.AWS
	// routes must exist before a machine boots.
	routes []pulumi.Resource

	// Each lookup is made once, however many pools need it.
	partition             func() aws.GetPartitionResultOutput
	architectures, images map[string]pulumi.StringOutput
}

// Needs is what a new VPC has to provide.
type Needs struct {
	// InstanceTypes are all on offer in each of its zones.
	InstanceTypes []string
	// DNSNames makes EC2's names for the machines resolve. The provider waits 10 s for that.
	DNSNames bool
}

// NewNetwork adopts the user's VPC, or makes one.
func NewNetwork(in scope.Scope, settings spec.AWS, needs Needs) (*Network, error) {
	network := &Network{
		in: in, settings: settings, architectures: map[string]pulumi.StringOutput{}, images: map[string]pulumi.StringOutput{},
		partition: sync.OnceValue(func() aws.GetPartitionResultOutput {
			return aws.GetPartitionOutput(in.Ctx, aws.GetPartitionOutputArgs{}, in.Parent())
		}),
	}
	if settings.Network.VpcID != nil {
		network.adopt()
	} else if err := network.build(needs); err != nil {
		return nil, fmt.Errorf("network: %w", err)
	}
	return network, nil
}

// tags returns the user's tags and a Name.
func (n *Network) tags(name string) pulumi.StringMap {
	tags := pulumi.StringMap{"Name": pulumi.String(name)}
	maps.Copy(tags, n.settings.Tags)
	return tags
}

// adopt yields the subnets only once each is known to lie in the VPC.
func (n *Network) adopt() {
	n.VpcID = n.settings.Network.VpcID.ToStringOutput()
	n.SubnetIDs = pulumi.All(n.VpcID, n.settings.Network.SubnetIDs).ApplyT(func(given []any) (pulumi.StringArrayOutput, error) {
		vpc, ids := given[0].(string), given[1].([]string)
		if len(ids) == 0 {
			return pulumi.StringArrayOutput{}, errors.New("network.subnetIds: is empty")
		}
		checked := make(pulumi.StringArray, len(ids))
		for i, id := range ids {
			found := ec2.LookupSubnetOutput(n.in.Ctx, ec2.LookupSubnetOutputArgs{Id: pulumi.String(id)}, n.in.Parent())
			checked[i] = found.VpcId().ApplyT(func(actual string) (string, error) {
				if actual != vpc {
					return "", fmt.Errorf("network.subnetIds[%d]: %s is in %s, not in %s", i, id, actual, vpc)
				}
				return id, nil
			}).(pulumi.StringOutput)
		}
		return checked.ToStringArrayOutput(), nil
	}).(pulumi.StringArrayOutput)
}

const newSubnets = 3

func (n *Network) build(needs Needs) error {
	ctx, name, parent := n.in.Ctx, n.in.Name, n.in.Parent()
	cidr, err := netip.ParsePrefix(n.settings.Network.Cidr)
	if err != nil {
		return err
	}
	// The lookup comes first, so that an instance type on offer nowhere builds nothing.
	zones := n.zonesOffering(needs.InstanceTypes)
	// Left out rather than false, so that names which the user switches on stay on.
	var dnsNames pulumi.BoolPtrInput
	if needs.DNSNames {
		dnsNames = pulumi.Bool(true)
	}
	vpc, err := ec2.NewVpc(ctx, name("vpc"), &ec2.VpcArgs{
		CidrBlock:          zones.ApplyT(func([]string) string { return cidr.String() }).(pulumi.StringOutput),
		EnableDnsHostnames: dnsNames,
		Tags:               n.tags(name("vpc")),
	}, parent, pulumi.IgnoreChanges([]string{"cidrBlock"}))
	if err != nil {
		return err
	}
	n.VpcID = pulumi.StringArray{vpc.ID().ToStringOutput(), vpc.CidrBlock}.ToStringArrayOutput().ApplyT(func(vpc []string) (string, error) {
		if vpc[1] != cidr.String() {
			return "", fmt.Errorf("network.cidr: is %s, but the VPC was made with %s, and another would cost every machine", cidr, vpc[1])
		}
		return vpc[0], nil
	}).(pulumi.StringOutput)
	table, err := n.routeToInternet()
	if err != nil {
		return err
	}

	var ids pulumi.StringArray
	for i := range newSubnets {
		subnetName := name(fmt.Sprint("subnet", i))
		subnet, err := ec2.NewSubnet(ctx, subnetName, &ec2.SubnetArgs{
			VpcId:            n.VpcID,
			CidrBlock:        pulumi.String(quarter(cidr, i).String()),
			AvailabilityZone: nth(zones, i),
			Tags:             n.tags(subnetName),
			// A zone that AWS opens later must not move a subnet, and its machines with it.
		}, parent, pulumi.IgnoreChanges([]string{"availabilityZone"}))
		if err != nil {
			return err
		}
		routed, err := ec2.NewRouteTableAssociation(ctx, subnetName, &ec2.RouteTableAssociationArgs{
			SubnetId: subnet.ID(), RouteTableId: table.ID(),
		}, parent)
		if err != nil {
			return err
		}
		ids, n.routes = append(ids, subnet.ID().ToStringOutput()), append(n.routes, routed)
	}
	n.SubnetIDs = ids.ToStringArrayOutput()
	return nil
}

func (n *Network) routeToInternet() (*ec2.RouteTable, error) {
	ctx, name, parent := n.in.Ctx, n.in.Name("internet"), n.in.Parent()
	gateway, err := ec2.NewInternetGateway(ctx, name, &ec2.InternetGatewayArgs{VpcId: n.VpcID, Tags: n.tags(name)}, parent)
	if err != nil {
		return nil, err
	}
	table, err := ec2.NewRouteTable(ctx, name, &ec2.RouteTableArgs{VpcId: n.VpcID, Tags: n.tags(name)}, parent)
	if err != nil {
		return nil, err
	}
	route, err := ec2.NewRoute(ctx, name, &ec2.RouteArgs{
		RouteTableId: table.ID(), GatewayId: gateway.ID(), DestinationCidrBlock: pulumi.String(anywhere),
	}, parent)
	n.routes = append(n.routes, route)
	return table, err
}

// zonesOffering leaves out Local and Wavelength Zones, which an account opts in to.
func (n *Network) zonesOffering(instanceTypes []string) pulumi.StringArrayOutput {
	lists := pulumi.StringArrayArray{aws.GetAvailabilityZonesOutput(n.in.Ctx, aws.GetAvailabilityZonesOutputArgs{
		State: pulumi.String("available"),
		Filters: aws.GetAvailabilityZonesFilterArray{aws.GetAvailabilityZonesFilterArgs{
			Name: pulumi.String("zone-type"), Values: pulumi.ToStringArray([]string{"availability-zone"}),
		}},
	}, n.in.Parent()).Names()}
	instanceTypes = slices.Compact(slices.Sorted(slices.Values(instanceTypes)))
	for _, instanceType := range instanceTypes {
		lists = append(lists, ec2.GetInstanceTypeOfferingsOutput(n.in.Ctx, ec2.GetInstanceTypeOfferingsOutputArgs{
			LocationType: pulumi.String("availability-zone"),
			Filters: ec2.GetInstanceTypeOfferingsFilterArray{ec2.GetInstanceTypeOfferingsFilterArgs{
				Name: pulumi.String("instance-type"), Values: pulumi.ToStringArray([]string{instanceType}),
			}},
		}, n.in.Parent()).Locations())
	}
	return lists.ToStringArrayArrayOutput().ApplyT(func(lists [][]string) ([]string, error) {
		zones := slices.Sorted(slices.Values(lists[0]))
		for _, offered := range lists[1:] {
			zones = slices.DeleteFunc(zones, func(zone string) bool { return !slices.Contains(offered, zone) })
		}
		if len(zones) == 0 {
			return nil, fmt.Errorf("instanceType: no zone of this region offers %v", instanceTypes)
		}
		return zones, nil
	}).(pulumi.StringArrayOutput)
}

// nth takes from a list that is never empty, going round when it runs out.
func nth(list pulumi.StringArrayOutput, i int) pulumi.StringOutput {
	return list.ApplyT(func(list []string) string { return list[i%len(list)] }).(pulumi.StringOutput)
}

func quarter(whole netip.Prefix, i int) netip.Prefix {
	bits, start := whole.Bits()+2, whole.Addr().As4()
	binary.BigEndian.PutUint32(start[:], binary.BigEndian.Uint32(start[:])+uint32(i)<<(32-bits))
	return netip.PrefixFrom(netip.AddrFrom4(start), bits)
}
