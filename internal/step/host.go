package step

import (
	"slices"
	"time"

	"github.com/pulumi/pulumi-command/sdk/go/command/remote"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/scripts"
)

// Machine is all that a cloud has to say about a machine it has ordered.
type Machine struct {
	Name, Role              string
	ID, PrivateIP, PublicIP pulumi.StringOutput
	// Zone is the cloud's failure domain, where it has any.
	Zone pulumi.StringOutput
	// HostName is for a machine whose name is not known beforehand. Name, which is
	// its default, still names the steps.
	HostName pulumi.StringInput
	// Address is where SSH reaches it, through Bastion if that is set.
	Address pulumi.StringOutput
	Bastion *spec.SSHLogin
	// Size names the machine's size, which the cloud restarts it to change.
	Size pulumi.StringOutput
	// After is what SSH needs in place, such as firewall rules.
	After []pulumi.Resource
}

// Host is a machine on which steps can run.
type Host struct {
	Machine
	crew     *Crew
	via      *Host
	login    spec.SSHLogin
	hostKey  pulumi.StringInput
	triggers pulumi.ArrayInput
	patience time.Duration
	prefetch []Value
	library  *library
}

// Prefetch is work that a new machine starts in the background at first contact,
// so that it overlaps other machines' boots and holds none of the engine's slots.
// Its values hold no secret.
type Prefetch struct {
	Script Script
	Values []Value
}

// NewPrefetchScript returns the boot step with a system's function to follow it.
func NewPrefetchScript(system, function string) Script {
	return Script{entry: "boot", background: function, bundle: scripts.Pack(system, "run_step", "boot", function)}
}

var bootOnly = NewScript("host", "boot")

// Boot waits until a machine launched with the crew's user data has booted, and
// returns it pinned to a host key of its own.
func (c *Crew) Boot(machine Machine, prefetch Prefetch) (*Host, error) {
	if machine.HostName == nil {
		machine.HostName = pulumi.String(machine.Name)
	}
	host := &Host{
		Machine:  machine,
		crew:     c,
		login:    spec.SSHLogin{Host: machine.Address, Port: 22, User: c.user, PrivateKey: c.deployKey.Private},
		triggers: pulumi.Array{machine.ID},
		patience: c.settings.Timeouts.Ready,
		prefetch: append([]Value{c.egress}, prefetch.Values...),
	}
	boot := Step{Name: "boot", Script: bootOnly, Deadline: c.settings.Timeouts.Boot}
	// Whoever can read user data could pose as the machine here, so a proxy's
	// password waits for the next step.
	if proxy := c.settings.Proxy; proxy == nil || proxy.Password == nil {
		boot.Script, boot.Values = prefetch.Script, slices.Clone(host.prefetch)
	}
	boot.Values = append(boot.Values, List("SYSTEMS", pulumi.ToStringArray(c.systems)))
	booted, err := host.run(host.Name+"-boot", boot, host.connection(c.firstContactKey.Public, boot.Deadline), pulumi.IgnoreChanges(everyInput))
	if err != nil {
		return nil, err
	}
	host.hostKey = booted.Result("hostKey")
	host.library = &library{boot.Script.bundle, booted.input.Elem()}
	c.hosts = append(c.hosts, host)
	return host, nil
}

// Visit returns a host of the user's. Its name is Muster's own label for it. Such
// a host is up or it is not, so a mistake about it shows after a few dials.
func (c *Crew) Visit(name string, login spec.SSHLogin, bastion *spec.SSHLogin) *Host {
	return &Host{Machine: Machine{Name: name, Bastion: bastion}, crew: c, login: login, hostKey: login.HostKey, patience: quickDialsTake}
}

type connection struct {
	args        remote.ConnectionArgs
	longestDial time.Duration
}

// The provider pauses between dials: for 11 s in all over the first ten, and for
// 5 s after each later one. It retries a wrong key like any other failure.
const (
	quickDials     = 10
	quickDialsTake = 11 * time.Second
	dialPause      = 5 * time.Second
	dialTimeout    = 5 * time.Second
)

// connection keeps dialling for at least the patience.
func (h *Host) connection(hostKey pulumi.StringInput, patience time.Duration) connection {
	dials := quickDials + int((max(patience-quickDialsTake, 0)+dialPause-1)/dialPause)
	args := remote.ConnectionArgs{
		Host:           h.login.Host,
		Port:           pulumi.Float64(h.login.Port),
		User:           pulumi.String(h.login.User),
		PrivateKey:     optional(h.login.PrivateKey),
		HostKey:        optional(hostKey),
		DialErrorLimit: pulumi.Int(dials),
		PerDialTimeout: pulumi.Int(dialTimeout / time.Second),
	}
	if bastion := h.Bastion; bastion != nil {
		args.Proxy = remote.ProxyConnectionArgs{
			Host:       bastion.Host,
			Port:       pulumi.Float64(bastion.Port),
			User:       pulumi.String(bastion.User),
			PrivateKey: optional(bastion.PrivateKey),
			HostKey:    optional(bastion.HostKey),
			// A stock sshd drops logins beyond ten at a time, so a crowd needs retries
			// however healthy the bastion is.
			DialErrorLimit: pulumi.Int(min(dials, quickDials+bastionRetries)),
			PerDialTimeout: args.PerDialTimeout,
		}
	}
	// Long enough for the dials to run out first, since their error names the cause.
	return connection{args, time.Duration(dials+quickDials) * (dialPause + dialTimeout)}
}

// bastionRetries come to a minute.
const bastionRetries = 12

func optional(text pulumi.StringInput) pulumi.StringPtrInput {
	if text == nil {
		return nil
	}
	return text.ToStringPtrOutput()
}
