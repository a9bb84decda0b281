// Package hosts turns the machines that a cloud lists into running Linux hosts behind firewalls.
// It knows no cloud: each one describes its machines in this package's terms.
package hosts

import (
	"net/netip"
	"time"
)

// The lab's address plan. The public addresses are all from ranges reserved for documentation and tests.
const (
	PublicRange     = "198.18.0.0/15"    // clouds must take their public addresses from here
	OperatorPublic  = "198.51.100.7"     // the operator, as seen at a public address
	Mirror          = "203.0.113.10"     // all that there is of the internet
	OfficeRange     = "192.168.255.0/24" // reachable from every network, as over a VPN
	Gateway         = "192.168.255.1"    // every host's router and name server
	OperatorPrivate = "192.168.255.7"    // the operator, as seen at a private address
	Proxy           = "192.168.255.8"

	Internet = Mirror + ", " + OperatorPublic + ", " + PublicRange // as nftables lists addresses
)

// Machine is what a cloud says about one of its machines.
type Machine struct {
	ID       string
	Name     string // the host name that the cloud suggests
	Running  bool   // a stopped machine keeps its disk
	UserData []byte

	// These are read when the host is made. Later only the disk can grow.
	RunsContainers bool          // gives it the privileges that Docker needs
	SecondDiskGB   int           // the size of /dev/xvdc, if it has one
	Binds          []string      // folders that it shares with the lab, as "outside:inside"
	Provision      []string      // a command to run in its disk before the first boot
	BootTime       time.Duration // in a lab with latency

	// Machines of one Network reach each other's private addresses. Networks may overlap, but PrivateIP must be
	// unique in the lab, or the operator could not tell the machines apart.
	Network   string
	PrivateIP netip.Addr
	PublicIP  netip.Addr
	// OutboundIP is what the internet sees of the machine: its PublicIP, which only then can be reached,
	// or a NAT gateway's. A machine without one has no route to the internet.
	OutboundIP netip.Addr

	// Whatever no rule allows is dropped.
	Ingress, Egress []Rule

	// Listeners, even if empty, make the machine a load balancer, and Name its DNS name.
	Listeners Listeners
}

// Rule allows connections from or to some peers.
type Rule struct {
	Protocol         string // tcp, udp or icmp; empty for all
	FromPort, ToPort int    // for tcp and udp
	Peers            []netip.Prefix
	Dialled          string // if set, only connections that were made to these addresses, as nftables lists them
}
