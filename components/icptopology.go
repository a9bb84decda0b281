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

// icpPool is one role's machines, with the shares that they mount.
type icpPool struct {
	machines []ibm.Machine
	mounts   []icp.Mount
}

// orderICPMachines orders all machines together.
func orderICPMachines(site *ibm.Site, crew *step.Crew, args *ICPClusterArgs, layout *icp.Layout) (map[string]icpPool, error) {
	pools := map[string]icpPool{}
	for _, role := range args.Roles() {
		kind := ibm.Pool{Role: role.Name, Tag: role.Tag, Notes: role.Notes, Settings: role.Pool.VirtualServer}
		var pool icpPool
		var err error
		if kind.Rollout, err = crew.NewRollout(role.Name+"-machines", icp.MaxUnavailable(crew, role, len(args.NodeNames(role)))); err != nil {
			return nil, err
		}
		if kind.Group, err = newICPGroup(site, role.Name); err != nil {
			return nil, err
		}
		if role.Name == "master" && *role.Pool.Count > 1 {
			if kind.Shares, pool.mounts, err = orderICPShares(site, args); err != nil {
				return nil, err
			}
		}
		for _, name := range args.NodeNames(role) {
			machine, err := site.Launch(crew, kind, name, layout.Veto(role, name))
			if err != nil {
				return nil, err
			}
			pool.machines = append(pool.machines, machine)
		}
		pools[role.Name] = pool
	}
	return pools, nil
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

func prepareICPNodes(in scope.Scope, crew *step.Crew, args ICPClusterArgs, layout *icp.Layout, pools map[string]icpPool) (*icp.Cluster, error) {
	cluster, err := icp.NewCluster(in, crew, args, layout, pools["boot"].machines[0].Machine)
	if err != nil {
		return nil, err
	}
	for _, role := range args.Roles()[1:] {
		var machines []step.Machine
		for _, machine := range pools[role.Name].machines {
			machines = append(machines, machine.Machine)
		}
		if err := cluster.Add(role, machines, pools[role.Name].mounts); err != nil {
			return nil, err
		}
	}
	return cluster, nil
}

func newICPBalancers(site *ibm.Site, settings spec.ICPBalancers, pools map[string]icpPool) (icp.Fronts, error) {
	balance := func(role string, name pulumi.StringInput, public bool) (ibm.Balancer, error) {
		return site.NewBalancer(role+"-balancer", ibm.BalancerArgs{
			// Masters come later than boot, since they wait for their shares.
			Name: name, Beside: pools["boot"].machines[0], Public: public, Ports: icpPorts[role], Members: pools[role].machines,
		})
	}
	master, err := balance("master", pulumi.Sprintf("%s-%s", site.Prefix, site.ID), settings.PublicMaster)
	if err != nil {
		return icp.Fronts{}, err
	}
	proxy, err := balance("proxy", site.Name("proxy"), settings.PublicProxy)
	return icp.Fronts{Master: master.Address, Proxy: proxy.Address, Paths: slices.Concat(master.Attachments, proxy.Attachments)}, err
}
