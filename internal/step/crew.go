package step

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/pki"
	"github.com/muster/muster/internal/scope"
	"github.com/muster/muster/userdata"
)

// Crew is one component's hosts, with the keys and settings that they share.
type Crew struct {
	in              scope.Scope
	settings        spec.Hosts
	user            string
	systems         []string
	ownHostsFile    bool
	deployKey       pki.Pair
	firstContactKey pki.Pair
	egress          Value
	showWarnings    pulumi.ResourceOption
	hosts           []*Host
}

// An Option suits a crew to its system.
type Option func(*Crew)

// DeployAs names the account that steps and operators log in to.
func DeployAs(user string) Option { return func(c *Crew) { c.user = user } }

// OwnHostsFile leaves /etc/hosts to the system's steps.
func OwnHostsFile() Option { return func(c *Crew) { c.ownHostsFile = true } }

// AlsoOn adds to the operating systems that Boot accepts. Each is the ID and
// VERSION_ID of its /etc/os-release.
func AlsoOn(systems ...string) Option {
	return func(c *Crew) { c.systems = append(c.systems, systems...) }
}

// NewCrew makes the keys for a component's hosts.
func NewCrew(in scope.Scope, settings spec.Hosts, options ...Option) (*Crew, error) {
	crew := &Crew{
		in: in, settings: settings, egress: egress(settings),
		user: userdata.DeployUser, systems: []string{"ubuntu 22.04", "ubuntu 24.04", "debian 12", "debian 13"},
	}
	for _, option := range options {
		option(crew)
	}
	var err error
	if crew.deployKey, err = pki.NewLoginKey(in, "deploy-key"); err != nil {
		return nil, err
	}
	if crew.firstContactKey, err = pki.NewHostKey(in, "first-contact-key"); err != nil {
		return nil, err
	}
	crew.showWarnings, err = showWarnings(in)
	return crew, err
}

// showWarnings passes on what a script said with `warn`. A hook does so only in
// the run that the step was part of, where its stored output would in every run.
func showWarnings(in scope.Scope) (pulumi.ResourceOption, error) {
	hook, err := in.Ctx.RegisterResourceHook(in.HookName("warnings"), func(ran *pulumi.ResourceHookArgs) error {
		if output := ran.NewOutputs["stdout"]; output.IsString() {
			for _, warning := range tagged(output.StringValue(), "warning: ") {
				if err := in.Warn(warning); err != nil {
					return err
				}
			}
		}
		return nil
	}, nil)
	warn := []*pulumi.ResourceHook{hook}
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{AfterCreate: warn, AfterUpdate: warn}), err
}

// Timeouts returns the user's limits.
func (c *Crew) Timeouts() spec.Timeouts { return c.settings.Timeouts }

// ID tells this component from every other, in any stack or account. It comes
// from the deploy key, so renaming the stack does not change it.
func (c *Crew) ID() pulumi.StringOutput { return Digest(c.deployKey.Public) }

// Digest returns a short name for the texts that changes when any of them does.
// It is not secret even if they are.
func Digest(texts ...pulumi.StringInput) pulumi.StringOutput {
	digest := pulumi.StringArray(texts).ToStringArrayOutput().ApplyT(func(texts []string) string {
		sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
		return hex.EncodeToString(sum[:8])
	})
	return pulumi.Unsecret(digest).(pulumi.StringOutput)
}

// CloudConfig returns the user data that lets Boot reach a machine.
func (c *Crew) CloudConfig(hostName pulumi.StringInput, extra string) pulumi.StringOutput {
	parts := pulumi.StringArray{hostName, c.deployKey.Public, c.firstContactKey.Private, c.firstContactKey.Public}
	return parts.ToStringArrayOutput().ApplyT(func(parts []string) (string, error) {
		return userdata.Render(userdata.Identity{
			HostName: parts[0], User: c.user, DeployKey: parts[1], HostPrivateKey: parts[2], HostPublicKey: parts[3],
			OwnHostsFile: c.ownHostsFile,
		}, extra)
	}).(pulumi.StringOutput)
}

// UserData is CloudConfig in base64.
func (c *Crew) UserData(hostName, extra string) pulumi.StringOutput {
	return c.CloudConfig(pulumi.String(hostName), extra).ApplyT(func(text string) string {
		return base64.StdEncoding.EncodeToString([]byte(text))
	}).(pulumi.StringOutput)
}

// Settings returns the values for scripts/host/settings.sh and download.sh,
// which every install step calls.
func (c *Crew) Settings() Value {
	return Join(
		c.egress,
		Plain("DEPLOY_USER", c.user),
		Text("AUTHORIZED_KEYS", Lines(append(pulumi.StringArray{c.deployKey.Public}, c.settings.SSHPublicKeys...))),
		Seconds("READY_WITHIN", c.settings.Timeouts.Ready),
	)
}
