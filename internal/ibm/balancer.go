package ibm

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/scope"
)

// The provider's default weight is 0. Equal weights share the traffic evenly.
const memberWeight = 50

// BalancerArgs describes a balancer that passes TCP through, port for port.
type BalancerArgs struct {
	// Name is its name in the account, and starts its DNS name.
	Name pulumi.StringInput
	// Beside is the machine whose subnet it goes on. Its members may be on others.
	Beside  Machine
	Public  bool
	Ports   []Port
	Members []Machine
}

// Balancer is a load balancer.
type Balancer struct {
	// Address is its DNS name.
	Address pulumi.StringOutput
	// Attachments are what it needs in place to reach its members.
	Attachments []pulumi.Resource
}

// NewBalancer orders a balancer.
func (s *Site) NewBalancer(name string, args BalancerArgs) (Balancer, error) {
	kind := "PRIVATE"
	if args.Public {
		kind = "PUBLIC"
	}
	var protocols pulumi.MapArray
	for _, port := range args.Ports {
		tcp, number := pulumi.String("TCP"), pulumi.Int(port.Number)
		protocols = append(protocols, properties(protocolArgs{FrontendProtocol: tcp, FrontendPort: number, BackendProtocol: tcp, BackendPort: number}))
	}
	var ordered balancer
	err := create(s.in, name, balancerArgs{
		Name:        args.Name,
		Description: s.Name(name),
		Type:        pulumi.String(kind),
		Subnets:     pulumi.IntArray{args.Beside.subnet},
		Protocols:   protocols,
	}, &ordered,
		// Neither a rebuilt neighbour nor a new prefix may cost the balancer its address.
		pulumi.IgnoreChanges([]string{"subnets", "name"}),
		// The provider finds a new balancer by its name, so the old one has to be gone.
		pulumi.DeleteBeforeReplace(true))
	if err != nil {
		return Balancer{}, err
	}

	var attachments []pulumi.Resource
	for n, member := range args.Members {
		attachment := &opaque{}
		err := create(s.in, name+"-"+member.Name, attachmentArgs{
			LbaasID:          ordered.ID().ToStringOutput(),
			PrivateIPAddress: member.PrivateIP,
			Weight:           pulumi.Int(memberWeight),
			// A balancer refuses a change while it is busy with another.
		}, attachment, pulumi.DependsOn(attachments[max(n-1, 0):]))
		if err != nil {
			return Balancer{}, err
		}
		attachments = append(attachments, attachment)
	}
	return Balancer{ordered.VIP, attachments}, s.balancerVLAN.Keep(scope.Once(pulumi.Sprintf("%d", args.Beside.vlan), ordered.VIP))
}
