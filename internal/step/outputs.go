package step

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/sshconfig"
)

// Outputs describes every host booted so far. The list of nodes waits for the
// steps in ready. A failed run exports none of these, so cmd/login reads the state.
func (c *Crew) Outputs(ready []*Run) spec.HostOutputs {
	name := fileName(c.in.Component)
	var config, known pulumi.StringArray
	for _, host := range c.hosts {
		var jump pulumi.StringInput = pulumi.String("")
		if host.via != nil {
			jump = pulumi.Sprintf("  ProxyJump %s\n", host.via.HostName)
		} else if host.Bastion != nil {
			jump = pulumi.Sprintf("  ProxyJump %s-bastion\n", name)
		}
		config = append(config, pulumi.Sprintf("%s  IdentityFile %s.key\n  IdentitiesOnly yes\n  HostKeyAlgorithms ssh-ed25519\n%s",
			sshEntry(name, host.HostName, host.login), name, jump))
		known = append(known, pulumi.Sprintf("%s %s", host.HostName, host.hostKey))
	}
	if len(c.hosts) > 0 && c.hosts[0].Bastion != nil {
		bastion := *c.hosts[0].Bastion
		config = append(config, sshEntry(name, pulumi.String(name+"-bastion"), bastion))
		known = append(known, pulumi.Sprintf("%s-bastion %s", name, bastion.HostKey))
	}
	return spec.HostOutputs{
		Nodes:         c.nodes(ready),
		SSHConfig:     pulumi.Unsecret(Lines(config)).(pulumi.StringOutput),
		KnownHosts:    pulumi.Unsecret(Lines(append(known, pulumi.String("")))).(pulumi.StringOutput),
		SSHPrivateKey: c.deployKey.Private,
	}
}

func sshEntry(files string, alias pulumi.StringInput, login spec.SSHLogin) pulumi.StringOutput {
	return pulumi.Sprintf(sshconfig.Entry, alias, login.Host, login.Port, login.User, files)
}

// fileName keeps a component's name from meaning anything to ssh_config.
func fileName(component string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-", r) {
			return r
		}
		return '_'
	}, component)
}

func (c *Crew) nodes(ready []*Run) spec.NodesOutput {
	var facts pulumi.StringArray
	for _, host := range c.hosts {
		facts = append(facts, host.HostName, host.ID, host.PrivateIP, host.PublicIP)
	}
	for _, run := range ready {
		facts = append(facts, run.output)
	}
	hosts := c.hosts
	nodes := facts.ToStringArrayOutput().ApplyT(func(facts []string) []spec.Node {
		nodes := make([]spec.Node, len(hosts))
		for i, host := range hosts {
			nodes[i] = spec.Node{Name: facts[4*i], Role: host.Role, ID: facts[4*i+1], PrivateIP: facts[4*i+2], PublicIP: facts[4*i+3]}
		}
		return nodes
	})
	return pulumi.Unsecret(nodes).(spec.NodesOutput)
}
