package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A connection is how a step reaches its host.
type connection struct {
	Host, User, PrivateKey, HostKey string
	Port                            int
	Proxy                           *connection
}

// A node is a machine whose boot step has succeeded.
type node struct {
	connection
	// name is the host name, and short the one in steps' names and errors. They differ on ICP.
	component, name, short string
}

func (n node) String() string { return n.component + "/" + n.name }

// findNode looks through a stack's exported state for NODE or COMPONENT/NODE.
func findNode(export []byte, name string) (node, error) {
	resources, err := readState(export)
	if err != nil {
		return node{}, err
	}
	all, err := nodesIn(resources)
	if err != nil {
		return node{}, err
	}
	found := slices.DeleteFunc(slices.Clone(all), func(n node) bool {
		return !slices.Contains([]string{n.name, n.short}, strings.TrimPrefix(name, n.component+"/"))
	})
	switch {
	case len(all) == 0:
		return node{}, errors.New("no node of the stack has booted: run `pulumi up`")
	case len(found) == 0:
		return node{}, fmt.Errorf("the stack has no node %s; it has %s", name, list(all))
	case len(found) > 1:
		return node{}, fmt.Errorf("several nodes are named %s; choose from %s", name, list(found))
	}
	return found[0], nil
}

type step struct {
	component, name string
	// frozen is for a step that keeps its first connection, as a boot step does.
	frozen     bool
	Connection connection
	// Triggers start with the machine's ID.
	Triggers []any
	Stdout   string
}

func stepsIn(resources []resource) ([]step, error) {
	var steps []step
	for _, r := range resources {
		if r.Type != "command:remote:Command" || !strings.Contains(r.Parent, "muster:index:") {
			continue
		}
		s := step{component: nameIn(r.Parent), frozen: slices.Contains(r.IgnoreChanges, "connection")}
		s.name = strings.TrimPrefix(nameIn(r.URN), s.component+"-")
		if err := errors.Join(decode(r.Outputs, &s), decode(r.Inputs, &s)); err != nil {
			return nil, fmt.Errorf("reading %s: %w", r.URN, err)
		}
		steps = append(steps, s)
	}
	return steps, nil
}

var hostKeyResult = regexp.MustCompile(`(?m)^result: hostKey=([^\r\n]+)`)

func nodesIn(resources []resource) ([]node, error) {
	steps, err := stepsIn(resources)
	if err != nil {
		return nil, err
	}
	var nodes []node
	for _, boot := range steps {
		short, isBoot := strings.CutSuffix(boot.name, "-boot")
		result := hostKeyResult.FindStringSubmatch(boot.Stdout)
		if !isBoot || result == nil || len(boot.Triggers) == 0 {
			continue
		}
		n := node{boot.Connection, boot.component, cmp.Or(hostName(resources, boot.Triggers[0]), short), short}
		n.HostKey = result[1]
		// Later steps follow a new address or bastion.
		if i := slices.IndexFunc(steps, func(s step) bool { return !s.frozen && s.Connection.HostKey == n.HostKey }); i >= 0 {
			n.connection = steps[i].Connection
		}
		nodes = append(nodes, n)
	}
	slices.SortFunc(nodes, func(a, b node) int { return strings.Compare(a.String(), b.String()) })
	return nodes, nil
}

// hostName is empty for a machine whose cloud keeps none.
func hostName(resources []resource, machineID any) string {
	for _, r := range resources {
		var machine struct{ Hostname string }
		if r.ID == machineID && decode(r.Inputs, &machine) == nil && machine.Hostname != "" {
			return machine.Hostname
		}
	}
	return ""
}

func list(nodes []node) string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.String()
	}
	return strings.Join(names, ", ")
}
