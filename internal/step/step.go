// Package step runs scripts on hosts over SSH. It is the only package that
// imports pulumi-command.
//
// A step is a remote.Command whose command is constant and whose script and
// values arrive on standard input: a failure quotes the command, never the input.
package step

import (
	"fmt"
	"strings"
	"time"

	"github.com/pulumi/pulumi-command/sdk/go/command/remote"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/scope"
	"github.com/muster/muster/scripts"
)

// Script names the shell functions that make up a step. Each is safe to repeat.
type Script struct {
	entry, undo, background string
	bundle                  *scripts.Bundle
}

// NewScript returns the script that runs one function of a system's folder.
func NewScript(system, entry string) Script {
	return Script{entry: entry, bundle: scripts.Pack(system, "run_step", entry)}
}

// NewUndoableScript also runs undo when the step is deleted. That dials the
// host, so it is not for machines that the same stack may have lost.
func NewUndoableScript(system, entry, undo string) Script {
	return Script{entry: entry, undo: undo, bundle: scripts.Pack(system, "run_step", entry, "undo_step", undo)}
}

// Step is one script with its values. It runs again whenever either changes, or
// the machine is replaced.
type Step struct {
	// Name is unique on its host, and names the resource and the log.
	Name     string
	Script   Script
	Values   []Value
	Deadline time.Duration
	After    []pulumi.Resource
	// Turn, if set, is After for resources that are not known yet.
	Turn pulumi.ResourceArrayInput
	// Edition is for a step that runs on many hosts, which would otherwise each cost
	// a resource for one of their own.
	Edition *Edition
	// Rollout, if set, keeps that step from updating on all of them at once.
	Rollout *Rollout
}

// Run is a step that has been registered.
type Run struct {
	// Resource is for others to depend on.
	Resource pulumi.Resource
	input    pulumi.StringPtrOutput
	output   pulumi.StringOutput
}

// Result returns what the script gave under that name with `result`.
func (r *Run) Result(name string) pulumi.StringOutput {
	return r.output.ApplyT(func(output string) (string, error) {
		values := tagged(output, "result: "+name+"=")
		if len(values) != 1 {
			return "", fmt.Errorf("a step gave %d results named %s, instead of one", len(values), name)
		}
		return values[0], nil
	}).(pulumi.StringOutput)
}

// Then returns the text once the step has succeeded.
func (r *Run) Then(text pulumi.StringInput) pulumi.StringOutput {
	return scope.Once(text, r.output)
}

func tagged(output, tag string) []string {
	var found []string
	for line := range strings.Lines(output) {
		if rest, ok := strings.CutPrefix(strings.TrimRight(line, "\r\n"), tag); ok {
			found = append(found, rest)
		}
	}
	return found
}

// Run registers a step on the host.
func (h *Host) Run(s Step) (*Run, error) {
	if s.Edition == nil {
		var err error
		if s.Edition, err = h.crew.NewEdition(h.Name+"-"+s.Name, s.Script, s.Values...); err != nil {
			return nil, err
		}
	}
	return h.run(h.Name+"-"+s.Name, s, h.connection(h.hostKey, h.patience))
}

func (h *Host) run(resource string, s Step, via connection, opts ...pulumi.ResourceOption) (*Run, error) {
	stdin, err := h.stdin(s)
	if err != nil {
		return nil, err
	}
	args := &remote.CommandArgs{
		Connection: via.args,
		Create:     h.command("run_step"),
		Stdin:      stdin,
		Triggers:   h.triggers,
		// The script keeps to one stream: the provider's buffer for both is not locked.
		Logging: remote.LoggingStdout,
		// sshd would refuse the variables.
		AddPreviousOutputInEnv: pulumi.Bool(false),
	}
	if s.Edition != nil {
		// Here rather than on standard input, so that a preview still shows the values' diff.
		args.Update = pulumi.Sprintf("%s %s", h.command("run_step"), s.Edition.id)
	}
	if s.Script.undo != "" {
		args.Delete = h.command("undo_step")
	}
	if s.Turn != nil {
		opts = append(opts, pulumi.DependsOnInputs(s.Turn))
	}
	in, limit := h.crew.in, via.longestDial.String()
	opts = append(opts,
		in.Parent(), pulumi.DependsOn(h.After), pulumi.DependsOn(s.After), s.Rollout.Join(), h.crew.showWarnings,
		// The provider looks at its timeout only between dials. Through a bastion
		// nothing else bounds them.
		pulumi.Timeouts(&pulumi.CustomTimeouts{Create: limit, Update: limit, Delete: limit}),
	)
	command, err := scope.Untraced(func() (*remote.Command, error) { return remote.NewCommand(in.Ctx, in.Name(resource), args, opts...) })
	if err != nil {
		return nil, fmt.Errorf("%s: step %s: %w", h.Name, s.Name, err)
	}
	return &Run{command, command.Stdin, command.Stdout}, nil
}

// command reads all of the script before running any, so nothing that it starts
// can swallow the rest.
func (h *Host) command(function string) pulumi.String {
	const shell = `bash -c 'STEP_TEXT=$(cat) && eval "$STEP_TEXT"' muster `
	if h.login.User == "root" {
		return pulumi.String(shell + function)
	}
	return pulumi.String("sudo -n " + shell + function)
}

// preamble sets the locale before the values, which may hold \u escapes. Bash 4.3
// lacks inherit_errexit, and under set -u takes an empty array for a missing one.
const preamble = "set -eo pipefail\nshopt -s extglob\nshopt -s inherit_errexit 2>/dev/null && set -u\nexport LC_ALL=C.UTF-8\nSECRETS=()"

func (h *Host) stdin(s Step) (pulumi.StringOutput, error) {
	functions, err := h.library.supply(s.Script.bundle)
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	frame := fmt.Sprintf("NODE=%s STEP=%s DEADLINE=%d ENTRY=%s UNDO=%s BACKGROUND=%s",
		h.Name, s.Name, int(s.Deadline.Seconds()), s.Script.entry, s.Script.undo, s.Script.background)
	return Lines(pulumi.StringArray{
		pulumi.String(preamble), pulumi.String(frame), Join(s.Values...).assignment, functions, pulumi.String(`"$@"`),
	}), nil
}
