package componentstest

import (
	"encoding/base64"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const command = "command:remote:Command"

// Step is a script that would run on a host. Its name is the component's, the
// host's and its own, as in salt-minion00-install.
type Step struct {
	Resource
	asker
}

// Steps returns every step.
func (s *Stack) Steps() []Step {
	var steps []Step
	for _, r := range s.OfType(command) {
		steps = append(steps, Step{r, s.asker})
	}
	return steps
}

// Step returns the step with that name.
func (s *Stack) Step(name string) Step {
	return Step{s.mustFind("step", s.OfType(command), name), s.asker}
}

// Value returns one of the variables that the script is given, such as CONFIG. An
// array's items come one a line. A preview cannot tell it if any value is unknown.
func (s Step) Value(name string) string {
	value, given := assigned(s.Text("stdin"), name)
	if s.Type != "" { // or else Stack.Step has failed the test
		s.require(given, "step "+s.Name+" has no known value "+name)
	}
	return value
}

func assigned(text, name string) (value string, given bool) {
	script, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return "", false
	}
	var items []string
	for node := range syntax.Preorder(script) {
		assignment, ok := node.(*syntax.Assign)
		if !ok || assignment.Name.Value != name {
			continue
		}
		if assignment.Array == nil {
			return unquote(assignment.Value), true
		}
		given = true
		for _, item := range assignment.Array.Elems {
			items = append(items, unquote(item.Value))
		}
	}
	return strings.Join(items, "\n"), given
}

func unquote(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	// A value is only ever quoted text, which expands without error to one field.
	fields, _ := expand.Fields(&expand.Config{}, word)
	return strings.Join(fields, "")
}

// newCommand gives every result that any of Muster's steps has.
func newCommand(r Resource) computed {
	// All masters of one fleet have the same key.
	key := r.Name
	if strings.HasSuffix(r.Name, "-claim") {
		key = "master"
	}
	results := []string{
		"hostKey=" + strings.TrimSpace(sshPublicKey(r.Name)),
		"key=" + base64.StdEncoding.EncodeToString(seed(key)),
		fmt.Sprintf("revision=%x", seed(r.Text("stdin"))[:16]),
		"pki=/etc/salt/pki/master",
		"served=",
		"installed=yes",
	}
	return computed{"stdout": "result: " + strings.Join(results, "\nresult: "), "stderr": ""}
}
