package awsvm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
)

// ignored lists the inputs whose change would replace a machine unasked. A
// machine replaced for another reason takes today's values for them.
func (p *Pool) ignored(name string) []string {
	ignored := []string{
		"userDataBase64",
		// A longer list of subnets gives most machines another turn.
		"subnetId",
		// A stopped machine reports false.
		"associatePublicIpAddress",
	}
	if p.Settings.AMI == nil || p.Precious {
		ignored = append(ignored, "ami")
	}
	if p.Precious {
		ignored = append(ignored, "rootBlockDevice.kmsKeyId")
	}
	if slices.Contains(p.Outdated, name) {
		ignored = append(ignored, "instanceType")
	}
	return ignored
}

// Market says how a machine is bought, and a change of it replaces the machine. The
// provider would miss that: it takes no market options for no change, and would try
// to stop a spot instance to resize it.
func Market(machine spec.Machine) pulumi.String {
	if machine.Spot {
		return pulumi.String("spot " + machine.InstanceType)
	}
	return "on demand"
}

// guardedType returns the instance type, unless it is of another architecture than
// a precious machine was made with. The provider would replace the machine for that.
func (p *Pool) guardedType(name string) (pulumi.StringPtrInput, error) {
	network, instanceType := p.Firewall.network, p.Settings.InstanceType
	if !p.Precious {
		return pulumi.String(instanceType), nil
	}
	architecture := once(network.architectures, instanceType, network.architecture)
	first, err := pulumi.NewStash(network.in.Ctx, network.in.Name(name+"-architecture"), &pulumi.StashArgs{Input: architecture}, network.in.Parent())
	if err != nil {
		return nil, err
	}
	return pulumi.All(first.Output, architecture, first.URN()).ApplyT(func(known []any) (string, error) {
		if known[0] != known[1] && !slices.Contains(p.Outdated, name) {
			return "", p.outdatedError(name, fmt.Sprintf("is %s, and instanceType is now %s, which is %s. Undo that", known[0], instanceType, known[1]), known[2])
		}
		return instanceType, nil
	}).(pulumi.StringOutput), nil
}

func (p *Pool) driftError(name, drift string, urn any) error {
	return errors.New(strings.TrimSpace(fmt.Sprintf("%s %s. Or have the machine and its disk replaced: pulumi up --replace '%s'\n%s", name, drift, urn, p.Loss)))
}

// outdatedError is driftError for what a successor would mend.
func (p *Pool) outdatedError(name, drift string, urn any) error {
	if p.Succession == "" {
		return p.driftError(name, drift, urn)
	}
	return fmt.Errorf("%s %s. Or %s", name, drift, p.Succession)
}

// guardedAddress returns the address for SSH, unless an ignored input has drifted
// from what the user asks for. Every step needs the address, so that fails the
// preview rather than go unnoticed.
func (p *Pool) guardedAddress(name string, instance *ec2.Instance) pulumi.StringOutput {
	network := p.Firewall.network
	private := network.settings.Network.Private
	outdated := pulumi.StringArray{
		pulumi.All(instance.SubnetId, network.SubnetIDs).ApplyT(func(known []any) string {
			subnet := known[0].(string)
			return unless(slices.Contains(known[1].([]string), subnet), "is in "+subnet+", which is no longer one of the network's subnets. Undo that")
		}).(pulumi.StringOutput),
	}
	guards := pulumi.StringArray{
		instance.PublicIp.ApplyT(func(address string) string {
			if private {
				return unless(address == "", "has a public address, but the network is now private. Undo that")
			}
			return unless(address != "", "has no public address. If it is stopped, start it and run pulumi up --refresh, or remove it; "+
				"if the network was private, undo that change")
		}).(pulumi.StringOutput),
	}
	if p.Settings.InstanceProfile == nil {
		// The provider takes no profile for no change, which would leave a role that the user has revoked.
		guards = append(guards, instance.IamInstanceProfile.ApplyT(func(profile string) string {
			return unless(profile == "", "has instance profile "+profile+", and Pulumi can swap one but not take it away. "+
				"Set instanceProfile, or disassociate it in EC2 and run pulumi up --refresh")
		}).(pulumi.StringOutput))
	}
	if p.Precious {
		outdated = append(outdated,
			differs("ami", instance.Ami, p.Settings.AMI),
			differs("rootDisk.kmsKeyId", instance.RootBlockDevice.KmsKeyId().Elem(), p.Settings.RootDisk.KMSKeyID))
	}
	if slices.Contains(p.Outdated, name) {
		outdated = pulumi.StringArray{}
	}
	address := instance.PublicIp
	if private {
		address = instance.PrivateIp
	}
	guarded := pulumi.All(address, instance.URN(), outdated, guards).ApplyT(func(known []any) (string, error) {
		if drift := cmp.Or(known[2].([]string)...); drift != "" {
			return "", p.outdatedError(name, drift, known[1])
		}
		if drift := cmp.Or(known[3].([]string)...); drift != "" {
			return "", p.driftError(name, drift, known[1])
		}
		return known[0].(string), nil
	})
	return pulumi.Unsecret(guarded).(pulumi.StringOutput)
}

func differs(field string, actual pulumi.StringOutput, wanted pulumi.StringInput) pulumi.StringInput {
	if wanted == nil {
		return pulumi.String("")
	}
	return pulumi.StringArray{actual, wanted}.ToStringArrayOutput().ApplyT(func(both []string) string {
		return unless(both[0] == both[1], fmt.Sprintf("has %s %s, and the setting is now %s. Undo that", field, both[0], both[1]))
	}).(pulumi.StringOutput)
}

func unless(fine bool, drift string) string {
	if fine {
		return ""
	}
	return drift
}
