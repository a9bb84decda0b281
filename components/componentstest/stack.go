package componentstest

import (
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// Stack is what a program registered.
type Stack struct {
	// Resources are sorted by name.
	Resources []Resource
	// Lookups are the calls of providers' functions, in the order in which they came.
	Lookups []Lookup

	outputs map[string]Output
	subnets map[string]place
	preview bool
	asker
}

// An asker is the test that puts the questions. After Try there is none.
type asker struct{ t testing.TB }

// require fails the test over a question whose empty answer could make it pass.
func (a asker) require(answerable bool, problem string) {
	if !answerable && a.t != nil {
		a.t.Helper()
		a.t.Error("componentstest: " + problem)
	}
}

// Resource is one registration. The zero Resource stands for none.
type Resource struct {
	// Type is its token, such as aws:ec2/instance:Instance.
	Type string
	// Name is the name that it has in Pulumi, not in the cloud.
	Name string
	// ID is the one that the mocks gave it.
	ID string
	// Provider refers to an explicit provider, and is empty for the default one.
	Provider string
	// Inputs leaves out whatever is unknown.
	Inputs resource.PropertyMap
	// IgnoreChanges are the paths of the inputs whose changes Pulumi would pass over.
	IgnoreChanges []string
	// SecretOutputs are those marked secret beyond what the provider marks.
	SecretOutputs []string
	// Aliases are its earlier names.
	Aliases      []Alias
	dependencies []string
}

// Alias is a type and name under which a resource may be in a stack's state.
type Alias struct{ Type, Name string }

// Lookup is one call of a provider's function.
type Lookup struct {
	// Token names the function, and Provider is as in Resource.
	Token, Provider string
	// Args are its arguments.
	Args resource.PropertyMap
}

func (r Resource) key() string { return r.Name + " " + r.Type }

// kind is the last word of the type, as in vpc.
func (r Resource) kind() string { return strings.ToLower(r.Type[strings.LastIndex(r.Type, ":")+1:]) }

// Input returns the input at a path such as rootBlockDevice.volumeSize, secret or
// not, as encoding/json would give it. It is nil if absent or unknown.
func (r Resource) Input(path string) any {
	steps, err := resource.ParsePropertyPath(path)
	if err != nil {
		return nil
	}
	value, _ := steps.Get(resource.NewPropertyValue(reveal(resource.NewProperty(r.Inputs))))
	return reveal(value)
}

// Text is Input for a string.
func (r Resource) Text(path string) string {
	text, _ := r.Input(path).(string)
	return text
}

func reveal(value resource.PropertyValue) any {
	return value.MapRepl(nil, func(value resource.PropertyValue) (any, bool) {
		if value.IsSecret() {
			return reveal(value.SecretValue().Element), true
		}
		return nil, false
	})
}

// OfType returns the resources whose type token is one of those given.
func (s *Stack) OfType(tokens ...string) []Resource {
	return slices.DeleteFunc(slices.Clone(s.Resources), func(r Resource) bool { return !slices.Contains(tokens, r.Type) })
}

// Named returns the first resource with that name, or else the zero one.
func (s *Stack) Named(name string) Resource { return named(s.Resources, name) }

func named(resources []Resource, name string) Resource {
	return first(resources, func(r Resource) bool { return r.Name == name })
}

func (s *Stack) withID(id string) Resource {
	return first(s.Resources, func(r Resource) bool { return id != "" && r.ID == id })
}

func first(resources []Resource, matches func(Resource) bool) Resource {
	if i := slices.IndexFunc(resources, matches); i >= 0 {
		return resources[i]
	}
	return Resource{}
}

// Machines returns the virtual machines.
func (s *Stack) Machines() []Resource { return s.OfType(instance, virtualServer) }

// Machine returns the machine with that name, which is the component's and the
// node's, as in salt-minion00.
func (s *Stack) Machine(name string) Resource { return s.mustFind("machine", s.Machines(), name) }

func (s *Stack) mustFind(kind string, resources []Resource, name string) Resource {
	found := named(resources, name)
	s.require(found.Type != "", "the program registered no "+kind+" "+name)
	return found
}

// Names returns the resources' names.
func Names(resources []Resource) []string {
	names := make([]string, len(resources))
	for i, r := range resources {
		names[i] = r.Name
	}
	return names
}

// DependsOn tells whether the engine would finish earlier before it starts later,
// directly or through other resources.
func (s *Stack) DependsOn(later, earlier Resource) bool {
	s.require(later.Type != "" && earlier.Type != "", "DependsOn was given a resource that the program did not register")
	byKey := map[string]Resource{}
	for _, r := range s.Resources {
		byKey[r.key()] = r
	}
	seen := map[string]bool{}
	for queue := slices.Clone(later.dependencies); len(queue) > 0; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]] = true
			queue = append(queue, byKey[queue[0]].dependencies...)
		}
	}
	return seen[earlier.key()]
}

func keysOf(urns []string) []string {
	keys := make([]string, len(urns))
	for i, urn := range urns {
		keys[i] = Resource{Name: resource.URN(urn).Name(), Type: string(resource.URN(urn).Type())}.key()
	}
	slices.SortFunc(keys, strings.Compare)
	return keys
}
