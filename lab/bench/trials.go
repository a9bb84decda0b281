package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/muster/muster/lab/internal/profile"
)

// The parallelisms: Terraform's default, and one that holds nothing up.
const narrow, wide = 10, 64

// A trial is one contender's turn, in a lab of its own. Its samples go by its name and a suffix.
type trial struct {
	name  string
	do    func(*run)
	alone bool // it keeps the processors busy, so nothing runs beside it
	once  bool // its figures do not vary, or it repeats them itself
}

var trials = []trial{
	{name: "rancher-24/muster", do: func(r *run) { r.rancher(24, narrow); r.addAgent(24) }},
	{name: "rancher-24/tofu", do: func(r *run) { r.rancherBaseline(24, narrow) }},
	{name: "changes/muster", do: (*run).changes},
	{name: "rancher-3/muster", do: func(r *run) { r.rancher(3, wide) }},
	{name: "rancher-3/tofu", do: func(r *run) { r.rancherBaseline(3, wide) }},
	{name: "rancher-0/muster", do: func(r *run) { r.rancher(0, wide) }},
	{name: "icp/muster", do: (*run).icp},
	{name: "icp/tofu", do: (*run).icpBaseline},
	{name: "salt-1/muster", do: (*run).saltWithMaster},
	{name: "salt-40/muster", alone: true, do: func(r *run) { r.salt(40) }},
	{name: "salt-40/waiting", alone: true, do: func(r *run) { r.saltBaseline(40, "waiting_override") }},
	{name: "salt-40/forget", alone: true, do: func(r *run) { r.saltBaseline(40) }},
	{name: "state/rancher", once: true, do: func(r *run) { r.growth(func(n int) string { return rancherConfig(n, rke2Version) }) }},
	{name: "state/salt", once: true, do: func(r *run) { r.growth(func(n int) string { return r.saltConfig(n, ownMaster) }) }},
	{name: "state/icp", once: true, do: func(r *run) { r.growth(icpConfig) }},
	{name: "mocks", alone: true, do: (*run).mocks},
	{name: "automation/inline", alone: true, do: func(r *run) { r.oddFleet(r.self, "automation") }},
	{name: "automation/cli", alone: true, do: func(r *run) { r.oddFleet("pulumi", "up", "--yes", "--skip-preview", fmt.Sprint("-p", wide)) }},
	{name: "first-25/muster", alone: true, do: func(r *run) { r.firstUp(25) }},
	{name: "first-25/bare", alone: true, do: func(r *run) { r.bareUp(25) }},
	{name: "preview-100", alone: true, once: true, do: func(r *run) { r.previews(100) }},
	{name: "first-250/muster", alone: true, do: func(r *run) { r.firstUp(250) }},
	{name: "first-250/bare", alone: true, do: func(r *run) { r.bareUp(250) }},
}

func (r *run) rancher(agents, parallel int) {
	r.turnOn(profile.Latency)
	r.newStack(rancherConfig(agents, rke2Version))
	took := r.up("up", parallel)
	r.verifyRancher(agents)
	r.record("", took)
}

func (r *run) addAgent(to int) {
	r.configure(rancherConfig(to+1, rke2Version))
	took := r.up("add", narrow)
	r.verifyRancher(to + 1)
	r.record(" add", took)
}

func (r *run) rancherBaseline(agents, parallel int) {
	r.turnOn(profile.Latency)
	r.newRancherBaseline(agents)
	took := r.apply(parallel)()
	r.verifyRancher(agents)
	r.record("", took)
}

func (r *run) icp() {
	r.turnOn(profile.Latency)
	r.newStack(icpConfig(3))
	took := r.up("up", wide)
	r.verifyICP()
	r.record("", took)
}

func (r *run) icpBaseline() {
	r.turnOn(profile.Latency)
	r.newBaseline("icp", variables{}, "icp")
	took := r.apply(wide)()
	r.verifyICP()
	r.record("", took)
}

func (r *run) saltWithMaster() {
	r.turnOn(profile.Latency)
	r.newStack(r.saltConfig(1, ownMaster))
	took := r.up("up", wide)
	r.verifySalt(1)
	r.record("", took)
}

func (r *run) salt(minions int) {
	m := r.existingMaster()
	r.turnOn(profile.Latency)
	r.newStack(r.saltConfig(minions, fmt.Sprintf("network: {vpcId: %s, subnetIds: [%s]}, master: {host: %s, ssh: {host: %s, user: deploy, hostKey: %q}}",
		m.VPC, m.Subnet, m.PrivateIP, m.PublicIP, r.onHost("saltmaster", "cut -d ' ' -f 1,2 /etc/ssh/ssh_host_ed25519_key.pub"))))
	setKey := r.command("run", "pulumi", "config", "set", "--secret", "--path", "muster:salt.master.ssh.privateKey")
	setKey.Stdin = strings.NewReader(m.PrivateKey + "\n")
	r.output(setKey)
	took := r.up("up", narrow)
	r.verifySalt(minions)
	r.record("", took)
}

// saltBaseline's clock runs on until every minion has answered.
func (r *run) saltBaseline(minions int, variant ...string) {
	m := r.existingMaster()
	r.onHost("saltmaster", "accept_all_keys")
	r.turnOn(profile.Latency)
	r.newSaltBaseline(variables{Nodes: minions, Master: &m}, append(variant, "minions")...)
	elapsed := r.apply(narrow)
	r.onHost("saltmaster", "minions_answer", minions, 1, 600)
	took := elapsed()
	r.verifySalt(minions)
	r.record("", took)
}

const changingAgents = 8

// changes times what has no target, at a size that no target has.
func (r *run) changes() {
	r.turnOn(profile.Latency)
	r.newStack(rancherConfig(changingAgents, olderRKE2))
	r.up("up", wide)
	r.configure(rancherConfig(changingAgents, rke2Version))
	took := r.up("upgrade", wide)
	r.verifyRancher(changingAgents)
	r.record(" upgrade", took)
	took = r.pulumi("destroy", wide, "destroy", "--yes", "--skip-preview")
	if r.output(r.command("ctl", "hosts")) != "" {
		r.check(errors.New("destroy has left hosts"))
	}
	r.record(" destroy", took)
}

// growth compares the state at two sizes, so that all that a node adds counts, such as its rows in rosters and outputs.
func (r *run) growth(config func(nodes int) string) {
	const few, more = 2, 10
	r.turnOn(profile.HostsOff)
	r.newStack(config(few))
	r.up("few", wide)
	before, sizeBefore := r.state()
	r.configure(config(few + more))
	r.up("more", wide)
	after, size := r.state()
	r.record(" resources", sample{Value: float64(len(after)-len(before)) / more})
	r.record(" size", sample{Value: float64(size-sizeBefore) / more / 1000})
}

func (r *run) mocks() {
	for _, nodes := range []int{100, 1000} {
		for system, config := range map[string]string{"rancher": "agents: {agent: {count: %d}}, podCidr: 10.64.0.0/12", "salt": "count: %d, " + ownMaster} {
			var seconds, megabytes float64
			figures := r.output(exec.CommandContext(r.ctx, r.self, "mocks", fmt.Sprintf("muster:"+system+": {"+config+"}", nodes)))
			_, err := fmt.Sscan(figures, &seconds, &megabytes)
			r.check(err)
			r.record(fmt.Sprint(" time ", system, nodes), sample{Value: seconds})
			r.record(fmt.Sprint(" memory ", system, nodes), sample{Value: megabytes})
		}
	}
}

func (r *run) oddFleet(up ...string) {
	r.turnOn(profile.HostsOff)
	r.newStack(r.saltConfig(37, ownMaster))
	r.record("", r.timed("up", up...)())
}

func (r *run) firstUp(nodes int) {
	r.turnOn(profile.HostsOff)
	r.newStack(rancherConfig(nodes-1, rke2Version), r.self, "peak", r.program)
	r.record("", r.up("up", wide))
	var kibibytes float64
	peak, readErr := os.ReadFile(filepath.Join(r.dir, "peak"))
	_, err := fmt.Sscan(string(peak), &kibibytes)
	r.check(readErr, err)
	r.record(" memory", sample{Value: kibibytes * 1024 / 1e6})
}

func (r *run) bareUp(nodes int) {
	r.turnOn(profile.HostsOff)
	r.newStack(fmt.Sprint("muster:nodes: ", nodes), r.self, "bare")
	r.record("", r.up("up", wide))
}

// previews builds both states once, and then lets the tools take turns. Each fails if it sees a change.
func (r *run) previews(nodes int) {
	other := r.newRun(r.ctx, r.trial)
	defer func() { r.check(other.close()) }()
	r.turnOn(profile.HostsOff)
	other.turnOn(profile.HostsOff)
	var building sync.WaitGroup
	building.Go(func() {
		other.newRancherBaseline(nodes-1, "hostsoff_override")
		other.apply(wide)
		other.check(os.Remove(filepath.Join(other.dir, "hostsoff_override.tf")))
	})
	r.newStack(rancherConfig(nodes-1, rke2Version))
	r.up("up", wide)
	building.Wait()
	for range r.runs {
		for _, refresh := range []string{"refresh=false", "refresh=true"} {
			r.record("/muster "+refresh, r.pulumi(refresh, wide, "preview", "--expect-no-changes", "--"+refresh))
			other.record("/tofu "+refresh, other.tofu(refresh, wide, "plan", "-detailed-exitcode", "-"+refresh)())
		}
	}
}
