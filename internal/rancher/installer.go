// Package rancher turns hosts into an RKE2 cluster, and puts Rancher on it. It
// knows no cloud.
package rancher

import (
	"maps"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/scope"
	"github.com/muster/muster/internal/step"
	"github.com/muster/muster/internal/yamldoc"
)

// Platform is all that the cluster has to know of where it runs.
type Platform struct {
	// APIHost is the stable address of the servers, and DNSName a name for it.
	APIHost, DNSName pulumi.StringOutput
	// ProviderID is how an outside cloud controller knows a machine. It is nil
	// where RKE2's own is to run.
	ProviderID func(step.Machine) pulumi.StringOutput
	// ServerConfig adds to the servers' configuration. The user's wins over it.
	ServerConfig pulumi.Map
	// Charts are installed before Rancher.
	Charts []Chart
}

// Installer installs one cluster, from its resolved arguments.
type Installer struct {
	in       scope.Scope
	crew     *step.Crew
	args     spec.RancherClusterArgs
	platform Platform
	credentials
	// release holds the values for scripts/rancher/package.sh.
	release step.Value
	// restarts must all end before RKE2 is touched on any server.
	restarts []pulumi.Resource
}

// NewInstaller makes the cluster's authorities and tokens.
func NewInstaller(in scope.Scope, crew *step.Crew, args spec.RancherClusterArgs, platform Platform) (*Installer, error) {
	credentials, err := newCredentials(in)
	return &Installer{in: in, crew: crew, args: args, platform: platform, credentials: credentials, release: step.Join(
		step.Plain("VERSION", args.RKE2Version),
		step.Plain("MIRROR", args.RKE2Mirror),
		step.List("PINNED_DIGESTS", pulumi.ToStringArray(args.RKE2SHA256)),
	)}, err
}

// Node is a host that is, or is to be, in the cluster.
type Node struct {
	*step.Host
	pool      string
	installed *step.Run
}

var (
	prefetchScript  = step.NewPrefetchScript("rancher", "prefetch_rke2")
	headStartScript = step.NewHeadStartScript("rancher", "prefetch_next_rke2")
)

// Boot waits for a machine of the pool, and sets it downloading RKE2.
func (i *Installer) Boot(machine step.Machine, pool string) (*Node, error) {
	host, err := i.crew.Boot(machine, step.Prefetch{Script: prefetchScript, Values: []step.Value{i.release}})
	return &Node{Host: host, pool: pool}, err
}

// HeadStart has the nodes booted so far download a new RKE2 together, before their turns.
func (i *Installer) HeadStart() error { return i.crew.HeadStart(i.args.RKE2Version, headStartScript) }

// nodeConfig returns Muster's part of a node's configuration, given the keys that
// depend on its role.
func (i *Installer) nodeConfig(node *Node, config pulumi.Map) step.Value {
	config["token-file"] = pulumi.String("/etc/rancher/rke2/token")
	config["node-name"] = pulumi.String(node.Name)
	config["node-ip"] = node.PrivateIP
	// The user's labels come with the roster: a kubelet may not set them all.
	config["node-label+"] = pulumi.StringArray{pulumi.Sprintf("muster/machine=%s", node.ID)}
	if i.platform.ProviderID != nil {
		config["cloud-provider-name"] = pulumi.String("external")
		// With it, the controller does not need the Node to have the cloud's name for the machine.
		config["kubelet-arg+"] = pulumi.StringArray{pulumi.Sprintf("provider-id=%s", i.platform.ProviderID(node.Machine))}
	}
	return step.Text("CONFIG", document(config))
}

// poolValues returns the other values for scripts/rancher/service.sh, which are the
// same for all of the node's pool. The user's configuration wins over defaults.
func (i *Installer) poolValues(node *Node, defaults pulumi.Map) step.Value {
	pool, users := i.args.Pool(node.pool), pulumi.Map{}
	maps.Copy(users, defaults)
	maps.Copy(users, pool.Config)
	taints := pulumi.Map{}
	if len(pool.Taints) > 0 {
		taints["node-taint+"] = pulumi.ToStringArray(pool.Taints)
	}
	return step.Join(
		i.release,
		i.crew.Settings(),
		step.Plain("UNIT", "rke2-"+node.Role),
		step.Text("SERVER_CA", i.serverCA.PEM),
		step.Text("USER_CONFIG", document(users)),
		step.Text("FIRST_TAINTS", document(taints)),
		step.Text("REGISTRIES", document(i.args.Registries)),
	)
}

// installStep has a deadline with room for the script's own wait, whose error says
// more than a timeout does.
func (i *Installer) installStep(name string, script step.Script, after []pulumi.Resource, values ...step.Value) step.Step {
	return step.Step{Name: name, Script: script, Values: values, After: after, Deadline: i.args.Timeouts.Install + i.args.Timeouts.Ready}
}

// document writes a mapping in YAML.
func document(mapping pulumi.Map) pulumi.StringOutput {
	whole := pulumi.Map{}
	maps.Copy(whole, mapping)
	return whole.ToMapOutput().ApplyT(func(mapping map[string]any) (string, error) {
		return yamldoc.Marshal(mapping)
	}).(pulumi.StringOutput)
}

// commaList writes a list as the scripts read one.
func commaList(items []string) string {
	if len(items) == 0 {
		return "-"
	}
	return strings.Join(items, ",")
}
