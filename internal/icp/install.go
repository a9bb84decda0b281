package icp

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/scope"
	"github.com/muster/muster/internal/step"
)

// The ports on which the masters serve the console and Kubernetes.
const (
	ConsolePort = 8443
	APIPort     = 8001
)

var imagesScript = step.NewScript("icp", "load_images")

// Fronts are the load balancers before the masters and the proxies.
type Fronts struct {
	Master, Proxy pulumi.StringOutput
	// Paths is what they need in place to reach the nodes.
	Paths []pulumi.Resource
}

// Outcome is a finished cluster. Without an installer, its texts are empty.
type Outcome struct {
	// Ready is the step after which the cluster works.
	Ready                     *step.Run
	ConsoleURL, AdminPassword pulumi.StringOutput
}

// Finish has boot check on every node. With an installer, it installs ICP on them
// or brings its members into line, and waits for the console.
func (c *Cluster) Finish(fronts Fronts) (Outcome, error) {
	if c.args.Installer != nil {
		return c.install(fronts, *c.args.Installer)
	}
	ready, err := c.Boot.Reconcile(c.roster("prepared", fronts, step.Plain("INSTALLER", "")))
	if err != nil {
		return Outcome{}, err
	}
	none := pulumi.String("").ToStringOutput()
	return Outcome{ready, none, none}, c.layout.record.Keep(none)
}

func (c *Cluster) install(fronts Fronts, installer spec.ICPInstaller) (Outcome, error) {
	loaded, err := c.loadImages(installer)
	if err != nil {
		return Outcome{}, err
	}
	password, err := c.password("admin-password", installer.AdminPassword)
	if err != nil {
		return Outcome{}, err
	}
	console := pulumi.Sprintf("https://%s:%d", fronts.Master, ConsolePort)
	roster := c.roster("installed", fronts, step.Join(
		step.Plain("INSTALLER", installer.Image),
		step.Secret("CONFIG", c.config(fronts, installer, password)),
		step.Text("CONSOLE", console),
		step.Text("API", pulumi.Sprintf("https://%s:%d", fronts.Master, APIPort)),
		// Only so that they are blanked out of the installer's log.
		step.Secret("ADMIN_PASSWORD", password), c.Registry.login,
	))
	roster.Settling, roster.After = installer.Timeout, append(roster.After, loaded.Resource)
	installed, err := c.Boot.Reconcile(roster)
	if err != nil {
		return Outcome{}, err
	}
	layout := pulumi.String(strings.Join(c.layout.settings, " "))
	return Outcome{installed, console, password}, c.layout.record.Keep(scope.Once(layout, installed.Result("installed")))
}

func (c *Cluster) loadImages(installer spec.ICPInstaller) (*step.Run, error) {
	archive, err := c.deliver("archive", "installer.archive", installer.Archive)
	if err != nil {
		return nil, err
	}
	return c.Boot.Run(step.Step{
		Name:     "images",
		Script:   imagesScript,
		Values:   []step.Value{c.crew.Settings(), c.Registry.trust, c.Registry.login, archive.values(), step.Plain("INSTALLER", installer.Image)},
		Deadline: installer.Timeout,
		After:    append(archive.after, c.bootPrepared.Resource),
	})
}
