package main

import (
	"errors"
	"fmt"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/iam"
	"github.com/pulumi/pulumi-command/sdk/go/command/remote"
	"github.com/pulumi/pulumi-tls/sdk/v5/go/tls"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

// runBare is the least that any Pulumi program costs: machines like Muster's, with two trivial steps on each.
func runBare() error {
	return pulumi.RunErr(func(ctx *pulumi.Context) error {
		key, keyErr := tls.NewPrivateKey(ctx, "login", &tls.PrivateKeyArgs{Algorithm: pulumi.String("ED25519")})
		vpc, err := ec2.NewVpc(ctx, "main", &ec2.VpcArgs{CidrBlock: pulumi.String("10.50.0.0/16")})
		role, roleErr := iam.NewRole(ctx, "main", &iam.RoleArgs{AssumeRolePolicy: pulumi.String(
			`{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}]}`)})
		if err := errors.Join(keyErr, err, roleErr); err != nil {
			return err
		}
		subnet, subnetErr := ec2.NewSubnet(ctx, "main", &ec2.SubnetArgs{VpcId: vpc.ID(), CidrBlock: pulumi.String("10.50.0.0/20")})
		group, err := ec2.NewSecurityGroup(ctx, "main", &ec2.SecurityGroupArgs{VpcId: vpc.ID()})
		profile, profileErr := iam.NewInstanceProfile(ctx, "main", &iam.InstanceProfileArgs{Role: role.Name})
		if err := errors.Join(subnetErr, err, profileErr); err != nil {
			return err
		}
		for n := range config.RequireInt(ctx, "nodes") {
			name := fmt.Sprint("node-", n)
			tags := pulumi.StringMap{"Name": pulumi.String(name)}
			machine, err := ec2.NewInstance(ctx, name, &ec2.InstanceArgs{
				Ami: pulumi.String("ami-00000000000000003"), InstanceType: pulumi.String("t3.large"), Tags: tags,
				SubnetId: subnet.ID(), VpcSecurityGroupIds: pulumi.StringArray{group.ID()}, IamInstanceProfile: profile.Name,
				AssociatePublicIpAddress: pulumi.Bool(true), SourceDestCheck: pulumi.Bool(false),
				MetadataOptions: ec2.InstanceMetadataOptionsArgs{HttpTokens: pulumi.String("required")},
				RootBlockDevice: ec2.InstanceRootBlockDeviceArgs{VolumeSize: pulumi.Int(50), Encrypted: pulumi.Bool(true), Tags: tags},
				UserData:        pulumi.Sprintf("#cloud-config\nhostname: %s\nssh_authorized_keys: [%q]", name, key.PublicKeyOpenssh),
			})
			if err != nil {
				return err
			}
			var previous pulumi.Resource = machine
			for _, step := range []string{"-boot", "-install"} {
				previous, err = remote.NewCommand(ctx, name+step, &remote.CommandArgs{
					Connection: remote.ConnectionArgs{Host: machine.PublicIp, PrivateKey: key.PrivateKeyOpenssh},
					Create:     pulumi.String("true"),
				}, pulumi.DependsOn([]pulumi.Resource{previous}))
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}
