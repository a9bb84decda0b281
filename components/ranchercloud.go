package components

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/awsvm"
	"github.com/muster/muster/internal/rancher"
	"github.com/muster/muster/internal/scope"
	"github.com/muster/muster/internal/step"
)

// clusterCloud is a RancherCluster's side of AWS.
type clusterCloud struct {
	in   scope.Scope
	args RancherClusterArgs
	crew *step.Crew
	// id is the cluster's name, made unique among stacks and components.
	id      string
	origin  scope.Origin
	network *awsvm.Network

	servers, agents *awsvm.Firewall
	// rules let the nodes reach each other.
	rules                 []pulumi.Resource
	front                 *awsvm.Front
	serverRole, agentRole awsvm.Role
	serverDue             pulumi.ResourceArrayInput
}

// newClusterCloud builds all but the machines.
func newClusterCloud(in scope.Scope, crew *step.Crew, args RancherClusterArgs) (*clusterCloud, error) {
	place := sha256.Sum256([]byte(in.Ctx.Project() + "/" + in.Ctx.Stack() + "/" + in.Component))
	c := &clusterCloud{in: in, args: args, crew: crew, id: fmt.Sprintf("%s-%x", args.ClusterName, place[:4])}
	for _, build := range []func() error{c.newNetwork, c.guard, c.newFirewalls, c.newFront, c.newRoles} {
		if err := build(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// clusterTag is how the cloud controller finds the cluster's machines, subnets and firewalls.
func (c *clusterCloud) clusterTag() string { return "kubernetes.io/cluster/" + c.id }

func (c *clusterCloud) newNetwork() (err error) {
	settings := c.args.AWS
	if c.args.CloudController.Enabled {
		settings.Tags = maps.Clone(settings.Tags)
		settings.Tags[c.clusterTag()] = pulumi.String("shared")
	}
	instanceTypes := []string{c.args.Servers.InstanceType}
	for _, pool := range c.args.Agents {
		instanceTypes = append(instanceTypes, pool.InstanceType)
	}
	c.network, err = awsvm.NewNetwork(c.in, settings, awsvm.Needs{InstanceTypes: instanceTypes, DNSNames: c.args.CloudController.Enabled})
	return err
}

// guard lets nothing be built in a VPC that overlaps the cluster's ranges, or after a
// change that a running cluster cannot follow. The VPC comes first, so that ranges
// which it refuses are not remembered.
func (c *clusterCloud) guard() (err error) {
	args := c.args
	fixed := c.network.Ranges().ApplyT(func(ranges []string) (map[string]string, error) {
		return map[string]string{
			"clusterName":             args.ClusterName,
			"cni":                     args.CNI,
			"podCidr":                 args.PodCidr,
			"serviceCidr":             args.ServiceCidr,
			"loadBalancer":            strconv.FormatBool(*args.LoadBalancer),
			"cloudController.enabled": strconv.FormatBool(args.CloudController.Enabled),
		}, args.CheckVPC(ranges)
	}).(pulumi.StringMapOutput)
	c.origin, err = c.in.Remember(fixed, map[string]string{
		"loadBalancer": "Unless it is set, it follows the number of servers; a cluster made with true can go from one to three and back",
	})
	if err == nil {
		c.network.Require(c.origin.Unchanged)
	}
	return err
}

func (c *clusterCloud) newFirewalls() (err error) {
	if c.servers, err = c.network.NewFirewall("servers"); err != nil {
		return err
	}
	if c.agents, err = c.network.NewFirewall("agents"); err != nil {
		return err
	}
	type path struct{ from, to *awsvm.Firewall }
	paths := map[rancher.Reach][]path{
		rancher.AmongServers: {{c.servers, c.servers}},
		rancher.ToServers:    {{c.servers, c.servers}, {c.agents, c.servers}},
		rancher.AmongAll:     {{c.servers, c.servers}, {c.agents, c.servers}, {c.servers, c.agents}, {c.agents, c.agents}},
	}
	for _, flow := range rancher.Flows(c.args.CNI) {
		for _, path := range paths[flow.Reach] {
			rules, err := path.to.AllowFrom(path.from, awsvm.Port{Protocol: flow.Protocol, From: flow.From, To: flow.To, Reason: flow.Reason})
			if err != nil {
				return err
			}
			c.rules = append(c.rules, rules...)
		}
	}
	return nil
}

func (c *clusterCloud) newFront() (err error) {
	var services []awsvm.Service
	for _, offered := range rancher.Services() {
		service := awsvm.Service{Port: awsvm.Port{Protocol: "tcp", From: offered.Port, To: offered.Port, Reason: offered.Reason}, Check: offered.Beacon}
		if offered.Ingress {
			service.AlsoCidrs = c.args.IngressCidrs
		}
		services = append(services, service)
	}
	// The cloud controller refuses a machine with two tagged security groups.
	network := c.network.Without(c.clusterTag())
	if *c.args.LoadBalancer {
		c.front, err = network.NewBalancer(c.servers, services, c.agents)
	} else {
		c.front, err = network.NewAddress(c.servers, services)
	}
	return err
}

// launch orders every machine, and lets them all call the cluster's own address.
func (c *clusterCloud) launch(installer *rancher.Installer) (servers, agents []*rancher.Node, err error) {
	if servers, err = c.launchServers(installer); err != nil {
		return nil, nil, err
	}
	for _, name := range c.args.AgentPools() {
		pool := c.pool(name, "agent", "rancher-k8s-node", c.agents, c.agentRole)
		if pool.Turn, err = c.holdAgents(name, pool.Settings); err != nil {
			return nil, nil, err
		}
		for _, wanted := range c.args.Nodes(name) {
			agent, err := c.boot(installer, pool, name, wanted)
			if err != nil {
				return nil, nil, err
			}
			agents = append(agents, agent)
		}
	}
	var machines []step.Machine
	for _, node := range slices.Concat(servers, agents) {
		machines = append(machines, node.Machine)
	}
	return servers, agents, c.front.Admit(machines)
}

// launchServers orders a new cluster's servers together. From then on, each machine
// waits until the one before is back from whatever was done to it.
func (c *clusterCloud) launchServers(installer *rancher.Installer) ([]*rancher.Node, error) {
	pool := c.pool(spec.ServerPool, "server", "rancher-k8s-master", c.servers, c.serverRole)
	pool.Precious, pool.Front, pool.ExtraMetadataHops = true, c.front, c.podHops()
	kept, err := c.followServers()
	if err != nil {
		return nil, err
	}
	pool.After = []pulumi.Resource{kept}
	pool.Outdated = c.args.Servers.Outdated
	if *c.args.LoadBalancer {
		pool.Succession = `list it in servers.outdated, add new servers and then retire the old: see "Moving the servers" in Muster's docs/rancher.md`
	} else {
		pool.Loss = "The cluster is then down until you restore a snapshot, or give its data up"
	}
	var servers []*rancher.Node
	for _, wanted := range c.args.Nodes(spec.ServerPool) {
		server, err := c.boot(installer, pool, spec.ServerPool, wanted)
		if err != nil {
			return nil, err
		}
		back, err := installer.AwaitRestart(server)
		if err != nil {
			return nil, err
		}
		servers, pool.Turn = append(servers, server), c.origin.Later(back)
	}
	c.serverDue = pool.Due
	return servers, nil
}

func (c *clusterCloud) pool(name, role, typeTag string, firewall *awsvm.Firewall, iam awsvm.Role) *awsvm.Pool {
	settings := c.args.Pool(name).Machine
	if settings.InstanceProfile == nil {
		settings.InstanceProfile = iam.Profile
	}
	return &awsvm.Pool{Role: role, Settings: settings, Firewall: firewall, Tags: pulumi.StringMap{"Type": pulumi.String(typeTag)}, Forwards: true}
}

func (c *clusterCloud) boot(installer *rancher.Installer, pool *awsvm.Pool, poolName string, wanted spec.RKE2Node) (*rancher.Node, error) {
	machine, err := pool.Launch(c.crew, wanted.Name, wanted.Index)
	if err != nil {
		return nil, err
	}
	return installer.Boot(machine, poolName)
}
