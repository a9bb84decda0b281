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

// Add prepares one role's machines, which SSH reaches through boot.
func (c *Cluster) Add(role spec.ICPRole, machines []step.Machine, mounts []Mount) (err error) {
	if len(machines) == 0 {
		return nil
	}
	prepare := c.preparation(*role.Pool, mounts)
	if prepare.Edition, err = c.crew.NewEdition(role.Name+"-prepare", prepare.Script, prepare.Values...); err != nil {
		return err
	}
	if prepare.Rollout, err = c.crew.NewRollout(role.Name, MaxUnavailable(c.crew, role, len(machines))); err != nil {
		return err
	}
	for _, machine := range machines {
		host, err := c.crew.BootBehind(c.Boot, machine, c.prefetch(machine, mounts))
		if err != nil {
			return err
		}
		prepared, err := runPreparation(host, prepare)
		if err != nil {
			return err
		}
		c.nodes = append(c.nodes, node{host, prepared})
	}
	return nil
}

// MaxUnavailable returns how many of a role's nodes an update may take down at once.
// Only workers can stand in for one another.
func MaxUnavailable(crew *step.Crew, role spec.ICPRole, nodes int) int {
	if role.Name == "worker" {
		return crew.MaxUnavailable(nodes)
	}
	return 1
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
	prepare.Values = append(slices.Clip(prepare.Values), step.Text("OWN_NAME", pulumi.Sprintf("%s %s", host.PrivateIP, host.HostName)))
	return host.Run(prepare)
}
