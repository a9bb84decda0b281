// Package icp prepares hosts for IBM Cloud Private, and runs its installer. It
// knows no cloud.
package icp

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/scope"
	"github.com/muster/muster/internal/step"
)

var (
	prefetchScript = step.NewPrefetchScript("icp", "prefetch_packages")
	prepareScript  = step.NewScript("icp", "prepare_node")
)

// NewCrew makes the keys for ICP's hosts, which may run the systems that it needs.
func NewCrew(in scope.Scope, settings spec.Hosts) (*step.Crew, error) {
	return step.NewCrew(in, settings, step.DeployAs(spec.ICPUser), step.OwnHostsFile(), step.AlsoOn("ubuntu 16.04", "ubuntu 18.04"))
}

// Cluster is one cluster, from its boot node on.
type Cluster struct {
	// Boot is the bastion, the registry and the installer's host.
	Boot     *step.Host
	Registry Registry

	in     scope.Scope
	crew   *step.Crew
	args   spec.ICPClusterArgs
	layout *Layout
	// shared are the values that every node is prepared with.
	shared       step.Value
	bootPrepared *step.Run
	nodes        []node
}

type node struct {
	host     *step.Host
	prepared *step.Run
}

// Mount is an NFS share, and where it goes.
type Mount struct {
	Source pulumi.StringInput
	Path   string
}

// NewCluster makes a machine the boot node, from resolved arguments.
func NewCluster(in scope.Scope, crew *step.Crew, args spec.ICPClusterArgs, layout *Layout, boot step.Machine) (*Cluster, error) {
	c := &Cluster{in: in, crew: crew, args: args, layout: layout}
	var err error
	if c.Boot, err = crew.Boot(boot, c.prefetch(boot, nil)); err != nil {
		return nil, err
	}
	dockerPackage, err := c.deliver("docker-package", "docker.package", args.Docker.Package)
	if err != nil {
		return nil, err
	}
	if c.Registry, err = c.newRegistry(dockerPackage); err != nil {
		return nil, err
	}
	c.shared = step.Join(crew.Settings(), c.Registry.trust, step.Plain("DEVICE", args.Docker.Device), step.Plain("PACKAGE_SHA256", dockerPackage.sha256))
	if args.Docker.Package != nil {
		c.shared = step.Join(c.shared, c.Registry.login)
	}
	c.bootPrepared, err = runPreparation(c.Boot, c.preparation(args.Boot, nil))
	return c, err
}

// Role is the nodes of one kind.
type Role struct {
	// Rollout paces the changes of their machines, as it does those of their steps.
	Rollout *step.Rollout

	cluster *Cluster
	mounts  []Mount
	prepare step.Step
}

// NewRole readies the cluster for a role's machines.
func (c *Cluster) NewRole(role spec.ICPRole, mounts []Mount) (r Role, err error) {
	r = Role{cluster: c, mounts: mounts, prepare: c.preparation(*role.Pool, mounts)}
	if r.prepare.Edition, err = c.crew.NewEdition(role.Name+"-prepare", r.prepare.Script, r.prepare.Values...); err != nil {
		return r, err
	}
	// Only workers can stand in for one another.
	room := 1
	if role.Name == "worker" {
		room = c.crew.MaxUnavailable(len(c.args.NodeNames(role)))
	}
	r.Rollout, err = c.crew.NewRollout(role.Name, room)
	r.prepare.Rollout = r.Rollout
	return r, err
}

// Add prepares a machine, which SSH reaches through boot. It returns the step that does so,
// which on a master ends only when that is back from a restart.
func (r Role) Add(machine step.Machine) (pulumi.Resource, error) {
	c := r.cluster
	host, err := c.crew.BootBehind(c.Boot, machine, c.prefetch(machine, r.mounts))
	if err != nil {
		return nil, err
	}
	prepared, err := runPreparation(host, r.prepare)
	if err != nil {
		return nil, err
	}
	c.nodes = append(c.nodes, node{host, prepared})
	return prepared.Resource, nil
}

func (c *Cluster) prefetch(machine step.Machine, mounts []Mount) step.Prefetch {
	return step.Prefetch{Script: prefetchScript, Values: []step.Value{
		step.Plain("ROLE", machine.Role), step.Flag("OWN_DOCKER", c.args.Docker.Package != nil), shares(mounts),
	}}
}

func shares(mounts []Mount) step.Value {
	rows := pulumi.StringArray{}
	for _, mount := range mounts {
		rows = append(rows, pulumi.Sprintf("%s %s", mount.Source, mount.Path))
	}
	return step.List("SHARES", rows)
}

func (c *Cluster) preparation(pool spec.ICPPool, mounts []Mount) step.Step {
	return step.Step{
		Name:     "prepare",
		Script:   prepareScript,
		Values:   []step.Value{c.shared, shares(mounts), step.Text("DISK_SIZE", pulumi.Sprintf("%d", pool.DockerDiskSize))},
		Deadline: c.args.Hosts.Timeouts.Install,
		After:    []pulumi.Resource{c.Registry.serving},
	}
}

func runPreparation(host *step.Host, prepare step.Step) (*step.Run, error) {
	var size pulumi.StringInput
	if host.Role == "master" {
		size = host.Size
	}
	prepare.Values = append(slices.Clip(prepare.Values),
		step.Text("OWN_NAME", pulumi.Sprintf("%s %s", host.PrivateIP, host.HostName)), step.Text("MASTER_SIZE", size))
	return host.Run(prepare)
}
