package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/muster/muster/lab/internal/hosts"
	"github.com/muster/muster/stack"
)

const (
	rke2Version, olderRKE2 = "v1.35.7+rke2r1", "v1.34.9+rke2r1"
	rancherVersion         = "2.14.4"
	ownMaster              = "master: {create: true}"
)

func icpConfig(workers int) string {
	return fmt.Sprintf("muster:icp: {datacenter: dal10, worker: {count: %d}}", workers)
}

func rancherConfig(agents int, version string) string {
	return fmt.Sprintf(`muster:rancher: {clusterName: bench, rke2Version: %q, rancherVersion: %q, rke2Mirror: "http://mirror.lab/rke2", `+
		`agents: {agent: {count: %d}}}`, version, rancherVersion, agents)
}

// saltRelease returns the version and the signing key of the Salt in the lab's repository.
func (r *run) saltRelease() (version, fingerprint string) {
	version, fingerprint, _ = strings.Cut(r.inLab("printenv", "LAB_SALT_VERSION", "LAB_SALT_FINGERPRINT"), "\n")
	return version, fingerprint
}

func (r *run) saltConfig(minions int, more string) string {
	version, fingerprint := r.saltRelease()
	return fmt.Sprintf(`muster:salt: {count: %d, version: %q, %s, repository: {url: "http://mirror.lab/salt/saltproject-deb", `+
		`keyUrl: "http://mirror.lab/salt/key.asc", keyFingerprint: %q}}`, minions, version, more, fingerprint)
}

// newStack makes a stack whose program is the command, or else Muster's own.
func (r *run) newStack(config string, command ...string) {
	if command == nil {
		command = []string{r.program}
	}
	r.write("program", fmt.Sprintf("#!/bin/sh\nexec '%s'\n", strings.Join(command, "' '")))
	r.write("Pulumi.yaml", "name: muster\nruntime: {name: go, options: {binary: program}}\n")
	r.inLab("pulumi", "stack", "init", "bench")
	r.configure(config)
}

func (r *run) configure(config string) {
	const file = "Pulumi.bench.yaml"
	old, err := os.ReadFile(filepath.Join(r.cwd, file))
	r.check(err)
	salt, _, _ := strings.Cut(string(old), "\n") // of the stack's secrets
	r.write(file, fmt.Sprintf("%s\nconfig:\n  aws:region: us-east-1\n  muster:adminCidrs: [%s]\n  %s\n", salt, hosts.OperatorPublic, config))
}

func (r *run) pulumi(name string, parallel int, args ...string) sample {
	return r.timed(name, append([]string{"pulumi", "--non-interactive", "--parallel", strconv.Itoa(parallel)}, args...)...)()
}

// up also leaves the critical path in NAME.path.
func (r *run) up(name string, parallel int) sample {
	took := r.pulumi(name, parallel, "up", "--yes", "--skip-preview")
	resources, _ := r.state()
	if output, err := os.ReadFile(filepath.Join(r.dir, name+".log")); r.check(err) {
		r.write(name+".path", criticalPath(string(output), resources))
	}
	return took
}

// state returns the stack's resources, and its size as compact JSON with its secrets encrypted.
func (r *run) state() ([]apitype.ResourceV3, int) {
	var state struct{ Deployment apitype.DeploymentV3 }
	var compact bytes.Buffer
	text := []byte(r.inLab("pulumi", "stack", "export"))
	r.check(json.Unmarshal(text, &state), json.Compact(&compact, text))
	return state.Deployment.Resources, compact.Len()
}

// notePeak runs a Pulumi program, and writes the most memory that it held to the file peak, in KiB.
func notePeak(ctx context.Context, program string) error {
	cmd := exec.CommandContext(ctx, program)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	return os.WriteFile("peak", fmt.Append(nil, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss), 0o644)
}

// upByAutomation deploys the current folder's stack with Muster as an inline program.
func upByAutomation(ctx context.Context) error {
	s, err := auto.SelectStackInlineSource(ctx, "bench", "muster", stack.Program, auto.WorkDir("."))
	if err == nil {
		_, err = s.Up(ctx, optup.Parallel(wide), optup.ProgressStreams(os.Stdout))
	}
	return err
}
