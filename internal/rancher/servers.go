package rancher

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/step"
)

var (
	foundScript   = step.NewScript("rancher", "found_cluster")
	serverScript  = step.NewScript("rancher", "install_server")
	restartScript = step.NewScript("rancher", "await_restart")
)

// AwaitRestart returns the step that ends when a server is healthy again after the
// cloud has stopped it for a new size. The install step cannot serve for that: it
// needs the address of every server, and so waits for all of their machines.
func (i *Installer) AwaitRestart(server *Node) (pulumi.Resource, error) {
	run, err := server.Run(i.installStep("restart", restartScript, nil,
		step.Text("SIZE", server.Size), step.Plain("UNIT", "rke2-server"), step.Seconds("READY_WITHIN", i.args.Timeouts.Ready)))
	if err != nil {
		return nil, err
	}
	i.restarts = append(i.restarts, run.Resource)
	return run.Resource, nil
}

// InstallServers starts the cluster if there never was one, and then installs,
// joins or updates each server in turn.
//
// An only server gets the charts at once, and installs them while the agents join. The
// first of several does not, or all of Rancher's replicas would be on it.
func (i *Installer) InstallServers(servers []*Node, site Site, after []pulumi.Resource) error {
	charts := step.Plain("MANIFESTS", "")
	if len(servers) == 1 {
		charts = i.chartValues(site)
	}
	previous, err := servers[0].RunOnce(i.installStep("founding", foundScript, slices.Concat(after, i.restarts), i.serverValues(servers[0], servers), charts))
	if err != nil {
		return err
	}
	for _, server := range servers {
		server.installed, err = server.Run(i.installStep("install", serverScript, []pulumi.Resource{previous.Resource}, i.serverValues(server, servers)))
		if err != nil {
			return err
		}
		previous = server.installed
	}
	return nil
}

// serverValues has servers find each other by private address, which needs neither
// DNS nor the balancer.
func (i *Installer) serverValues(server *Node, servers []*Node) step.Value {
	machines, peers := pulumi.StringArray{}, pulumi.StringArray{}
	for _, other := range servers {
		if machines = append(machines, other.ID); other != server {
			peers = append(peers, other.PrivateIP)
		}
	}
	config := pulumi.Map{
		"agent-token-file":  pulumi.String("/etc/rancher/rke2/agent-token"),
		"advertise-address": server.PrivateIP,
		"tls-san+":          pulumi.StringArray{i.platform.APIHost, i.platform.DNSName},
		"cni":               pulumi.String(i.args.CNI),
		"cluster-cidr":      pulumi.String(i.args.PodCidr),
		"service-cidr":      pulumi.String(i.args.ServiceCidr),
	}
	if i.platform.ProviderID != nil {
		config["disable-cloud-controller"] = pulumi.Bool(true)
	}
	// Before v1.36 RKE2's default is ingress-nginx, which is no longer maintained.
	defaults := pulumi.Map{"ingress-controller": pulumi.String("traefik")}
	maps.Copy(defaults, i.platform.ServerConfig)
	return step.Join(
		i.poolValues(server, defaults),
		i.nodeConfig(server, config),
		step.Text("ADDRESS", server.PrivateIP),
		step.List("BEACONS", i.beacons()),
		step.Text("MACHINE", server.ID),
		step.List("MACHINES", machines),
		step.List("PEERS", peers),
		step.Plain("START_EMPTY_ON", i.args.Servers.StartEmptyOn),
		step.Plain("RESTORE_ON", i.args.Servers.Restore.Machine),
		step.Plain("RESTORE_SNAPSHOT", i.args.Servers.Restore.Snapshot),
		step.Secret("TOKEN", i.ServerToken()),
		step.Secret("AGENT_PASSWORD", i.agentPassword),
		step.Secret("SERVER_CA_KEY", i.serverCA.Key),
		step.Text("CLIENT_CA", i.clientCA.PEM),
		step.Secret("CLIENT_CA_KEY", i.clientCA.Key),
		step.Text("ADMIN_CERTIFICATE", i.admin.PEM),
		step.Secret("ADMIN_KEY", i.admin.Key),
	)
}

// beacons are of use only to a balancer.
func (i *Installer) beacons() pulumi.StringArray {
	pairs := pulumi.StringArray{}
	if *i.args.LoadBalancer {
		for _, service := range Services() {
			pairs = append(pairs, pulumi.Sprintf("%d:%d", service.Port, service.Beacon))
		}
	}
	return pairs
}
