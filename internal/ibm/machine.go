package ibm

import (
	"cmp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/step"
)

const defaultOS = "UBUNTU_24_64"

// Pool is a kind of machine.
type Pool struct {
	Role, Tag, Notes string
	Settings         spec.VirtualServer
	// Group is the pool's own, if it has one, besides the site's.
	Group  *Group
	Shares []Share
	// Rollout keeps IBM from restarting them all at once for a new size.
	Rollout *step.Rollout
	// Turn, if set, must succeed before the next machine is ordered or changed.
	Turn pulumi.ResourceArrayInput
}

// Machine is a virtual server. Its Address is private, except on a bastion with a
// public interface.
type Machine struct {
	step.Machine
	vlan, subnet pulumi.IntOutput
}

// Launch orders one machine, once the rules of its groups are in place. If there is
// a veto, the machine is neither ordered nor replaced while that returns an error.
func (s *Site) Launch(crew *step.Crew, pool Pool, name string, veto func() error) (Machine, error) {
	unvetoed, err := s.beforeOrder(name, veto)
	if err != nil {
		return Machine{}, err
	}
	growing, err := s.in.BeforeUpdate(name+"-update", func(old, wanted resource.PropertyMap) error { return checkDisks(name, old, wanted) })
	if err != nil {
		return Machine{}, err
	}
	args := s.describe(pool, name)
	args.UserMetadata = crew.CloudConfig(args.Hostname, pool.Settings.CloudConfig)
	private, public := s.groups(pool)
	args.PrivateSecurityGroupIDs, args.PublicSecurityGroupIDs = groupIDs(private), groupIDs(public)
	var rules []pulumi.Resource
	for _, group := range slices.Concat(private, public) {
		rules = append(rules, group.rules...)
	}

	if pool.Turn == nil {
		pool.Turn = pulumi.ResourceArray{}
	}

	var vm instance
	err = create(s.in, name, args, &vm, unvetoed, growing, pool.Rollout.Join(), pulumi.DependsOnInputs(pool.Turn),
		pulumi.DependsOn(rules), pulumi.IgnoreChanges(ignored), pulumi.AdditionalSecretOutputs([]string{"userMetadata"}))
	if err != nil {
		return Machine{}, err
	}
	address := vm.PrivateIP
	if slices.Contains(public, pool.Group) {
		address = vm.PublicIP
	}
	return Machine{step.Machine{
		Name:      name,
		HostName:  args.Hostname,
		Role:      pool.Role,
		ID:        vm.ID().ToStringOutput(),
		PrivateIP: vm.PrivateIP,
		PublicIP:  vm.PublicIP,
		Address:   guarded(address, name, args, &vm, veto),
		// IBM may restart a machine to change any of these.
		Size:  pulumi.Sprintf("%d/%d/%v/%d", vm.Cores, vm.Memory, args.Disks, args.NetworkSpeed),
		After: rules,
	}, vm.PrivateVLANID, vm.PrivateSubnetID}, nil
}

func (s *Site) describe(pool Pool, name string) instanceArgs {
	size := pool.Settings
	args := instanceArgs{
		Hostname:           s.Name(name),
		Domain:             pulumi.String(s.Domain),
		Datacenter:         pulumi.String(s.settings.Datacenter),
		Cores:              pulumi.Int(size.Cores),
		Memory:             pulumi.Int(size.Memory),
		Disks:              pulumi.ToIntArray([]int{size.DiskSize, size.DockerDiskSize}),
		LocalDisk:          pulumi.Bool(*size.LocalDisk),
		HourlyBilling:      pulumi.Bool(*size.HourlyBilling),
		NetworkSpeed:       pulumi.Int(size.NetworkSpeed),
		PrivateNetworkOnly: pulumi.Bool(s.settings.PrivateNetworkOnly),
		PrivateVLANID:      s.privateVLAN,
		PublicVLANID:       s.publicVLAN,
		SSHKeyIDs:          unlessEmpty(s.sshKeys),
		Notes:              pulumi.String(pool.Notes),
		Tags:               append(pulumi.ToStringArray(slices.Concat([]string{s.Prefix, pool.Tag}, s.settings.Tags)), s.ID),
	}
	if s.settings.ImageID != 0 {
		args.ImageID = pulumi.Int(s.settings.ImageID)
	} else {
		args.OSReferenceCode = pulumi.String(cmp.Or(s.settings.OSReferenceCode, defaultOS))
	}
	shares := pulumi.ToIntArray(size.FileStorageIDs)
	for _, share := range pool.Shares {
		shares = append(shares, share.id)
	}
	args.FileStorageIDs = unlessEmpty(shares)
	return args
}

// groups returns those of a pool's private interfaces, and of its public ones.
func (s *Site) groups(pool Pool) (private, public []*Group) {
	private = []*Group{s.private}
	if pool.Group != nil {
		private = append(private, pool.Group)
	}
	if s.public != nil {
		public = []*Group{s.public}
		if pool.Group != nil && pool.Group.public {
			public = append(public, pool.Group)
		}
	}
	return private, public
}

func groupIDs(groups []*Group) pulumi.IntArrayInput {
	var ids pulumi.IntArray
	for _, group := range groups {
		ids = append(ids, group.id)
	}
	return unlessEmpty(ids)
}

// unlessEmpty leaves a list out, since an empty one would revoke what was granted elsewhere.
func unlessEmpty(ids pulumi.IntArray) pulumi.IntArrayInput {
	if len(ids) == 0 {
		return nil
	}
	return ids
}
