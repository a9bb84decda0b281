package components

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/ibm"
	"github.com/muster/muster/internal/icp"
	"github.com/muster/muster/internal/scope"
	"github.com/muster/muster/internal/step"
)

// icpPorts are those that a role's balancer passes on.
var icpPorts = map[string][]ibm.Port{
	"master": {
		{Number: icp.ConsolePort, Reason: "the console"},
		{Number: icp.APIPort, Reason: "the Kubernetes API"},
		{Number: 8500, Reason: "ICP's own image registry"},
		{Number: 8600, Reason: "the image manager"},
		{Number: 9443, Reason: "logins"},
	},
	"proxy": {
		{Number: 80, Reason: "ingress"},
		{Number: 443, Reason: "ingress over TLS"},
	},
}

// icpTopology is an ICPCluster's machines, by role, and the cluster that they make.
type icpTopology struct {
	site     *ibm.Site
	crew     *step.Crew
	args     *ICPClusterArgs
	layout   *icp.Layout
	ordered  *scope.Record
	cluster  *icp.Cluster
	machines map[string][]ibm.Machine
}

// newICPTopology orders all machines together, and prepares each as it comes.
func newICPTopology(in scope.Scope, site *ibm.Site, crew *step.Crew, args *ICPClusterArgs, layout *icp.Layout) (*icpTopology, error) {
	ordered, err := in.NewRecord("first-master")
	if err != nil {
		return nil, err
	}
	t := &icpTopology{site: site, crew: crew, args: args, layout: layout, ordered: ordered, machines: map[string][]ibm.Machine{}}
	roles := args.Roles()
	pool, err := t.newPool(roles[0])
	if err != nil {
		return nil, err
	}
	boot, err := t.launch(pool, roles[0], roles[0].Name)
	if err != nil {
		return nil, err
	}
	if t.cluster, err = icp.NewCluster(in, crew, *args, layout, boot); err != nil {
		return nil, err
	}
	for _, role := range roles[1:] {
		if err := t.addRole(role); err != nil {
			return nil, err
		}
	}
	return t, ordered.Keep(t.machines["master"][0].ID)
}

// addRole lets no master be changed, once the first exists, until the one before is back.
func (t *icpTopology) addRole(role spec.ICPRole) error {
	pool, err := t.newPool(role)
	names := t.args.NodeNames(role)
	if err != nil || len(names) == 0 {
		return err
	}
	var mounts []icp.Mount
	if role.Name == "master" && len(names) > 1 {
		if pool.Shares, mounts, err = orderICPShares(t.site, t.args); err != nil {
			return err
		}
	}
	nodes, err := t.cluster.NewRole(role, mounts)
	if err != nil {
		return err
	}
	pool.Rollout = nodes.Rollout
	for _, name := range names {
		machine, err := t.launch(pool, role, name)
		if err != nil {
			return err
		}
		prepared, err := nodes.Add(machine)
		if err != nil {
			return err
		}
		if role.Name == "master" {
			pool.Turn = t.ordered.Later(prepared)
		}
	}
	return nil
}

func (t *icpTopology) newPool(role spec.ICPRole) (ibm.Pool, error) {
	group, err := newICPGroup(t.site, role.Name)
	return ibm.Pool{Role: role.Name, Tag: role.Tag, Notes: role.Notes, Settings: role.Pool.VirtualServer, Group: group}, err
}

func (t *icpTopology) launch(pool ibm.Pool, role spec.ICPRole, name string) (step.Machine, error) {
	machine, err := t.site.Launch(t.crew, pool, name, t.layout.Veto(role, name))
	t.machines[role.Name] = append(t.machines[role.Name], machine)
	return machine.Machine, err
}

// newICPGroup returns nil for a role that only other nodes talk to.
func newICPGroup(site *ibm.Site, role string) (*ibm.Group, error) {
	switch {
	case role == "boot":
		return site.NewBastionGroup(role)
	case icpPorts[role] != nil:
		return site.NewBackendGroup(role, icpPorts[role])
	}
	return nil, nil
}

func orderICPShares(site *ibm.Site, args *ICPClusterArgs) ([]ibm.Share, []icp.Mount, error) {
	registry, err := site.NewShare("registry-share", args.RegistryShare)
	if err != nil {
		return nil, nil, err
	}
	audit, err := site.NewShare("audit-share", args.AuditShare)
	mounts := []icp.Mount{{Source: registry.Source, Path: "/var/lib/registry"}, {Source: audit.Source, Path: "/var/lib/icp/audit"}}
	return []ibm.Share{registry, audit}, mounts, err
}

func (t *icpTopology) newBalancers() (icp.Fronts, error) {
	site, settings := t.site, t.args.Balancers
	balance := func(role string, name pulumi.StringInput, public bool) (ibm.Balancer, error) {
		return site.NewBalancer(role+"-balancer", ibm.BalancerArgs{
			// Masters come later than boot, since they wait for their shares.
			Name: name, Beside: t.machines["boot"][0], Public: public, Ports: icpPorts[role], Members: t.machines[role],
		})
	}
	master, err := balance("master", pulumi.Sprintf("%s-%s", site.Prefix, site.ID), settings.PublicMaster)
	if err != nil {
		return icp.Fronts{}, err
	}
	proxy, err := balance("proxy", site.Name("proxy"), settings.PublicProxy)
	return icp.Fronts{Master: master.Address, Proxy: proxy.Address, Paths: slices.Concat(master.Attachments, proxy.Attachments)}, err
}
