package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/check"
)

// ServerPool is the pool name of the servers, which no pool of agents may have.
const ServerPool = "server"

// RKE2Pool is nodes of one kind. They are named CLUSTER-POOL-1, CLUSTER-POOL-2 and so on.
type RKE2Pool struct {
	// Count is the number of names. Default: `1`. A change adds or removes the last nodes. One
	// that leaves is drained and deleted from Kubernetes before its machine goes.
	Count *int `config:"count"`
	// Retired lists host names to leave out, without renumbering the rest. Default: none. A
	// change removes or adds those nodes, as `count` does.
	Retired []string `config:"retired"`
	// Labels are labels for each Node, `node-role.kubernetes.io/worker` included. Default:
	// none. A change is made in place, with no restart.
	Labels map[string]string `config:"labels"`
	// Taints are taints for each Node, as `key=value:Effect` or `key:Effect`. Servers take
	// only those under which RKE2 can install its network, such as
	// `CriticalAddonsOnly=true:NoExecute`. Default: none. A change is made in place, with no
	// restart.
	Taints []string `config:"taints"`
	// Config is more of RKE2's config.yaml, apart from the keys that Muster sets. Your own
	// names for the API go in the servers' `tls-san`. Default: none. A change restarts RKE2,
	// which leaves pods running.
	Config pulumi.Map `config:"config"`
	// Machine takes the instance type, image, disk and cloud-config that it leaves out from
	// the cluster's. With an `instanceProfile`, the pool does without the cluster's role.
	Machine `config:",squash"`
}

// RKE2Servers is the pool of servers. Its Count, less the retired, is 1, 3, 5 or 7.
// Whatever changes, it changes one server at a time, and a change that needs a new
// machine fails and says how to ask for one.
type RKE2Servers struct {
	RKE2Pool `config:",squash"`
	// Outdated names servers that keep their image, instance type, disk key and subnet while
	// they wait to be retired for new ones. Default: none. A change restarts nothing by
	// itself; a server that is taken off must follow those settings again.
	Outdated []string `config:"outdated"`
	// StartEmptyOn is consent to lose the cluster: the server with this machine ID starts an
	// empty one if it has no data and finds no other server. The error that asks for it gives
	// the ID. Default: none. A change never touches a server that has data.
	StartEmptyOn string `config:"startEmptyOn"`
	// Restore brings a lost cluster back from a snapshot in S3.
	Restore EtcdRestore `config:"restore"`
}

// RKE2Node is a node that the arguments ask for.
type RKE2Node struct {
	// Name is its host name, and the name of its Node.
	Name string
	// Index is its place in its pool, from 0, counting the retired.
	Index int
}

// Pool returns the pool of that name, which may be ServerPool.
func (a *RancherClusterArgs) Pool(name string) RKE2Pool {
	if name == ServerPool {
		return a.Servers.RKE2Pool
	}
	return a.Agents[name]
}

// AgentPools returns the names of the agents' pools, sorted.
func (a *RancherClusterArgs) AgentPools() []string { return slices.Sorted(maps.Keys(a.Agents)) }

// Nodes returns a pool's nodes, in order, for resolved arguments.
func (a *RancherClusterArgs) Nodes(pool string) []RKE2Node {
	return a.Pool(pool).nodes(a.ClusterName + "-" + pool)
}

func (p RKE2Pool) nodes(prefix string) []RKE2Node {
	var nodes []RKE2Node
	for i := range *cmp.Or(p.Count, new(0)) {
		if name := fmt.Sprintf("%s-%d", prefix, i+1); !slices.Contains(p.Retired, name) {
			nodes = append(nodes, RKE2Node{name, i})
		}
	}
	return nodes
}

func (a *RancherClusterArgs) nodeCount() int {
	count := len(a.Nodes(ServerPool))
	for pool := range a.Agents {
		count += len(a.Nodes(pool))
	}
	return count
}

const (
	maxPoolSize     = 1000
	maxClusterNodes = 2000
)

var (
	poolName  = check.Match(`[a-z]([a-z0-9-]{0,22}[a-z0-9])?`, "up to 24 lower-case letters, digits and dashes, starting with a letter")
	machineID = check.Match(`(i-[0-9a-z]+)?`, "the ID of a server's machine, as the error that asks for it gives")
)

func (a *RancherClusterArgs) resolveNodes(at check.Field) {
	const perPool = "belongs under servers, or under a pool of agents"
	at.At("securityGroupIds").Require(a.SecurityGroupIDs == nil, perPool)
	at.At("instanceProfile").Require(a.InstanceProfile == nil, perPool)
	at.At("spot").Require(!a.Spot, "belongs under a pool of agents")
	a.Machine = a.Machine.resolve(at, defaultMachine)

	servers := at.At("servers")
	a.Servers.RKE2Pool = a.Servers.resolve(servers, a.ClusterName+"-"+ServerPool, a.Machine)
	a.Servers.StartEmptyOn = servers.At("startEmptyOn").Text(a.Servers.StartEmptyOn, machineID)
	a.resolveRestore(servers.At("restore"))
	a.Servers.Outdated = servers.At("outdated").Texts(a.Servers.Outdated, a.Servers.ownName(a.ClusterName+"-"+ServerPool))
	servers.At("taints").Texts(a.Servers.Taints, serverTaint)
	count := len(a.Nodes(ServerPool))
	servers.At("count").Require(count%2 == 1 && count <= 7,
		"must come to 1, 3, 5 or 7 servers, not %d: etcd needs a majority, so an even number survives no more failures", count)
	servers.At("spot").Require(!a.Servers.Spot, "is not for servers, which AWS could then take away all at once")
	reserveRKE2(servers.At("config"), a.Servers.Config, reservedServerConfig)

	given := a.Agents
	a.Agents = map[string]RKE2Pool{}
	if !at.At("agents").EntriesUpTo(len(given), maxListed) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		pool := at.At("agents").At(name)
		pool.Require(pool.Text(name, poolName) == name, "has white space around its name")
		pool.Require(name != ServerPool, "is the servers' name; give the pool another")
		a.Agents[name] = given[name].resolve(pool, a.ClusterName+"-"+name, a.Machine)
	}
	nodes := a.nodeCount()
	at.At("agents").Require(nodes <= maxClusterNodes, "bring the cluster to %d nodes, and the limit is %d", nodes, maxClusterNodes)
	a.Network.room(at.At("network"), nodes)
}

func (p RKE2Pool) resolve(at check.Field, prefix string, base Machine) RKE2Pool {
	p.Count = new(*cmp.Or(p.Count, new(1)))
	retired := p.Retired
	p.Retired = nil
	if !at.At("count").Between(*p.Count, 0, maxPoolSize) || !at.At("retired").EntriesUpTo(len(retired), maxPoolSize) {
		p.Count, retired = new(1), nil
	}
	p.Retired = at.At("retired").Texts(retired, p.ownName(prefix))
	p.Labels = resolveLabels(at.At("labels"), p.Labels)
	p.Taints = resolveTaints(at.At("taints"), p.Taints)
	reserveRKE2(at.At("config"), p.Config, reservedNodeConfig)
	p.Machine = p.Machine.resolve(at, base)
	return p
}

// ownName is the rule for one of the pool's names, retired or not.
func (p RKE2Pool) ownName(prefix string) func(string) (string, error) {
	all := RKE2Pool{Count: p.Count}.nodes(prefix)
	return func(name string) (string, error) {
		name = strings.TrimSpace(name)
		if !slices.ContainsFunc(all, func(node RKE2Node) bool { return node.Name == name }) {
			return "", fmt.Errorf("%q is not among the pool's %d names, which start at %s-1", name, len(all), prefix)
		}
		return name, nil
	}
}

var reservedNodeConfig = []reservation{
	{"server", "Muster picks the server to join"},
	{"token", "Muster makes the tokens"},
	{"token-file", "Muster makes the tokens"},
	{"node-name", "it is the host name"},
	{"with-node-id", "a Node has its host's name"},
	{"node-name-from-cloud-provider-metadata", "a Node has its host's name"},
	{"node-ip", "it is the private address"},
	{"node-label", "use labels"},
	{"node-taint", "use taints"},
	{"data-dir", "Muster looks for RKE2's data in the usual place"},
	{"private-registry", "use registries"},
	{"cloud-provider-name", "use cloudController"},
}

var reservedServerConfig = []reservation{
	{"agent-token", "Muster makes the tokens"},
	{"agent-token-file", "Muster makes the tokens"},
	{"advertise-address", "it is the private address"},
	{"cni", "use cni"},
	{"cluster-cidr", "use podCidr"},
	{"service-cidr", "use serviceCidr"},
	{"cluster-reset", "it would reset etcd at every start"},
	{"cluster-reset-restore-path", "it would reset etcd at every start"},
	{"datastore-endpoint", "every server is a member of etcd"},
	{"disable-etcd", "every server is a member of etcd"},
	{"disable-apiserver", "every server answers for the API"},
	{"write-kubeconfig", "Muster looks for it in the usual place"},
}

// reserveRKE2 also refuses the spelling that adds to a list.
func reserveRKE2(at check.Field, config pulumi.Map, reserved []reservation) {
	for _, r := range reserved {
		reserve(at, config, []reservation{r, {r.key + "+", r.reason}})
	}
}
