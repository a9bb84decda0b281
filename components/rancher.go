package components

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/rancher"
	"github.com/muster/muster/internal/scope"
	"github.com/muster/muster/internal/step"
)

// RancherClusterArgs are the arguments of NewRancherCluster.
type RancherClusterArgs = spec.RancherClusterArgs

// RancherCluster is an RKE2 cluster on EC2, with Rancher on it unless that is
// switched off.
type RancherCluster struct {
	pulumi.ResourceState
	spec.HostOutputs

	// URL is Rancher's address. It and the next two are empty without Rancher.
	URL pulumi.StringOutput
	// AdminPassword is the first password of Rancher's user admin. It does not follow a change
	// in Rancher, and is secret.
	AdminPassword pulumi.StringOutput
	// CACertificate is the private authority behind that address, or empty for a public one.
	CACertificate pulumi.StringOutput
	// Kubeconfig is an administrator's kubeconfig. It is secret, and resolves once the cluster
	// works. Any `up` in its certificate's last year renews that.
	Kubeconfig pulumi.StringOutput
	// ServerToken is the token that a restore needs, so keep a copy with your snapshots. It is
	// secret.
	ServerToken pulumi.StringOutput
	// ClusterID is the cluster's name and a digest of the project, stack and component names.
	// It marks the cluster in AWS tags and in S3.
	ClusterID pulumi.StringOutput
	// DNSName is the name of the balancer or the Elastic IP, for a record of
	// `rancher.hostname` to point at.
	DNSName pulumi.StringOutput
	// ZoneID is the balancer's zone, for an alias record. It is empty without one.
	ZoneID pulumi.StringOutput
	// ServerSecurityGroupID and AgentSecurityGroupID are the nodes' security groups, for rules
	// of your own.
	ServerSecurityGroupID, AgentSecurityGroupID pulumi.StringOutput
	// ServerRoleID and AgentRoleID are the names of the IAM roles, for policies of your own.
	// One that the cluster did not make is empty.
	ServerRoleID, AgentRoleID pulumi.StringOutput
}

// NewRancherCluster builds the machines, makes them a cluster and installs Rancher.
func NewRancherCluster(ctx *pulumi.Context, name string, args *RancherClusterArgs, opts ...pulumi.ResourceOption) (*RancherCluster, error) {
	return construct[RancherCluster](ctx, "RancherCluster", name, args.Resolve, opts)
}

// Outputs returns the cluster's outputs under the names that a stack gives them.
func (c *RancherCluster) Outputs() pulumi.Map {
	return withHosts(c.HostOutputs, pulumi.Map{
		"url": c.URL, "adminPassword": c.AdminPassword, "caCertificate": c.CACertificate,
		"kubeconfig": c.Kubeconfig, "serverToken": c.ServerToken, "clusterId": c.ClusterID,
		"dnsName": c.DNSName, "zoneId": c.ZoneID,
		"serverSecurityGroupId": c.ServerSecurityGroupID, "agentSecurityGroupId": c.AgentSecurityGroupID,
		"serverRoleId": c.ServerRoleID, "agentRoleId": c.AgentRoleID,
	})
}

func (c *RancherCluster) build(in scope.Scope, args RancherClusterArgs) error {
	crew, err := step.NewCrew(in, args.Hosts)
	if err != nil {
		return err
	}
	cloud, err := newClusterCloud(in, crew, args)
	if err != nil {
		return err
	}
	installer, err := rancher.NewInstaller(in, crew, args, cloud.platform())
	if err != nil {
		return err
	}
	site, err := installer.NewSite()
	if err != nil {
		return err
	}
	servers, agents, err := cloud.launch(installer)
	if err != nil {
		return err
	}
	if err := installer.HeadStart(); err != nil {
		return err
	}
	if err := installer.InstallServers(servers, site, cloud.rules); err != nil {
		return err
	}
	if err := installer.InstallAgents(agents, servers); err != nil {
		return err
	}
	roster, err := installer.Admit(slices.Concat(servers, agents), cloud.front.Parts)
	if err != nil {
		return err
	}
	charts, err := installer.InstallCharts(servers[0], site, roster)
	if err != nil {
		return err
	}

	c.HostOutputs = crew.Outputs([]*step.Run{roster, charts})
	c.URL, c.AdminPassword, c.CACertificate = site.URL, site.AdminPassword, site.CA
	c.Kubeconfig, c.ServerToken = charts.Then(installer.Kubeconfig()), installer.ServerToken()
	c.ClusterID = pulumi.String(cloud.id).ToStringOutput()
	c.DNSName, c.ZoneID = cloud.front.DNSName, cloud.front.ZoneID
	c.ServerSecurityGroupID, c.AgentSecurityGroupID = cloud.servers.ID, cloud.agents.ID
	c.ServerRoleID, c.AgentRoleID = cloud.serverRole.Name, cloud.agentRole.Name
	return nil
}
