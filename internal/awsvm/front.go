package awsvm

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/scope"
	"github.com/muster/muster/internal/step"
)

// Service is a TCP port that a front offers to the admins, and to any further ranges.
type Service struct {
	Port      Port
	AlsoCidrs []string
	// Check is the port that a balancer tries, to see whether a machine should get calls.
	// A front's are next to one another.
	Check int
}

// Front is an address that outlives the machines behind it: a load balancer, or
// an Elastic IP.
type Front struct {
	// Host is the address itself: a DNS name, or an IP address.
	Host pulumi.StringOutput
	// DNSName is the name that AWS gives it. ZoneID is that name's zone, for alias
	// records, and is empty for an Elastic IP.
	DNSName, ZoneID pulumi.StringOutput
	// Parts is all that must be in place for the address to work.
	Parts []pulumi.Resource

	network *Network
	// door is the firewall that clients meet.
	door *Firewall
	// loop is a second one, for the ports on which a component's own machines call
	// the address from their public ones. It is nil in a private network.
	loop      *Firewall
	loopPorts []Port
	// machineGroups go on each machine behind the front.
	machineGroups pulumi.StringArray
	attach        func(step.Machine) (step.Machine, error)
}

// NewAddress allocates an Elastic IP for the one machine behind the firewall.
func (n *Network) NewAddress(behind *Firewall, services []Service) (*Front, error) {
	ctx, name := n.in.Ctx, n.in.Name("address")
	f := &Front{network: n, door: behind, loopPorts: portsOf(services)}
	if err := f.open(services); err != nil {
		return nil, err
	}
	address, err := ec2.NewEip(ctx, name, &ec2.EipArgs{Domain: pulumi.String("vpc"), Tags: n.tags(name)}, n.in.Parent(), pulumi.DependsOn(n.routes))
	if err != nil {
		return nil, fmt.Errorf("address: %w", err)
	}
	f.Host, f.DNSName, f.ZoneID = address.PublicIp, address.PublicDns, pulumi.String("").ToStringOutput()
	f.machineGroups = pulumi.StringArray{f.loop.ID}
	f.attach = func(machine step.Machine) (step.Machine, error) {
		association, err := ec2.NewEipAssociation(ctx, name, &ec2.EipAssociationArgs{
			AllocationId: address.AllocationId, InstanceId: machine.ID, AllowReassociation: pulumi.Bool(true),
		}, n.in.Parent())
		if err != nil {
			return step.Machine{}, fmt.Errorf("address: %w", err)
		}
		// The machine has lost the address that it was launched with, but that one carries its guards.
		machine.Address = scope.Once(f.Host, machine.Address)
		machine.PublicIP, machine.After = f.Host, append(slices.Clone(machine.After), association)
		return machine, nil
	}
	return f, nil
}

func portsOf(services []Service) []Port {
	var ports []Port
	for _, service := range services {
		ports = append(ports, service.Port)
	}
	return ports
}

func (f *Front) open(services []Service) (err error) {
	for _, service := range services {
		sources := f.network.admins()
		for _, cidr := range service.AlsoCidrs {
			if !slices.Contains(f.network.settings.AdminCidrs, cidr) {
				sources = append(sources, source{name: cidr, cidr: pulumi.String(cidr)})
			}
		}
		if err := f.add(f.door.allow(sources, service.Port)); err != nil {
			return err
		}
	}
	if !f.network.settings.Network.Private {
		f.loop, err = f.network.newGroup("loop")
	}
	return err
}

func (f *Front) add(parts []pulumi.Resource, err error) error {
	f.Parts = append(f.Parts, parts...)
	return err
}

// rulesPerGroup is AWS's default quota. A prefix list counts as many as it has room for.
const rulesPerGroup = 60

// Admit lets a component's own machines call the address. A call to a public address
// comes from a public one, which no security group stands for, so they are listed.
func (f *Front) Admit(machines []step.Machine) error {
	if f.loop == nil {
		return nil
	}
	in, room := f.network.in, rulesPerGroup/len(f.loopPorts)
	if len(machines) > room {
		err := in.Warn(fmt.Sprintf("a security group has room for the public addresses of only %d of the %d machines, so those from %s on "+
			"cannot call the public address unless ingressCidrs covers them; in a private network all can", room, len(machines), machines[room].Name))
		if err != nil {
			return err
		}
	}
	var entries ec2.ManagedPrefixListEntryTypeArray
	for _, machine := range machines[:min(room, len(machines))] {
		entries = append(entries, ec2.ManagedPrefixListEntryTypeArgs{Cidr: pulumi.Sprintf("%s/32", machine.PublicIP)})
	}
	list, err := ec2.NewManagedPrefixList(in.Ctx, in.Name("machines"), &ec2.ManagedPrefixListArgs{
		Name:          pulumi.Sprintf("muster-machines-%s", f.loop.ID),
		AddressFamily: pulumi.String("IPv4"),
		MaxEntries:    pulumi.Int(room),
		Entries:       entries,
		Tags:          f.network.tags(in.Name("machines")),
	}, in.Parent())
	if err != nil {
		return fmt.Errorf("prefix list: %w", err)
	}
	return f.add(f.loop.allow([]source{{name: "machines", prefixList: list.ID().ToStringPtrOutput()}}, f.loopPorts...))
}
