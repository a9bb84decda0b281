// Package components holds Muster's Pulumi components. Each builds machines,
// installs a system on them, and succeeds only once that system works.
//
// Their arguments are in package spec, their outputs as plain values in outputs,
// and mocks for them in componentstest.
package components

import (
	"fmt"
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/scope"
)

// A component can be built from resolved arguments.
type component[Struct, Args any] interface {
	*Struct
	pulumi.ComponentResource
	build(scope.Scope, Args) error
	Outputs() pulumi.Map
}

// construct registers nothing unless the arguments are valid.
func construct[Struct, Args any, Component component[Struct, Args]](
	ctx *pulumi.Context, kind, name string, resolve func() (Args, error), opts []pulumi.ResourceOption,
) (*Struct, error) {
	args, err := resolve()
	if err != nil {
		return nil, fmt.Errorf("%s %s:\n%w", kind, name, err)
	}
	built := Component(new(Struct))
	in, err := scope.Open(ctx, kind, name, built, opts)
	if err == nil {
		err = built.build(in, args)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", kind, name, err)
	}
	return built, ctx.RegisterResourceOutputs(built, built.Outputs())
}

// withHosts adds the outputs that every component has to its own.
func withHosts(hosts spec.HostOutputs, own pulumi.Map) pulumi.Map {
	maps.Copy(own, pulumi.Map{"nodes": hosts.Nodes, "sshConfig": hosts.SSHConfig, "knownHosts": hosts.KnownHosts, "sshPrivateKey": hosts.SSHPrivateKey})
	return own
}
