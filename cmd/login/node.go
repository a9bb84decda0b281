package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// access is the three outputs of a component that give a login.
type access struct{ SSHConfig, KnownHosts, SSHPrivateKey string }

// A node is an entry in a component's sshConfig.
type node struct {
	access
	output, name string
	// identityFile and knownHostsFile are where the entry looks for the other two outputs.
	identityFile, knownHostsFile string
}

func (n node) String() string { return n.output + "/" + n.name }

// nodeEntry passes over a bastion of the user's, which names no key.
var nodeEntry = regexp.MustCompile(`(?m)^Host (\S+)\n(?:  .*\n)*?  UserKnownHostsFile ([\w.-]+)\n(?:  .*\n)*?  IdentityFile ([\w.-]+)$`)

// findNode looks through a stack's outputs, in JSON, for NODE or OUTPUT/NODE.
func findNode(outputs []byte, name string) (node, error) {
	var objects map[string]json.RawMessage
	if err := json.Unmarshal(outputs, &objects); err != nil {
		return node{}, fmt.Errorf("reading the stack's outputs: %w", err)
	}
	var all, found []node
	for _, output := range slices.Sorted(maps.Keys(objects)) {
		var component access
		if json.Unmarshal(objects[output], &component) != nil {
			continue // some other output
		}
		for _, entry := range nodeEntry.FindAllStringSubmatch(component.SSHConfig, -1) {
			n := node{access: component, output: output, name: entry[1], knownHostsFile: entry[2], identityFile: entry[3]}
			if all = append(all, n); n.name == name || n.String() == name {
				found = append(found, n)
			}
		}
	}
	switch {
	case len(all) == 0:
		return node{}, errors.New("no output of the stack has an sshConfig: run `pulumi up`, and in a program of your own export the component's Outputs()")
	case len(found) == 0:
		return node{}, fmt.Errorf("the stack has no node %s; it has %s", name, list(all))
	case len(found) > 1:
		return node{}, fmt.Errorf("several nodes are named %s; choose from %s", name, list(found))
	}
	return found[0], nil
}

func list(nodes []node) string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.String()
	}
	return strings.Join(names, ", ")
}
