package ibm

import (
	"context"
	_ "embed"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/muster/muster/lab/internal/hosts"
	"github.com/muster/muster/lab/internal/profile"
)

//go:embed provision.sh
var provisionScript string

const network = "ibm" // all VLANs reach each other, as with VLAN spanning

// Machines implements hosts.Cloud.
func (s Store) Machines(context.Context) (machines []hosts.Machine, err error) {
	shares := filepath.Join(string(s), "shares")
	err = s.View(func(a *Account) error {
		for id, guest := range a.Guests {
			machine := a.machine(id, guest)
			machine.Binds = []string{shares + ":/var/lib/lab/shares"}
			machines = append(machines, machine)
		}
		for id, balancer := range a.Balancers {
			machines = append(machines, a.balancer(id, balancer))
		}
		return os.MkdirAll(shares, 0o755)
	})
	return machines, err
}

// Terminate implements hosts.Cloud.
func (s Store) Terminate(_ context.Context, id string) error {
	return s.Change(func(a *Account) error {
		maps.DeleteFunc(a.Guests, func(guest int, _ *Guest) bool { return strconv.Itoa(guest) == id })
		return nil
	})
}

func (a *Account) machine(id int, g *Guest) hosts.Machine {
	m := hosts.Machine{
		ID: strconv.Itoa(id), Name: g.Hostname + "." + g.Domain, Running: !g.Off, UserData: []byte(g.UserMetadata),
		Network: network, PrivateIP: netip.MustParseAddr(g.PrivateIP), OutboundIP: natGateway,
		RunsContainers: true, Provision: []string{"sh", "-c", provisionScript, "provision.sh"}, BootTime: profile.IBMMachine,
	}
	for _, key := range g.Keys {
		m.Provision = append(m.Provision, Keys[key].Public)
	}
	if len(g.Disks) > 1 {
		m.SecondDiskGB = g.Disks[1]
	}

	// A host has one cable, so the firewall tells the interfaces apart by the address that was dialled.
	m.Ingress = a.allowed("ingress", g.PrivateGroups, m.PrivateIP.String()+"/32")
	if g.PrivateOnly {
		m.Egress = a.allowed("egress", g.PrivateGroups, everywhere)
		return m
	}
	m.PublicIP = netip.MustParseAddr(g.PublicIP)
	m.OutboundIP = m.PublicIP
	m.Ingress = append(m.Ingress, a.allowed("ingress", g.PublicGroups, g.PublicIP+"/32")...)
	m.Egress = append(a.allowed("egress", g.PrivateGroups, "10.0.0.0/8, "+hosts.OfficeRange),
		a.allowed("egress", g.PublicGroups, hosts.Internet)...)
	return m
}

const everywhere = "0.0.0.0/0"

// allowed returns the rules of an interface, for connections to the dialled addresses.
func (a *Account) allowed(direction string, groups []int, dialled string) (rules []hosts.Rule) {
	if len(groups) == 0 { // IBM filters only an interface that has a group
		return []hosts.Rule{{Peers: a.peers(&Rule{}), Dialled: dialled}}
	}
	for _, id := range slices.Sorted(maps.Keys(a.Rules)) {
		r := a.Rules[id]
		if r.Direction != direction || r.EtherType != "IPv4" || !slices.Contains(groups, r.Group) {
			continue
		}
		rule := hosts.Rule{Protocol: r.Protocol, FromPort: r.FromPort, ToPort: r.ToPort, Peers: a.peers(r), Dialled: dialled}
		if r.ToPort == 0 {
			rule.ToPort = 65535
		}
		rules = append(rules, rule)
	}
	return rules
}

func (a *Account) peers(r *Rule) (peers []netip.Prefix) {
	add := func(text string) {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			prefix, err = netip.ParsePrefix(text + "/32")
		}
		if err == nil && prefix.Addr().Is4() {
			peers = append(peers, prefix.Masked())
		}
	}
	if r.RemoteIP == "" && r.RemoteGroup == 0 {
		add(everywhere)
	}
	add(r.RemoteIP)
	for _, id := range slices.Sorted(maps.Keys(a.Guests)) {
		g := a.Guests[id]
		if slices.Contains(g.PrivateGroups, r.RemoteGroup) {
			add(g.PrivateIP)
		}
		if slices.Contains(g.PublicGroups, r.RemoteGroup) {
			add(g.PublicIP)
		}
	}
	return peers
}
