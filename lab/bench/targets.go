package main

import (
	"fmt"
	"time"
)

// A target holds Muster's samples against the baseline's, the limit or a fixed figure.
type target struct {
	title          string
	ours, baseline string // the samples' names
	limit          time.Duration
	unit           string
	goal           goal
}

// A goal judges a row, and returns the ratio that it went by, if any.
type goal struct {
	text  string
	judge func(r row) (ratio float64, met bool)
}

func faster(times float64) goal {
	return goal{fmt.Sprintf("at least %gx faster", times), func(r row) (float64, bool) { return *r.Baseline / r.Ours, *r.Baseline >= times*r.Ours }}
}

func within(times float64) goal {
	return goal{fmt.Sprintf("at most %gx the baseline", times), func(r row) (float64, bool) { return r.Ours / *r.Baseline, r.Ours <= times**r.Baseline }}
}

var nearLimit = goal{"at most 1.15x the limit", func(r row) (float64, bool) { return r.Ours / *r.Limit, r.Ours <= 1.15**r.Limit }}

func atMost(most float64, unit string) goal {
	return goal{fmt.Sprintf("at most %g %s", most, unit), func(r row) (float64, bool) { return 0, r.Ours <= most }}
}

var noGoal = goal{"none", func(row) (float64, bool) { return 0, true }}

func targets() []target {
	all := []target{
		{"Rancher, 1 server + 24 agents, parallel 10", "rancher-24/muster", "rancher-24/tofu", rancherLimit(24, narrow), "s", faster(2)},
		{"Rancher, 1 + 3, parallel 64", "rancher-3/muster", "rancher-3/tofu", rancherLimit(3, wide), "s", faster(1.5)},
		{"ICP, 11 machines, parallel 64", "icp/muster", "icp/tofu", icpLimit, "s", faster(1.5)},
		{"Salt, 40 minions, parallel 10, against waiting", "salt-40/muster", "salt-40/waiting", ec2Limit(40, narrow), "s", faster(2)},
		{"Salt, 40 minions, parallel 10, against fire-and-forget", "salt-40/muster", "salt-40/forget", ec2Limit(40, narrow), "s", within(1.15)},
		{"Default size: Rancher, 1 server", "rancher-0/muster", "", rancherLimit(0, wide), "s", nearLimit},
		{"Default size: Salt, 1 minion and its master", "salt-1/muster", "", ec2Limit(2, wide), "s", nearLimit},
		{"Default size: ICP", "icp/muster", "", icpLimit, "s", nearLimit},
		{"Adding one Rancher agent to 24", "rancher-24/muster add", "", ec2Limit(1, narrow), "s", nearLimit},
		{"Preview, 100 nodes", "preview-100/muster refresh=false", "preview-100/tofu refresh=false", 0, "s", within(1)},
		{"Preview with refresh, 100 nodes", "preview-100/muster refresh=true", "preview-100/tofu refresh=true", 0, "s", within(1)},
	}
	for _, system := range []string{"rancher", "salt", "icp"} {
		all = append(all,
			target{"State a node, resources: " + system, "state/" + system + " resources", "", 0, "", atMost(3, "resources")},
			target{"State a node, size: " + system, "state/" + system + " size", "", 0, "KB", atMost(40, "KB")})
	}
	for _, nodes := range []string{"25", "250"} {
		title, trial := "First up, hosts off, "+nodes+" nodes", "first-"+nodes
		all = append(all,
			target{title, trial + "/muster", trial + "/bare", 0, "s", within(1.5)},
			target{title + ": peak memory", trial + "/muster memory", "", 0, "MB", atMost(500, "MB")})
	}
	for _, system := range []string{"rancher", "salt"} {
		for _, figure := range []struct{ name, unit string }{{"time", "s"}, {"memory", "MB"}} {
			title, name := "Mocks, 1,000 nodes against 100, "+figure.name+": "+system, "mocks "+figure.name+" "+system
			all = append(all, target{title, name + "1000", name + "100", 0, figure.unit, within(12)})
		}
	}
	return append(all,
		target{"Rolling upgrade of RKE2, 1 + 8", "changes/muster upgrade", "", upgradeLimit(1 + changingAgents), "s", noGoal},
		target{"Destroy, Rancher 1 + 8", "changes/muster destroy", "", 0, "s", noGoal},
		target{"Automation API against the CLI, 37 minions, hosts off", "automation/inline", "automation/cli", 0, "s", noGoal})
}
