package awsvm

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/scope"
	"github.com/muster/muster/internal/step"
)

// Pool is a kind of machine, with the firewall that all of that kind stand behind.
type Pool struct {
	Role     string
	Settings spec.Machine
	Firewall *Firewall
	// Precious machines are replaced only on request, whatever setting changes.
	Precious bool
	// Outdated names precious machines that stay as they are until others succeed them.
	Outdated []string
	// Succession, if set, says how to bring that about, for machines that are not to be
	// replaced where they stand.
	Succession string
	// Loss, if set, says what replacing one costs.
	Loss string
	// After must succeed before any machine is ordered.
	After []pulumi.Resource
	// Turn, if set, must succeed before the next machine is ordered or changed.
	Turn pulumi.ResourceArrayInput
	// Rollout, if set, keeps the cloud from restarting them all at once for a new type.
	Rollout *step.Rollout
	// Tags go on the machines, besides the network's.
	Tags pulumi.StringMap
	// Forwards lets the machines carry traffic that is neither from nor to them.
	Forwards bool
	// ExtraMetadataHops lets containers so many hops from the host use its role.
	ExtraMetadataHops int
	// Front, if set, is the stable address that leads to these machines.
	Front *Front

	// Due resolves as the first machine is handed to the engine, which serves orders as they
	// come. What waits for it, and then for one more operation, is behind that machine in line.
	Due pulumi.ResourceArrayInput

	image   pulumi.StringInput
	groups  pulumi.StringArrayInput
	growing pulumi.ResourceOption
}

// Launch orders one machine. Its number picks its subnet, and so its zone.
func (p *Pool) Launch(crew *step.Crew, name string, number int) (step.Machine, error) {
	network, disk := p.Firewall.network, p.Settings.RootDisk
	if err := p.prepareOnce(name); err != nil {
		return step.Machine{}, fmt.Errorf("%s: %w", name, err)
	}
	tags := network.tags(name)
	maps.Copy(tags, p.Tags)
	instanceType, err := p.guardedType(name)
	if err != nil {
		return step.Machine{}, fmt.Errorf("%s: %w", name, err)
	}
	args := &ec2.InstanceArgs{
		Ami:                      p.image.ToStringPtrOutput(),
		InstanceType:             instanceType,
		SubnetId:                 nth(network.SubnetIDs, number),
		AssociatePublicIpAddress: pulumi.Bool(!network.settings.Network.Private),
		VpcSecurityGroupIds:      p.groups,
		IamInstanceProfile:       p.Settings.InstanceProfile,
		// Ignoring changes to the plain-text userData leaves a diff on every `up`.
		UserDataBase64: crew.UserData(name, p.Settings.CloudConfig),
		MetadataOptions: ec2.InstanceMetadataOptionsArgs{
			HttpEndpoint: pulumi.String("enabled"), HttpTokens: pulumi.String("required"), HttpPutResponseHopLimit: pulumi.Int(1 + p.ExtraMetadataHops),
		},
		RootBlockDevice: ec2.InstanceRootBlockDeviceArgs{
			VolumeSize: pulumi.Int(disk.Size),
			VolumeType: pulumi.String(disk.Type),
			Encrypted:  pulumi.Bool(true),
			KmsKeyId:   disk.KMSKeyID,
			// volumeTags would also claim volumes that others attach later.
			Tags: network.tags(name),
		},
		Tags: tags,
	}
	if p.Forwards {
		args.SourceDestCheck = pulumi.Bool(false)
	}
	if p.Settings.Spot {
		args.InstanceMarketOptions = ec2.InstanceInstanceMarketOptionsArgs{MarketType: pulumi.String("spot")}
	}
	after := slices.Concat(network.routes, p.After, []pulumi.Resource{p.Firewall.egress})
	if p.Due == nil {
		p.Due = pulumi.All(p.image, instanceType, p.groups, p.Settings.InstanceProfile).
			ApplyT(func([]any) []pulumi.Resource { return after }).(pulumi.ResourceArrayOutput)
	}
	opts := pulumi.Composite(
		network.in.Parent(),
		pulumi.DependsOn(after),
		pulumi.DependsOnInputs(p.Turn),
		p.growing, p.Rollout.Join(),
		pulumi.IgnoreChanges(p.ignored(name)),
		pulumi.AdditionalSecretOutputs([]string{"userDataBase64"}),
		pulumi.ReplacementTrigger(Market(p.Settings)),
	)
	instance, err := scope.Untraced(func() (*ec2.Instance, error) {
		return ec2.NewInstance(network.in.Ctx, network.in.Name(name), args, opts)
	})
	if err != nil {
		return step.Machine{}, fmt.Errorf("%s: %w", name, err)
	}
	machine := step.Machine{
		Name:      name,
		Role:      p.Role,
		ID:        instance.ID().ToStringOutput(),
		PrivateIP: instance.PrivateIp,
		PublicIP:  instance.PublicIp,
		Zone:      instance.AvailabilityZone,
		Address:   p.guardedAddress(name, instance),
		Size:      instance.InstanceType,
		Bastion:   network.settings.Network.Bastion,
		After:     p.Firewall.ssh,
	}
	if p.Front != nil {
		return p.Front.attach(machine)
	}
	return machine, nil
}

// prepareOnce makes what all of the pool's machines share, when the first is ordered.
func (p *Pool) prepareOnce(first string) (err error) {
	if p.image != nil {
		return nil
	}
	network := p.Firewall.network
	if p.image = p.Settings.AMI; p.image == nil {
		p.image = once(network.images, p.Settings.InstanceType, network.ubuntu)
	}
	if p.Turn == nil {
		p.Turn = pulumi.ResourceArray{}
	}
	own := pulumi.StringArray{p.Firewall.ID}
	if p.Front != nil {
		own = append(own, p.Front.machineGroups...)
	}
	p.groups = own
	if extra := p.Settings.SecurityGroupIDs; extra != nil {
		p.groups = pulumi.All(own, extra).ApplyT(func(ids []any) []string {
			return slices.Concat(ids[0].([]string), ids[1].([]string))
		}).(pulumi.StringArrayOutput)
	}
	p.growing, err = network.in.BeforeUpdate(first+"-disk", func(old, wanted resource.PropertyMap) error {
		return scope.CheckGrowth("the "+p.Role, "rootDisk.size", old, wanted, "rootBlockDevice", "volumeSize")
	})
	return err
}
