// Package tools installs the real programs that the lab is made of. Nothing else in the lab downloads anything,
// but for the Go modules of the user's program.
package tools

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/muster/muster/lab/internal/sh"
)

// EngineVersion is the Pulumi that tools/engine/go.mod pins. A plain `go build` leaves the version empty.
const EngineVersion = "3.281.0"

// BridgePluginVersion is the release of Pulumi's terraform-provider plugin that the bridge plays.
const BridgePluginVersion = "1.1.3"

var condaPackages = []string{
	"terraform-provider-aws=5.100.0", // what pulumi-aws 6.83 wraps
	"terraform-provider-tls=4.3.0",
	"terraform-provider-random=3.9.0",
	"moto=5.1.22", "flask", "flask-cors",
}

// Tools holds the folders of everything installed.
type Tools struct {
	Engine string // holds pulumi
	Bridge string // holds dynamic, Pulumi's bridge to any Terraform provider
	Conda  string // an environment with moto and the Terraform providers
	Image  string // holds rootfs, the hosts' disk
	Mirror string // the Debian mirror

	Kubernetes string // a layer of the hosts' disk, with etcd, kube-apiserver and kubectl
	OpenTofu   string // an environment with tofu, which Install leaves out
}

// Install installs whatever is missing. The mirror also gets the dependencies of the .debs in userPackages.
func Install(ctx context.Context, user sh.User, checkout, userPackages string) (t Tools, err error) {
	if err = installSystemPackages(ctx); err != nil {
		return t, err
	}
	stamp := "-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v" + EngineVersion
	if t.Engine, err = goTool(ctx, user, filepath.Join(checkout, "lab/tools/engine"), stamp); err != nil {
		return t, err
	}
	stamp = "-X github.com/pulumi/pulumi-terraform-bridge/v3/dynamic/version.version=v" + BridgePluginVersion
	if t.Bridge, err = goTool(ctx, user, filepath.Join(checkout, "lab/tools/bridge"), stamp); err != nil {
		return t, err
	}
	if t.Conda, err = condaEnvironment(ctx, user, "conda", condaPackages); err != nil {
		return t, err
	}
	if t.Kubernetes, err = kubernetesLayer(ctx, user); err != nil {
		return t, err
	}
	if t.Image, err = hostImage(ctx); err != nil {
		return t, err
	}
	t.Mirror, err = debianMirror(ctx, t.Image, userPackages)
	return t, err
}

// goTool builds the tool that a module pins. Each has a module to itself: they need different Pulumi versions.
func goTool(ctx context.Context, user sh.User, module, ldflags string) (string, error) {
	pins, err := os.ReadFile(filepath.Join(module, "go.mod"))
	if err != nil {
		return "", err
	}
	return cached(filepath.Base(module), []string{string(pins), ldflags}, func(dir string) error {
		if err := user.Mkdir(dir); err != nil {
			return err
		}
		return sh.Run(user.Command(ctx, "go", "build", "-C", module, "-ldflags", "-s -w "+ldflags, "-o", dir, "tool"))
	})
}

// OpenTofu installs the benchmark's baseline.
func OpenTofu(ctx context.Context, user sh.User) (string, error) {
	return condaEnvironment(ctx, user, "opentofu", []string{"opentofu=1.11.5"})
}

func condaEnvironment(ctx context.Context, user sh.User, name string, packages []string) (string, error) {
	dir, err := cached(name, packages, func(dir string) error {
		if err := user.Mkdir(dir); err != nil {
			return err
		}
		args := []string{"create", "--yes", "--prefix", dir + "/env", "--override-channels", "--channel", "conda-forge"}
		return sh.Run(user.Command(ctx, "micromamba", append(args, packages...)...))
	})
	return dir + "/env", err
}

// script prepares one of this package's embedded shell scripts.
func script(ctx context.Context, source string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "bash", append([]string{"-c", source, "bash"}, args...)...)
}
