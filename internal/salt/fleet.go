// Package salt turns hosts into Salt masters and minions. It knows no cloud.
package salt

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/step"
	"github.com/muster/muster/internal/yamldoc"
)

// Installer installs one fleet, from its resolved arguments.
type Installer struct {
	Crew *step.Crew
	Args spec.SaltMinionFleetArgs
}

// Masters is what minions need to know of their masters, and the fleet of where
// to accept keys.
type Masters struct {
	// Gate must succeed before any minion's machine is ordered.
	Gate []pulumi.Resource
	// Paths is what minions need in place to reach the masters, such as firewall rules.
	Paths []pulumi.Resource
	// Finger is the fingerprint that all of the masters have.
	Finger pulumi.StringOutput

	addresses pulumi.StringArray
	// controls are the masters that the fleet can log in to, first choice first.
	controls []control
	// turn is what the minions' installs wait for.
	turn pulumi.ResourceArrayInput
	// content changes with the states and pillar that the fleet delivers.
	content pulumi.StringInput
}

type control struct {
	host *step.Host
	// ready is the step that must precede the roster.
	ready *step.Run
	// values are the roster's that depend on the master.
	values step.Value
}

var (
	prefetchScript  = step.NewPrefetchScript("salt", "prefetch_salt")
	headStartScript = step.NewHeadStartScript("salt", "prefetch_next_salt")
)

// HeadStart has the hosts booted so far download a new Salt together, before their turns.
func (i Installer) HeadStart() error { return i.Crew.HeadStart(i.Args.Version, headStartScript) }

// source returns the values for scripts/salt/package.sh.
func (i Installer) source(debianPackage string) step.Value {
	var bootstrap spec.SaltBootstrap
	if i.Args.Bootstrap != nil {
		bootstrap = *i.Args.Bootstrap
	}
	return step.Join(
		step.Plain("PACKAGE", debianPackage),
		step.Plain("VERSION", i.Args.Version),
		step.Plain("REPOSITORY_URL", i.Args.Repository.URL),
		step.Plain("KEY_URL", i.Args.Repository.KeyURL),
		step.Plain("KEY_FINGERPRINT", i.Args.Repository.KeyFingerprint),
		step.Plain("BOOTSTRAP_URL", bootstrap.URL),
		step.Plain("BOOTSTRAP_SHA256", bootstrap.SHA256),
		step.List("BOOTSTRAP_ARGS", pulumi.ToStringArray(bootstrap.Args)),
	)
}

// install boots each machine, with its download under way, and runs the step on it.
// With a roster to wait for them all, a new machine's step does not wait for its service.
func (i Installer) install(role string, machines []step.Machine, install step.Step, roster bool) ([]node, error) {
	source := i.source("salt-" + role)
	install.Name, install.Values, install.Deadline = "install", append(install.Values, source, i.Crew.Settings()), i.Args.Timeouts.Install
	var err error
	if install.Edition, err = i.Crew.NewEdition(role+"-install", install.Script, install.Values...); err != nil {
		return nil, err
	}
	nodes := make([]node, len(machines))
	for n, machine := range machines {
		if nodes[n].host, err = i.Crew.Boot(machine, step.Prefetch{Script: prefetchScript, Values: []step.Value{source}}); err != nil {
			return nil, err
		}
		// The roster cannot read their logs. A mistake in the configuration shows on the first.
		own := install
		own.Values = append(slices.Clip(own.Values), step.Flag("ROSTER_WAITS", roster && n > 0))
		if nodes[n].installed, err = nodes[n].host.Run(own); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

type node struct {
	host      *step.Host
	installed *step.Run
}

// revision changes whenever Muster has restarted the node's service, or the cloud its machine.
func (n node) revision() pulumi.StringOutput {
	return pulumi.Sprintf("%s+%s", n.installed.Result("revision"), n.host.Size)
}

// config returns a Salt configuration file in which the user's settings win.
// Those that must not be overridden were refused with the arguments.
func (i Installer) config(ours, users pulumi.Map) step.Value {
	if i.Args.Proxy != nil {
		// Salt's default HTTP client ignores the proxy in the environment.
		ours["backend"] = pulumi.String("requests")
	}
	maps.Copy(ours, users)
	return step.Text("CONFIG", ours.ToMapOutput().ApplyT(func(settings map[string]any) (string, error) {
		return yamldoc.Marshal(settings)
	}).(pulumi.StringOutput))
}
