package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/internal/check"
)

// ICPPool is the machines of one role.
type ICPPool struct {
	// Count is the number of machines. A cluster has at most 100. Default: the role's. A
	// change adds or removes the last ones. Once ICP is installed, it is refused for all but
	// workers.
	Count *int `config:"count"`

	VirtualServer `config:",squash"`
}

// ICPRole is what sets one of the six roles apart.
type ICPRole struct {
	// Name is the role's key in a stack file, and is in its host names.
	Name string
	// Tag and Notes mark its machines in IBM's console.
	Tag, Notes string
	// Pool is the role's field of the arguments.
	Pool *ICPPool

	count, least, most int
	machine            VirtualServer
}

const (
	// Every machine is in one security group, which takes 100.
	maxICPNodes        = 100
	maxBalancerMembers = 50
)

// Roles returns the six roles, boot first.
func (a *ICPClusterArgs) Roles() []ICPRole {
	size := func(cores, memory int, local bool) VirtualServer {
		return VirtualServer{Cores: cores, Memory: memory, LocalDisk: &local}
	}
	return []ICPRole{
		// name, tag, notes, pool; then the default, least and most machines, and their default size
		{"boot", "icp-boot", "Boot machine for ICP deployment", &a.Boot, 1, 1, 1, size(4, 4096, true)},
		{"master", "icp-master", "Master node for ICP deployment", &a.Master, 3, 1, 5, size(8, 16384, false)},
		{"mgmt", "icp-management", "Management node for ICP deployment", &a.Mgmt, 1, 0, maxICPNodes, size(4, 16384, false)},
		{"va", "icp-va", "Vulnerability Advisor node for ICP deployment", &a.VA, 0, 0, maxICPNodes, size(4, 8192, false)},
		{"proxy", "icp-proxy", "Proxy node for ICP deployment", &a.Proxy, 3, 1, maxBalancerMembers, size(2, 4096, false)},
		{"worker", "icp-worker", "Worker node for ICP deployment", &a.Worker, 3, 0, maxICPNodes, size(4, 16384, false)},
	}
}

// NodeNames returns the names of a role's machines, for resolved arguments. Each
// host name has one between the deployment and the cluster's ID.
func (a *ICPClusterArgs) NodeNames(role ICPRole) []string {
	if role.Pool == &a.Boot {
		return []string{role.Name}
	}
	var names []string
	for i := range *role.Pool.Count {
		if name := fmt.Sprintf("%s%02d", role.Name, i+1); !slices.Contains(a.Retired, name) {
			names = append(names, name)
		}
	}
	return names
}

func (a *ICPClusterArgs) resolveRoles(at check.Field) {
	retired := a.Retired
	a.Retired = nil
	var names []string
	for _, role := range a.Roles() {
		role.resolve(at.At(role.Name))
		names = append(names, a.NodeNames(role)...)
	}
	at.At("master").At("count").Require(*a.Master.Count%2 == 1, "must be 1, 3 or 5 for etcd to have a majority, not %d", *a.Master.Count)

	a.Retired = at.At("retired").Texts(retired, func(name string) (string, error) {
		if name = strings.TrimSpace(name); !strings.HasPrefix(name, "worker") || !slices.Contains(names, name) {
			return "", fmt.Errorf("%q is not among the %d workers, whose names start at worker01", name, *a.Worker.Count)
		}
		return name, nil
	})
	total := len(names) - len(a.Retired)
	at.At("worker").At("count").Require(total <= maxICPNodes,
		"brings the cluster to %d machines, and an IBM security group takes %d", total, maxICPNodes)
}

func (a *ICPClusterArgs) resolveLost(at check.Field) {
	masters := a.NodeNames(ICPRole{Name: "master", Pool: &a.Master})
	a.Lost = at.Texts(a.Lost, func(name string) (string, error) {
		if name = strings.TrimSpace(name); !slices.Contains(masters, name) {
			return "", fmt.Errorf("%q is none of %s; other nodes can be replaced without it", name, strings.Join(masters, ", "))
		}
		return name, nil
	})
	at.Require(slices.ContainsFunc(masters, func(name string) bool { return !slices.Contains(a.Lost, name) }),
		"cannot name every master: the cluster is lost with them, so build a new one")
}

func (r ICPRole) resolve(at check.Field) {
	count := *cmp.Or(r.Pool.Count, &r.count)
	if !at.At("count").Between(count, r.least, r.most) {
		count = r.count
	}
	*r.Pool = ICPPool{&count, r.Pool.resolve(at, r.machine)}
}
