package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/muster/muster/lab/internal/hosts"
	"github.com/muster/muster/lab/internal/instance"
	"github.com/muster/muster/lab/internal/profile"
	"github.com/muster/muster/lab/internal/saltrepo"
	"github.com/muster/muster/lab/internal/sh"
	"github.com/muster/muster/lab/internal/tools"
)

// runner holds what lab/run gathers on its way into the lab.
type runner struct {
	lab      instance.Lab
	user     sh.User
	checkout string
	bin      string // the lab's own programs
	packages string // $LAB_PACKAGES
	plugins  string // $LAB_PLUGINS
	tools    tools.Tools
	salt     saltrepo.Repo
}

// run prepares the lab and becomes the command, whose signals and exit status therefore need no forwarding.
func run(ctx context.Context, lab instance.Lab, checkout string, command []string) error {
	syscall.Umask(syscall.Umask(0) & 0o022) // the user must be able to read what root prepares
	self, selfErr := os.Executable()
	user, userErr := sh.Caller()
	packages, packagesErr := folderFromEnv("LAB_PACKAGES")
	plugins, pluginsErr := folderFromEnv("LAB_PLUGINS")
	err := errors.Join(selfErr, userErr, packagesErr, pluginsErr)
	if err != nil {
		return err
	}
	r := &runner{lab: lab, user: user, checkout: checkout, bin: filepath.Dir(self), packages: packages, plugins: plugins}

	if r.tools, err = tools.Install(ctx, user, checkout, packages); err != nil {
		return err
	}
	if slices.Contains(command, "tofu") {
		if r.tools.OpenTofu, err = tools.OpenTofu(ctx, user); err != nil {
			return err
		}
	}
	r.downloadModules(ctx)
	if err := r.enter(ctx); err != nil {
		return err
	}
	path, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, command, os.Environ())
}

// enter leaves this goroutine inside a lab that is ready, as the user.
func (r *runner) enter(ctx context.Context) error {
	lock, err := instance.Lock()
	if err != nil {
		return err
	}
	defer lock.Close()

	if err := r.lab.Up(ctx, r.tools); err != nil {
		return err
	}
	if err := r.setProfile(); err != nil {
		return err
	}
	if err := r.fillMirror(ctx); err != nil {
		return err
	}
	if err := errors.Join(r.user.Mkdir(r.lab.Path("pulumi")), r.user.Mkdir(r.lab.Path("ibm"))); err != nil {
		return err
	}
	if err := r.lab.Enter(ctx); err != nil {
		return err
	}
	if err := r.user.Become(); err != nil {
		return err
	}
	if err := errors.Join(r.linkPlugins(), r.linkIBM(), r.setEnvironment()); err != nil {
		return err
	}
	return r.selectStack(ctx)
}

// setProfile also has the command's processor time count as the lab's, in a lab that is set up for measuring.
func (r *runner) setProfile() error {
	if err := profile.Latch(r.lab.Path()); err != nil || !profile.Latency.On() && !profile.HostsOff.On() {
		return err
	}
	return hosts.LabCgroup(r.lab.Name).Child("commands").Join()
}

// downloadModules fetches what the current folder's Go program needs, while there is still a network.
func (r *runner) downloadModules(ctx context.Context) {
	goMod, err := r.user.Command(ctx, "go", "env", "GOMOD").Output()
	if err != nil || !strings.HasSuffix(string(goMod), "go.mod\n") {
		return
	}
	if err := sh.Run(r.user.Command(ctx, "go", "mod", "download")); err != nil {
		sh.Say("going on without this folder's modules: %v", err) // the command may not need them
	}
}

func (r *runner) fillMirror(ctx context.Context) (err error) {
	if err := sh.Link(filepath.Join(r.bin, "icp-images"), r.lab.Path("www/icp")); err != nil {
		return err
	}
	// Build keeps its signing key beside the repository, so that cannot be in www itself.
	if r.salt, err = saltrepo.Build(ctx, r.lab.Path("salt"), filepath.Join(r.bin, "salt"), r.packages); err != nil {
		return err
	}
	return errors.Join(
		sh.Link(r.lab.Path("salt"), r.lab.Path("www/salt")),
		sh.Link(r.tools.Mirror, r.lab.Path("www/debian")),
		sh.Link(filepath.Join(r.bin, "rke2-releases"), r.lab.Path("www/rke2")),
		r.user.Mkdir(r.lab.Path("www/files")))
}

// folderFromEnv returns the absolute path of the folder that a variable names, or "" if it is not set.
func folderFromEnv(name string) (string, error) {
	dir := os.Getenv(name)
	if dir == "" {
		return "", nil
	}
	if _, err := os.ReadDir(dir); err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return filepath.Abs(dir)
}
