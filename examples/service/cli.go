//go:build unix

package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
)

// patientCLI interrupts Pulumi when the context ends, and waits while it finishes and
// records the operations under way. The SDK's own command kills it after ten seconds,
// which leaves the stack locked, and a machine on order out of the state.
type patientCLI struct{ auto.PulumiCommand }

// Run implements auto.PulumiCommand.
func (patientCLI) Run(
	ctx context.Context, dir string, stdin io.Reader, stdouts, stderrs []io.Writer, env []string, args ...string,
) (stdout, stderr string, code int, err error) {
	var out, errOut strings.Builder
	cmd := exec.CommandContext(ctx, "pulumi", append([]string{"--non-interactive"}, args...)...)
	cmd.Dir, cmd.Stdin = dir, stdin
	cmd.Env = slices.Concat(os.Environ(), env, []string{"PULUMI_AUTOMATION_API=true"})
	cmd.Stdout, cmd.Stderr = io.MultiWriter(append(stdouts, &out)...), io.MultiWriter(append(stderrs, &errOut)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	// In the service's process group it would also get a terminal's ^C, and a second
	// interrupt stops it at once.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err = cmd.Run()
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode(), err
}

func diedOfSignal(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && !exit.Exited()
}
