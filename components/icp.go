package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/ibm"
	"github.com/muster/muster/internal/icp"
	"github.com/muster/muster/internal/pki"
	"github.com/muster/muster/internal/scope"
	"github.com/muster/muster/internal/step"
)

// ICPClusterArgs are the arguments of NewICPCluster.
type ICPClusterArgs = spec.ICPClusterArgs

// ICPCluster is the machines of IBM Cloud Private on IBM Cloud classic, with or
// without ICP on them.
type ICPCluster struct {
	pulumi.ResourceState
	spec.HostOutputs

	// ClusterID is the 8 hexadecimal digits that end every name in the account.
	ClusterID pulumi.StringOutput
	// Bastion is the address of boot, through which SSH reaches the other nodes.
	Bastion pulumi.StringOutput
	// RegistryAddress is the name of the registry on boot, which every node resolves.
	RegistryAddress pulumi.StringOutput
	// RegistryCertificate is the authority that the registry's clients trust, in PEM.
	RegistryCertificate pulumi.StringOutput
	// RegistryUsername and RegistryPassword are its login, for `docker login` on any node. The
	// password is secret.
	RegistryUsername, RegistryPassword pulumi.StringOutput
	// MasterBalancer and ProxyBalancer are the DNS names of the load balancers.
	MasterBalancer, ProxyBalancer pulumi.StringOutput
	// ConsoleURL is the address of ICP's console. It is empty without an installer.
	ConsoleURL pulumi.StringOutput
	// AdminPassword is the password of ICP's user admin. It is secret, and empty without an
	// installer.
	AdminPassword pulumi.StringOutput
}

// NewICPCluster builds and prepares the machines, and installs ICP if it is given
// IBM's installer.
func NewICPCluster(ctx *pulumi.Context, name string, args *ICPClusterArgs, opts ...pulumi.ResourceOption) (*ICPCluster, error) {
	resolve := func() (ICPClusterArgs, error) { return resolveICP(ctx.RootDirectory(), args) }
	return construct[ICPCluster](ctx, "ICPCluster", name, resolve, opts)
}

// Outputs returns the cluster's outputs under the names that a stack gives them.
func (c *ICPCluster) Outputs() pulumi.Map {
	return withHosts(c.HostOutputs, pulumi.Map{
		"clusterId": c.ClusterID, "bastion": c.Bastion,
		"registryAddress": c.RegistryAddress, "registryCertificate": c.RegistryCertificate,
		"registryUsername": c.RegistryUsername, "registryPassword": c.RegistryPassword,
		"masterBalancer": c.MasterBalancer, "proxyBalancer": c.ProxyBalancer,
		"consoleUrl": c.ConsoleURL, "adminPassword": c.AdminPassword,
	})
}

func (c *ICPCluster) build(in scope.Scope, args ICPClusterArgs) error {
	id, err := pki.NewID(in, "cluster-id")
	if err != nil {
		return err
	}
	crew, err := icp.NewCrew(in, args.Hosts)
	if err != nil {
		return err
	}
	layout, err := icp.NewLayout(in, args)
	if err != nil {
		return err
	}
	site, err := ibm.NewSite(in, args.IBM, ibm.Naming{Prefix: args.Deployment, Domain: args.Domain, ID: id}, layout.Unchanged)
	if err != nil {
		return err
	}
	topology, err := newICPTopology(in, site, crew, &args, layout)
	if err != nil {
		return err
	}
	cluster := topology.cluster
	fronts, err := topology.newBalancers()
	if err != nil {
		return err
	}
	outcome, err := cluster.Finish(fronts)
	if err != nil {
		return err
	}

	c.HostOutputs = crew.Outputs([]*step.Run{outcome.Ready})
	c.ClusterID, c.Bastion = id, cluster.Boot.Address
	c.RegistryAddress, c.RegistryCertificate = cluster.Registry.Name, cluster.Registry.CA
	c.RegistryUsername, c.RegistryPassword = pulumi.String(args.Registry.Username).ToStringOutput(), cluster.Registry.Password
	c.MasterBalancer, c.ProxyBalancer = fronts.Master, fronts.Proxy
	c.ConsoleURL, c.AdminPassword = outcome.ConsoleURL, outcome.AdminPassword
	return nil
}
