package step

import (
	"fmt"
	"sync/atomic"

	"github.com/pulumi/pulumi-command/sdk/go/command/remote"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/scripts"
)

// A stock sshd, such as a bastion's, drops logins beyond ten at a time.
const loginsAtOnce = 8

// NewHeadStartScript returns the script that leaves a system's function running in the background.
func NewHeadStartScript(system, function string) Script {
	return Script{entry: "true", background: function, bundle: scripts.Pack(system, "run_step", function)}
}

// HeadStart sets all hosts booted so far downloading, in the run that changes the version, so
// that none spends its turn in the rollout on that. The script gets the host's Prefetch values.
//
// It is no step, which would be a fourth resource for each node, and nothing relies on it: an
// install fetches whatever is missing, and reports the faults.
func (c *Crew) HeadStart(version string, script Script) error {
	var changed atomic.Bool
	followed, err := c.in.Follow("version", pulumi.StringArray{pulumi.String(version)}, func(_, _ []string) error {
		changed.Store(!c.in.Ctx.DryRun())
		return nil
	})
	if err != nil {
		return fmt.Errorf("version: %w", err)
	}
	followed.URN().ApplyT(func(pulumi.URN) (bool, error) {
		if !changed.Load() {
			return false, nil
		}
		logins := make(chan struct{}, loginsAtOnce)
		for _, host := range c.hosts {
			if err := host.headStart(script, logins); err != nil {
				return false, err
			}
		}
		return true, nil
	})
	return nil
}

func (h *Host) headStart(script Script, logins chan struct{}) error {
	stdin, err := h.stdin(Step{Name: "head-start", Script: script, Values: h.prefetch, Deadline: h.crew.settings.Timeouts.Install})
	if err != nil {
		return err
	}
	ctx := h.crew.in.Ctx
	pulumi.All(h.connection(h.hostKey, 0).args, stdin).ApplyT(func(known []any) (bool, error) {
		logins <- struct{}{}
		defer func() { <-logins }()
		if err := runDirectly(ctx.Context(), known[0].(remote.Connection), string(h.command("run_step")), known[1].(string)); err != nil {
			return false, ctx.Log.Debug(fmt.Sprintf("%s gets no head start: %v", h.Name, err), nil)
		}
		return true, nil
	})
	return nil
}
