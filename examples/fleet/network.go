package main

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// instanceType is Muster's default.
const instanceType = "m6i.large"

type subnet struct{ id, vpcID pulumi.StringOutput }

// newPublicSubnet makes a VPC with one subnet, routed to the internet.
func newPublicSubnet(ctx *pulumi.Context) (subnet, error) {
	network, err := ec2.NewVpc(ctx, "main", &ec2.VpcArgs{CidrBlock: pulumi.String("10.20.0.0/16")})
	if err != nil {
		return subnet{}, err
	}
	zone, err := zoneOffering(ctx, instanceType)
	if err != nil {
		return subnet{}, err
	}
	public, err := ec2.NewSubnet(ctx, "public", &ec2.SubnetArgs{
		VpcId: network.ID(), CidrBlock: pulumi.String("10.20.0.0/24"), AvailabilityZone: pulumi.String(zone),
	}, pulumi.IgnoreChanges([]string{"availabilityZone"})) // a later answer must not move the subnet
	if err != nil {
		return subnet{}, err
	}
	gateway, err := ec2.NewInternetGateway(ctx, "gateway", &ec2.InternetGatewayArgs{VpcId: network.ID()})
	if err != nil {
		return subnet{}, err
	}
	table, err := ec2.NewRouteTable(ctx, "routes", &ec2.RouteTableArgs{VpcId: network.ID()})
	if err != nil {
		return subnet{}, err
	}
	route, err := ec2.NewRoute(ctx, "internet", &ec2.RouteArgs{
		RouteTableId: table.ID(), DestinationCidrBlock: pulumi.String("0.0.0.0/0"), GatewayId: gateway.ID(),
	})
	if err != nil {
		return subnet{}, err
	}
	routed, err := ec2.NewRouteTableAssociation(ctx, "public-routes", &ec2.RouteTableAssociationArgs{
		RouteTableId: route.RouteTableId, SubnetId: public.ID(),
	})
	if err != nil {
		return subnet{}, err
	}
	// The association's copy of the ID makes machines wait for their route.
	return subnet{id: routed.SubnetId.Elem(), vpcID: public.VpcId}, nil
}

// zoneOffering picks a zone, since the one that AWS would pick may lack the instance type.
func zoneOffering(ctx *pulumi.Context, instanceType string) (string, error) {
	offers, err := ec2.GetInstanceTypeOfferings(ctx, &ec2.GetInstanceTypeOfferingsArgs{
		LocationType: new("availability-zone"),
		Filters:      []ec2.GetInstanceTypeOfferingsFilter{{Name: "instance-type", Values: []string{instanceType}}},
	})
	if err != nil {
		return "", err
	}
	if len(offers.Locations) == 0 {
		return "", fmt.Errorf("aws:region: has no zone that offers %s", instanceType)
	}
	return slices.Min(offers.Locations), nil
}
