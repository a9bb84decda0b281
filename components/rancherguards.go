package components

import (
	"errors"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/awsvm"
)

// holdAgents refuses the settings that would restart or replace a pool's machines. The
// cloud drains none, and a machine takes over its predecessor's name, so all of them would
// be evicted before any came back.
//
// It also keeps the agents behind the first server, whose chain of steps is the longest.
func (c *clusterCloud) holdAgents(pool string, machine spec.Machine) (pulumi.ResourceArrayInput, error) {
	if len(c.args.Nodes(pool)) == 0 {
		return nil, nil
	}
	at := "agents." + pool + "."
	settings := pulumi.StringMap{at + "spot": awsvm.Market(machine), at + "instanceType": pulumi.String(machine.InstanceType)}
	for path, input := range map[string]pulumi.StringInput{"ami": machine.AMI, "rootDisk.kmsKeyId": machine.RootDisk.KMSKeyID} {
		if settings[at+path] = input; input == nil {
			settings[at+path] = pulumi.String("")
		}
	}
	return c.in.Hold("pool_"+pool+"-machines", settings,
		"takes the whole pool down at once; give the pool a new name as well, and its new nodes are Ready before the old ones are drained",
		pulumi.DependsOnInputs(c.serverDue))
}

// followServers refuses to swap every server in one run, since the new ones join
// through those that stay.
func (c *clusterCloud) followServers() (pulumi.Resource, error) {
	var names []string
	for _, server := range c.args.Nodes(spec.ServerPool) {
		names = append(names, server.Name)
	}
	return c.in.Follow("server-names", pulumi.ToStringArray(names), func(before, now []string) error {
		if !slices.ContainsFunc(before, func(name string) bool { return slices.Contains(now, name) }) {
			return errors.New("servers.retired: leaves none of the servers that hold the cluster; add the new ones first, and retire the old in a later run")
		}
		return nil
	})
}
