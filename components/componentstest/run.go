// Package componentstest runs a Pulumi program that uses Muster against mocks,
// with no cloud, CLI or root, and says what it registered.
//
// Mocks show the resource graph. They run no script, and know nothing of diffs,
// hooks or the order of deletes.
package componentstest

import (
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
)

// Run runs the program, and ends the test if it fails. The test also fails if it
// then asks the stack something that has no answer, such as what a misspelt name
// depends on.
func Run(t testing.TB, program pulumi.RunFunc, options ...Option) *Stack {
	t.Helper()
	stack, err := Try(program, options...)
	if err != nil {
		t.Fatal(err)
	}
	stack.t = t
	return stack
}

// Try runs a program that may fail, and returns whatever it registered by then.
func Try(program pulumi.RunFunc, options ...Option) (*Stack, error) {
	m := newMocks()
	err := pulumi.RunErr(func(ctx *pulumi.Context) error {
		if ctx.DryRun() {
			if err := ctx.RegisterStackTransformation(unmarkSecrets); err != nil {
				return err
			}
		}
		if err := program(ctx); err != nil {
			return err
		}
		for name, value := range ctx.GetCurrentExportMap() {
			if err := m.stack.export(ctx, name, value); err != nil {
				return err
			}
		}
		return nil
	}, pulumi.WithMocks("project", "stack", m), func(info *pulumi.RunInfo) {
		info.Config, info.ConfigSecretKeys, info.DryRun, info.RootDirectory = map[string]string{}, nil, false, "."
		for _, option := range options {
			option(info)
		}
		m.preview = info.DryRun
	})

	// A program that failed may still have registrations under way.
	m.lock.Lock()
	defer m.lock.Unlock()
	stack := &Stack{Resources: slices.Clone(m.stack.Resources), Lookups: slices.Clone(m.stack.Lookups), outputs: m.stack.outputs, preview: m.preview}
	slices.SortFunc(stack.Resources, func(a, b Resource) int { return strings.Compare(a.key(), b.key()) })
	return stack, err
}

// Output is a stack output, or one field of it.
type Output struct {
	// Value is the plain Go value, which means nothing unless Known.
	Value any
	// Known is false for what a preview cannot tell.
	Known bool
	// Secret tells whether the state would hold it encrypted.
	Secret bool
}

// Output returns a stack output. A field of a pulumi.Map is named as in salt.nodes.
// The whole map is secret if any field is, and known if all are.
func (s *Stack) Output(name string) Output {
	output, exported := s.outputs[name]
	s.require(exported, "the program exported no output "+name)
	return output
}

func (s *Stack) export(ctx *pulumi.Context, name string, value pulumi.Input) error {
	if fields, ok := value.(pulumi.Map); ok {
		for field, value := range fields {
			if err := s.export(ctx, name+"."+field, value); err != nil {
				return err
			}
		}
	}
	result, err := internals.UnsafeAwaitOutput(ctx.Context(), pulumi.ToOutput(value))
	s.outputs[name] = Output{result.Value, result.Known, result.Secret}
	return err
}
