// Command fleet is a Pulumi program with a Salt fleet among its other resources.
// The fleet takes a VPC and a password from them, and they take its outputs.
package main

import (
	"errors"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/vpc"
	"github.com/pulumi/pulumi-random/sdk/v4/go/random"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/muster/muster/components"
	"github.com/muster/muster/components/spec"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	settings := config.New(ctx, "")
	adminCidr, err := settings.Try("adminCidr")
	var mirror spec.SaltRepository
	if err := errors.Join(err, settings.GetObject("saltRepository", &mirror)); err != nil {
		return err
	}
	subnet, err := newPublicSubnet(ctx)
	if err != nil {
		return err
	}
	password, err := random.NewRandomPassword(ctx, "database-password", &random.RandomPasswordArgs{Length: pulumi.Int(24)})
	if err != nil {
		return err
	}

	fleet, err := components.NewSaltMinionFleet(ctx, "web", &components.SaltMinionFleetArgs{
		Master:       spec.SaltMaster{Create: true},
		Version:      settings.Get("saltVersion"),
		Repository:   mirror,
		MinionConfig: pulumi.Map{"postgres.pass": password.Result},
		AWS: spec.AWS{
			AdminCidrs: []string{adminCidr},
			Network:    spec.Network{VpcID: subnet.vpcID, SubnetIDs: pulumi.StringArray{subnet.id}},
		},
	})
	if err != nil {
		return err
	}

	ctx.Export("salt", fleet.Outputs())
	ctx.Export("databasePassword", password.Result)
	return newDatabaseFirewall(ctx, subnet.vpcID, fleet.SecurityGroupID)
}

// newDatabaseFirewall makes a security group that admits only the clients to PostgreSQL.
func newDatabaseFirewall(ctx *pulumi.Context, vpcID, clients pulumi.StringOutput) error {
	group, err := ec2.NewSecurityGroup(ctx, "database", &ec2.SecurityGroupArgs{VpcId: vpcID})
	if err != nil {
		return err
	}
	_, err = vpc.NewSecurityGroupIngressRule(ctx, "database-clients", &vpc.SecurityGroupIngressRuleArgs{
		SecurityGroupId:           group.ID(),
		ReferencedSecurityGroupId: clients,
		IpProtocol:                pulumi.String("tcp"),
		FromPort:                  pulumi.Int(5432),
		ToPort:                    pulumi.Int(5432),
	})
	return err
}
