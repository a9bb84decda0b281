package awsvm

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/lb"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/step"
)

// A balancer's name has 32 characters, of which AWS's provider generates 26.
const balancerPrefix = pulumi.String("muster")

// NewBalancer makes a network load balancer for the machines behind the firewall,
// which they and their peers may call too. In a private network it is internal.
func (n *Network) NewBalancer(behind *Firewall, services []Service, peers ...*Firewall) (*Front, error) {
	f, err := n.newBalancerFirewalls(behind, services, peers)
	if err != nil {
		return nil, err
	}
	groups := pulumi.StringArray{f.door.ID}
	if f.loop != nil {
		groups = append(groups, f.loop.ID)
	}
	name, subnets := n.in.Name("balancer"), n.oneSubnetPerZone()
	kept, err := n.in.Follow("balancer-subnets", subnets, keepsSubnets)
	if err != nil {
		return nil, fmt.Errorf("balancer: %w", err)
	}
	balancer, err := lb.NewLoadBalancer(n.in.Ctx, name, &lb.LoadBalancerArgs{
		NamePrefix:       balancerPrefix,
		LoadBalancerType: pulumi.String("network"),
		Internal:         pulumi.Bool(n.settings.Network.Private),
		Subnets:          subnets,
		SecurityGroups:   groups,
		// Otherwise a zone with no healthy machine is a dead end.
		EnableCrossZoneLoadBalancing: pulumi.Bool(true),
		Tags:                         n.tags(name),
	}, n.in.Parent(), pulumi.DependsOn(n.routes), pulumi.DependsOn([]pulumi.Resource{kept}))
	if err != nil {
		return nil, fmt.Errorf("balancer: %w", err)
	}
	f.Host, f.DNSName, f.ZoneID = balancer.DnsName, balancer.DnsName, balancer.ZoneId

	targets := make([]*lb.TargetGroup, len(services))
	for i, service := range services {
		if targets[i], err = f.listen(balancer, service); err != nil {
			return nil, fmt.Errorf("balancer: port %d: %w", service.Port.From, err)
		}
	}
	f.attach = func(machine step.Machine) (step.Machine, error) {
		for i, service := range services {
			attachment, err := lb.NewTargetGroupAttachment(n.in.Ctx, n.in.Name(fmt.Sprint(machine.Name, "-tcp", service.Port.From)),
				&lb.TargetGroupAttachmentArgs{TargetGroupArn: targets[i].Arn, TargetId: machine.ID}, n.in.Parent())
			if err != nil {
				return step.Machine{}, fmt.Errorf("balancer: %s: %w", machine.Name, err)
			}
			f.Parts = append(f.Parts, attachment)
		}
		return machine, nil
	}
	return f, nil
}

func (n *Network) newBalancerFirewalls(behind *Firewall, services []Service, peers []*Firewall) (*Front, error) {
	door, err := n.newGroup("balancer")
	if err != nil {
		return nil, err
	}
	ports := portsOf(services)
	// A balancer answers only where it listens, so one rule can span all of its ports.
	span := Port{"tcp", ports[0].From, ports[0].To, "Calls from the machines behind it"}
	checks := Port{"tcp", services[0].Check, services[0].Check, "Health checks"}
	for _, service := range services {
		span.From, span.To = min(span.From, service.Port.From), max(span.To, service.Port.To)
		checks.From, checks.To = min(checks.From, service.Check), max(checks.To, service.Check)
	}
	f := &Front{Parts: []pulumi.Resource{door.egress}, network: n, door: door, loopPorts: []Port{span}}
	if err := f.open(services); err != nil {
		return nil, err
	}
	if n.settings.Network.Private {
		for _, members := range append([]*Firewall{behind}, peers...) {
			if err := f.add(door.AllowFrom(members, span)); err != nil {
				return nil, err
			}
		}
	}
	return f, f.add(behind.AllowFrom(door, append(ports, checks)...))
}

func (f *Front) listen(balancer *lb.LoadBalancer, service Service) (*lb.TargetGroup, error) {
	n, port := f.network, service.Port.From
	name := n.in.Name(fmt.Sprint("balancer-tcp", port))
	targets, err := lb.NewTargetGroup(n.in.Ctx, name, &lb.TargetGroupArgs{
		NamePrefix: balancerPrefix,
		VpcId:      n.VpcID,
		Protocol:   pulumi.String("TCP"),
		Port:       pulumi.Int(port),
		// With its address kept, a machine whose call is routed back to itself times out.
		PreserveClientIp:    pulumi.String("false"),
		DeregistrationDelay: pulumi.Int(30),
		HealthCheck: lb.TargetGroupHealthCheckArgs{
			Protocol: pulumi.String("TCP"), Port: pulumi.String(strconv.Itoa(service.Check)),
			Interval: pulumi.Int(10), HealthyThreshold: pulumi.Int(2), UnhealthyThreshold: pulumi.Int(2),
		},
		Tags: n.tags(name),
	}, n.in.Parent())
	if err != nil {
		return nil, err
	}
	listener, err := lb.NewListener(n.in.Ctx, name, &lb.ListenerArgs{
		LoadBalancerArn: balancer.Arn,
		Protocol:        pulumi.String("TCP"),
		Port:            pulumi.Int(port),
		DefaultActions:  lb.ListenerDefaultActionArray{lb.ListenerDefaultActionArgs{Type: pulumi.String("forward"), TargetGroupArn: targets.Arn}},
		Tags:            n.tags(name),
	}, n.in.Parent())
	return targets, f.add([]pulumi.Resource{listener}, err)
}

// oneSubnetPerZone takes each zone's first, since a balancer refuses a second.
func (n *Network) oneSubnetPerZone() pulumi.StringArrayOutput {
	return n.SubnetIDs.ApplyT(func(ids []string) pulumi.StringArrayOutput {
		zones := make(pulumi.StringArray, len(ids))
		for i, id := range ids {
			zones[i] = ec2.LookupSubnetOutput(n.in.Ctx, ec2.LookupSubnetOutputArgs{Id: pulumi.String(id)}, n.in.Parent()).AvailabilityZone()
		}
		return zones.ToStringArrayOutput().ApplyT(func(zones []string) []string {
			var firsts []string
			for i, zone := range zones {
				if slices.Index(zones, zone) == i {
					firsts = append(firsts, ids[i])
				}
			}
			return firsts
		}).(pulumi.StringArrayOutput)
	}).(pulumi.StringArrayOutput)
}

// keepsSubnets allows new zones. For any other change the provider replaces a balancer.
func keepsSubnets(before, now []string) error {
	for _, subnet := range before {
		if !slices.Contains(now, subnet) {
			return fmt.Errorf("network.subnetIds: %s must stay the first of its zone, or the load balancer would be replaced and its address lost", subnet)
		}
	}
	return nil
}
