package componentstest_test

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"testing"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-random/sdk/v4/go/random"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/components"
	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/components/spec"
)

const office = "198.51.100.7/32"

// database stands for a resource that the mocks know nothing of.
type database struct {
	pulumi.CustomResourceState
	Address pulumi.StringOutput `pulumi:"address"`
	ARN     pulumi.StringOutput `pulumi:"arn"`
}

func fleetWith(ctx *pulumi.Context, edit func(*components.SaltMinionFleetArgs)) error {
	args := &components.SaltMinionFleetArgs{Master: spec.SaltMaster{Create: true}, AWS: spec.AWS{AdminCidrs: []string{office}}}
	edit(args)
	_, err := components.NewSaltMinionFleet(ctx, "salt", args)
	return err
}

func TestAUsersOwnResourcesFeedAComponent(t *testing.T) {
	program := func(ctx *pulumi.Context) error {
		var db, key database
		list, listErr := ec2.NewManagedPrefixList(ctx, "vpn", &ec2.ManagedPrefixListArgs{AddressFamily: pulumi.String("IPv4"), MaxEntries: pulumi.Int(1)})
		network, networkErr := ec2.LookupVpc(ctx, &ec2.LookupVpcArgs{Default: new(true)})
		subnets, subnetsErr := ec2.GetSubnets(ctx, nil)
		other, otherErr := pulumi.NewStackReference(ctx, "other", nil)
		if err := errors.Join(listErr, networkErr, subnetsErr, otherErr,
			ctx.RegisterResource("aws:rds/instance:Instance", "db", nil, &db), ctx.RegisterResource("aws:kms/key:Key", "key", nil, &key)); err != nil {
			return err
		}
		ctx.Export("team", other.GetOutput(pulumi.String("team")))
		return fleetWith(ctx, func(args *components.SaltMinionFleetArgs) {
			args.AdminPrefixListIDs = pulumi.StringArray{list.ID()}
			args.Network = spec.Network{VpcID: pulumi.String(network.Id), SubnetIDs: pulumi.ToStringArray(subnets.Ids)}
			args.RootDisk.KMSKeyID, args.Grains = key.ARN, pulumi.Map{"db": db.Address}
		})
	}
	options := []componentstest.Option{
		componentstest.Outputs("aws:rds/instance:Instance", map[string]any{"address": "db.example.com"}),
		componentstest.Outputs("pulumi:pulumi:StackReference", map[string]any{"outputs": map[string]any{"team": "web"}}),
		componentstest.Outputs("aws:ec2/instance:Instance", map[string]any{"publicIp": "198.18.0.1"}),
		componentstest.Answer("aws:ec2/getSubnets:getSubnets", map[string]any{"ids": []string{"subnet-0a"}}),
	}

	stack := componentstest.Run(t, program, options...)
	minion, install := stack.Machine("salt-minion00"), stack.Step("salt-minion00-install")
	assert.Equal(t, "subnet-0a", minion.Text("subnetId"))
	assert.Regexp(t, `^arn:aws:kms:`, minion.Text("rootBlockDevice.kmsKeyId"))
	assert.Equal(t, []string{office, "vpn"}, stack.Admitted(minion, 22))
	assert.Contains(t, install.Text("stdin"), "db.example.com")
	assert.Equal(t, "198.18.0.1", install.Text("connection.host"))
	assert.Contains(t, install.Value("CONFIG"), "10.0.", "the master's private address is still the mocks'")

	preview := componentstest.Run(t, program, append(options, componentstest.Preview())...)
	assert.Empty(t, preview.Step("salt-minion00-install").Text("stdin"))
	assert.Equal(t, componentstest.Output{Value: "web", Known: true}, preview.Output("team"))
}

func TestAPreviewTakesAnUnknownSecretAtAnyDepth(t *testing.T) {
	stack := componentstest.Run(t, func(ctx *pulumi.Context) error {
		password, err := random.NewRandomPassword(ctx, "password", &random.RandomPasswordArgs{Length: pulumi.Int(8)})
		if err != nil {
			return err
		}
		secret := pulumi.ToSecret(password.Result).(pulumi.StringOutput)
		_, err = ec2.NewSecurityGroup(ctx, "group", &ec2.SecurityGroupArgs{
			Name: pulumi.String("known"),
			Tags: pulumi.StringMap{"hidden": secret},
			Ingress: ec2.SecurityGroupIngressArray{ec2.SecurityGroupIngressArgs{
				Description: secret, Protocol: pulumi.String("tcp"), FromPort: pulumi.Int(1), ToPort: pulumi.Int(1),
			}},
		})
		return err
	}, componentstest.Preview())

	group := stack.Named("group")
	assert.Equal(t, "known", group.Text("name"))
	assert.Nil(t, group.Input("tags.hidden"))
	assert.True(t, stack.DependsOn(group, stack.Named("password")))
}

func TestAdmittedReadsEveryKindOfAWSRule(t *testing.T) {
	stack := componentstest.Run(t, func(ctx *pulumi.Context) error {
		group, err := ec2.NewSecurityGroup(ctx, "extra", &ec2.SecurityGroupArgs{Ingress: ec2.SecurityGroupIngressArray{
			ec2.SecurityGroupIngressArgs{Protocol: pulumi.String("-1"), FromPort: pulumi.Int(0), ToPort: pulumi.Int(0), Self: pulumi.Bool(true)},
		}})
		if err != nil {
			return err
		}
		for i, rule := range [][2]string{{"ingress", "tcp"}, {"ingress", "udp"}, {"egress", "tcp"}} {
			_, ruleErr := ec2.NewSecurityGroupRule(ctx, fmt.Sprint("rule", i), &ec2.SecurityGroupRuleArgs{
				SecurityGroupId: group.ID(), Type: pulumi.String(rule[0]), Protocol: pulumi.String(rule[1]),
				FromPort: pulumi.Int(80), ToPort: pulumi.Int(90), CidrBlocks: pulumi.StringArray{pulumi.Sprintf("10.%d.0.0/16", i)},
			})
			err = errors.Join(err, ruleErr)
		}
		return errors.Join(err, fleetWith(ctx, func(args *components.SaltMinionFleetArgs) { args.SecurityGroupIDs = pulumi.StringArray{group.ID()} }))
	})

	minion := stack.Machine("salt-minion00")
	assert.Equal(t, []string{"10.0.0.0/16", "extra"}, stack.Admitted(minion, 90))
	assert.Equal(t, []string{"extra"}, stack.Admitted(minion, 91))
	assert.Equal(t, []string{office, "extra"}, stack.Admitted(minion, 22))
	assert.Equal(t, []string{"salt-minions"}, stack.Admitted(stack.Machine("salt-saltmaster"), 4505))
}

func TestAdmittedReadsIBMsRules(t *testing.T) {
	stack := componentstest.Run(t, func(ctx *pulumi.Context) error {
		_, err := components.NewICPCluster(ctx, "icp", &components.ICPClusterArgs{IBM: spec.IBM{AdminCidrs: []string{office}, Datacenter: "dal10"}})
		return err
	})

	assert.Contains(t, stack.Admitted(stack.Machine("icp-boot"), 22), office)
	assert.NotContains(t, stack.Admitted(stack.Machine("icp-boot"), 23), office)
	assert.Equal(t, []string{"icp-cluster-priv-group", "icp-cluster-pub-group"}, stack.Admitted(stack.Machine("icp-worker01"), 22))
}

// complaints is a test that only collects its errors.
type complaints struct {
	testing.TB
	said []any
}

func (c *complaints) Error(args ...any) { c.said = append(c.said, args...) }

func TestAQuestionWithoutAnAnswerFailsTheTest(t *testing.T) {
	program := func(ctx *pulumi.Context) error { return fleetWith(ctx, func(*components.SaltMinionFleetArgs) {}) }
	test := &complaints{TB: t}

	stack := componentstest.Run(test, program)
	stack.DependsOn(stack.Machine("salt-minion00"), stack.Named("misspelt"))
	stack.Admitted(stack.Named("misspelt"), 22)
	stack.Machine("misspelt")
	stack.Output("misspelt")
	stack.Step("misspelt").Value("CONFIG")
	stack.Step("salt-minion00-install").Value("MISSPELT")
	preview := componentstest.Run(test, program, componentstest.Preview())
	preview.Admitted(preview.Machine("salt-minion00"), 22)

	assert.Equal(t, []any{
		"componentstest: DependsOn was given a resource that the program did not register",
		"componentstest: Admitted was given a resource that the program did not register",
		"componentstest: the program registered no machine misspelt",
		"componentstest: the program exported no output misspelt",
		"componentstest: the program registered no step misspelt",
		"componentstest: step salt-minion00-install has no known value MISSPELT",
		"componentstest: Admitted needs IDs, which are unknown in a preview",
	}, test.said)
}

func TestCertificatesParseAndAreTheSameInEveryRun(t *testing.T) {
	program := func(ctx *pulumi.Context) error {
		cluster, err := components.NewRancherCluster(ctx, "rancher", &components.RancherClusterArgs{AWS: spec.AWS{AdminCidrs: []string{office}}})
		if err == nil {
			ctx.Export("ca", cluster.CACertificate)
		}
		return err
	}

	ca := componentstest.Run(t, program).Output("ca").Value
	block, _ := pem.Decode([]byte(ca.(string)))
	require.NotNil(t, block)
	_, err := x509.ParseCertificate(block.Bytes)
	require.NoError(t, err)
	assert.Equal(t, ca, componentstest.Run(t, program).Output("ca").Value)
}

func TestAProgramNamesItsOwnVPCAndSubnets(t *testing.T) {
	subnets := []string{"subnet-01", "subnet-02"}
	stack := componentstest.Run(t, func(ctx *pulumi.Context) error {
		ctx.Export("zone", ec2.LookupSubnetOutput(ctx, ec2.LookupSubnetOutputArgs{Id: pulumi.String(subnets[1])}).AvailabilityZone())
		return fleetWith(ctx, func(args *components.SaltMinionFleetArgs) {
			args.Network = spec.Network{VpcID: pulumi.String("vpc-0abc"), SubnetIDs: pulumi.ToStringArray(subnets)}
		})
	}, componentstest.Subnets("vpc-0abc", subnets...))

	assert.Contains(t, subnets, stack.Machine("salt-minion00").Text("subnetId"))
	assert.Equal(t, "us-east-1b", stack.Output("zone").Value)
}
