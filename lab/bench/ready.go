package main

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/muster/muster/lab/internal/ibm"
	"github.com/muster/muster/lab/internal/instance"
)

//go:embed ready.sh
var readyScript string

// onHost runs a command, which may call ready.sh's functions, as root on a host.
func (r *run) onHost(host string, command ...any) string {
	return r.output(r.command("ctl", "exec", host, "bash", "-c", readyScript+fmt.Sprintln(command...)))
}

func (r *run) verifyRancher(agents int) {
	r.onHost("bench-server-1", "rancher_is_ready", 1+agents, rke2Version)
}

// verifySalt pings once.
func (r *run) verifySalt(minions int) { r.onHost("saltmaster", "minions_answer", minions, 10, 0) }

func (r *run) verifyICP() {
	for line := range strings.Lines(r.output(r.command("ctl", "hosts"))) {
		r.onHost(strings.Fields(line)[1], "icp_node_is_ready")
	}
	r.check(ibm.Store(instance.Lab{Name: r.lab}.Path("ibm")).View(func(a *ibm.Account) error {
		const want = "11 machines, 2 shares, 2 balancers, 6 members"
		got := fmt.Sprintf("%d machines, %d shares, %d balancers, %d members", len(a.Guests), len(a.Shares), len(a.Balancers), len(a.Members))
		if got != want {
			return fmt.Errorf("the account has %s, not %s", got, want)
		}
		return nil
	}))
}
