package componentstest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// computed is what a provider adds to a resource's inputs, or answers to a
// lookup, in the form that resource.NewPropertyMapFromMap takes.
type computed = map[string]any

// mocks stands for every provider. Its values depend only on the resource, so the
// same program always sees the same ones.
type mocks struct {
	resources map[string]func(Resource) computed
	lookups   map[string]func(*Stack, Resource) computed
	preview   bool

	lock  sync.Mutex
	stack *Stack
}

func newMocks() *mocks {
	m := &mocks{
		resources: map[string]func(Resource) computed{command: newCommand},
		lookups:   maps.Clone(awsLookups),
		stack:     &Stack{outputs: map[string]Output{}, subnets: map[string]place{}},
	}
	maps.Copy(m.resources, awsResources)
	maps.Copy(m.resources, ibmResources)
	maps.Copy(m.resources, keyResources)
	maps.Copy(m.lookups, ibmLookups)
	return m
}

// outputsOf returns what the resource's provider would add to its inputs.
func (m *mocks) outputsOf(r Resource) computed {
	outputs := computed{}
	if strings.HasPrefix(r.Type, "aws:") {
		outputs = newAWSResource(r)
	}
	if r.Type == instance {
		m.lock.Lock()
		outputs["availabilityZone"] = m.stack.placeOf(r.Text("subnetId")).zone
		m.lock.Unlock()
	}
	if provide := m.resources[r.Type]; provide != nil {
		maps.Copy(outputs, provide(r))
	}
	return outputs
}

func (m *mocks) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	r := Resource{
		Type: args.TypeToken, Name: args.Name, ID: args.ID, Provider: args.Provider, Inputs: args.Inputs,
		IgnoreChanges: args.RegisterRPC.GetIgnoreChanges(),
		SecretOutputs: args.RegisterRPC.GetAdditionalSecretOutputs(),
		dependencies:  keysOf(args.RegisterRPC.GetDependencies()),
	}
	for _, alias := range args.RegisterRPC.GetAliases() {
		r.Aliases = append(r.Aliases, Alias{cmp.Or(alias.GetSpec().GetType(), r.Type), cmp.Or(alias.GetSpec().GetName(), r.Name)})
	}
	outputs := args.Inputs.Copy()
	if r.Type == "pulumi:index:Stash" {
		outputs["output"] = outputs["input"]
	}
	// A preview creates nothing, but does read what exists.
	if !m.preview || args.ReadRPC != nil {
		if r.ID == "" {
			r.ID = newID(r)
		}
		maps.Copy(outputs, resource.NewPropertyMapFromMap(m.outputsOf(r)))
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	m.stack.Resources = append(m.stack.Resources, r)
	return r.ID, outputs, nil
}

func (m *mocks) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.stack.Lookups = append(m.stack.Lookups, Lookup{args.Token, args.Provider, args.Args})
	answer := args.Args.Copy()
	if look := m.lookups[args.Token]; look != nil {
		maps.Copy(answer, resource.NewPropertyMapFromMap(look(m.stack, Resource{Inputs: args.Args})))
	}
	return answer, nil
}

func newID(r Resource) string {
	if strings.HasPrefix(r.Type, "ibm:") {
		return fmt.Sprint(IBMID(r.Name))
	}
	return fmt.Sprintf("%s-0%x", cmp.Or(idPrefixes[r.Type], r.kind()), seed(r.key())[:8])
}

// seed returns 32 bytes that stand for the name.
func seed(name string) []byte {
	sum := sha256.Sum256([]byte(name))
	return sum[:]
}
