package rancher

import "slices"

// Reach says between which nodes a port is open.
type Reach int

// The ways in which a port may be open.
const (
	ToServers Reach = iota
	AmongServers
	AmongAll
)

// Flow is a row of the cluster's firewall table.
type Flow struct {
	Protocol string
	// From and To are the first and last port; for ICMP, the type and the code.
	From, To int
	Reach    Reach
	Reason   string
}

// Service is a port that the cluster's stable address passes on to the servers.
type Service struct {
	Port int
	// Beacon is open on a server for as long as it should get the port's calls; see
	// scripts/rancher/front.sh.
	Beacon int
	// Ingress tells that the port is for the cluster's users, and not only its admins.
	Ingress bool
	Reason  string
}

// Services returns all of them.
func Services() []Service {
	return []Service{
		{6443, 6440, false, "Kubernetes API"},
		{443, 6441, true, "Rancher and other ingresses"},
		{80, 6442, true, "Ingresses without TLS"},
	}
}

var commonFlows = []Flow{
	{"tcp", 6443, 6443, ToServers, "Kubernetes API"},
	{"tcp", 9345, 9345, ToServers, "RKE2 supervisor, through which nodes join"},
	{"tcp", 80, 80, ToServers, "Ingress, when the public name resolves to a private address"},
	{"tcp", 443, 443, ToServers, "Ingress, when the public name resolves to a private address"},
	{"tcp", 2379, 2381, AmongServers, "etcd clients, peers and metrics"},
	{"tcp", 10250, 10250, AmongAll, "Kubelet"},
	{"tcp", 30000, 32767, AmongAll, "NodePort services"},
}

var cniFlows = map[string][]Flow{
	"canal": {
		{"udp", 8472, 8472, AmongAll, "Canal VXLAN"},
		{"tcp", 9099, 9099, AmongAll, "Canal health checks"},
		{"udp", 51820, 51821, AmongAll, "Canal WireGuard, if switched on"},
	},
	"calico": {
		{"udp", 4789, 4789, AmongAll, "Calico VXLAN"},
		{"tcp", 179, 179, AmongAll, "Calico BGP"},
		{"tcp", 5473, 5473, AmongAll, "Calico Typha"},
		{"tcp", 9098, 9099, AmongAll, "Calico health checks"},
	},
	"cilium": {
		{"udp", 8472, 8472, AmongAll, "Cilium VXLAN"},
		{"tcp", 4240, 4240, AmongAll, "Cilium health checks"},
		{"icmp", 8, 0, AmongAll, "Cilium health checks"},
		{"udp", 51871, 51871, AmongAll, "Cilium WireGuard, if switched on"},
	},
	"flannel": {
		{"udp", 4789, 4789, AmongAll, "Flannel VXLAN"},
	},
}

// Flows returns the traffic between the nodes of a cluster with that CNI.
func Flows(cni string) []Flow { return slices.Concat(commonFlows, cniFlows[cni]) }
