// Package ibm builds machines on IBM Cloud classic, with their firewalls, shares
// and balancers. It knows no system.
//
// IBM's provider has no Go SDK that a module could require, so bindings.go has the
// few resources needed, and Pulumi's terraform-provider plugin serves them.
package ibm

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/scope"
)

const (
	pluginVersion   = "1.1.3"
	providerVersion = "2.1.0"
)

// packageRequest is what the SDK that `pulumi package add` generates would send.
func packageRequest() (*pulumirpc.RegisterPackageRequest, error) {
	return &pulumirpc.RegisterPackageRequest{
		Name:    "terraform-provider",
		Version: pluginVersion,
		Parameterization: &pulumirpc.Parameterization{
			Name:    "ibm",
			Version: providerVersion,
			Value:   []byte(`{"remote":{"url":"registry.opentofu.org/ibm-cloud/ibm","version":"` + providerVersion + `"}}`),
		},
	}, nil
}

func packageRef(ctx *pulumi.Context) (string, error) {
	return ctx.GetOrRegisterPackageRef("ibm:"+providerVersion, packageRequest)
}

// Provider is an IBM Cloud account other than the stack's default one.
type Provider struct{ pulumi.ProviderResourceState }

// NewProvider registers an explicit provider.
func NewProvider(ctx *pulumi.Context, name string, args spec.IBMProviderArgs, opts ...pulumi.ResourceOption) (*Provider, error) {
	provider := &Provider{}
	return provider, register(ctx, "pulumi:providers:ibm", name, providerArgs{
		IaasClassicUsername:    args.IaasClassicUsername,
		IaasClassicAPIKey:      secret(args.IaasClassicAPIKey),
		IaasClassicEndpointURL: args.IaasClassicEndpointURL,
		IaasClassicTimeout:     args.IaasClassicTimeout,
		IBMCloudAPIKey:         secret(args.IBMCloudAPIKey),
	}, provider, opts)
}

// secret does what IBM's schema does not: it marks none of its keys as sensitive.
func secret(text pulumi.StringInput) pulumi.StringInput {
	if text == nil {
		return nil
	}
	return pulumi.ToSecret(text).(pulumi.StringOutput)
}

// create registers a child of the component.
func create(in scope.Scope, name string, args interface{ token() string }, resource pulumi.Resource, opts ...pulumi.ResourceOption) error {
	_, err := scope.Untraced(func() (pulumi.Resource, error) {
		return resource, register(in.Ctx, args.token(), in.Name(name), args, resource, append(opts, in.Parent()))
	})
	return err
}

func register(ctx *pulumi.Context, token, name string, args any, resource pulumi.Resource, opts []pulumi.ResourceOption) error {
	ref, err := packageRef(ctx)
	if err == nil {
		opts = slices.Insert(slices.Clone(opts), 0, pulumi.ResourceOption(pulumi.Version(providerVersion)))
		err = ctx.RegisterPackageResource(token, name, properties(args), resource, ref, opts...)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// lookUpID returns the ID of the one thing in the account that the query finds.
func lookUpID(in scope.Scope, query interface{ token() string }) pulumi.IntOutput {
	answer := in.Ctx.InvokeOutput(query.token(), properties(query), pulumi.MapOutput{}, pulumi.InvokeOutputOptions{
		PackageRefF:   packageRef,
		InvokeOptions: []pulumi.InvokeOption{pulumi.Version(providerVersion), in.Parent()},
	})
	return answer.ApplyT(func(answer map[string]any) (int, error) { return number(answer["id"]) }).(pulumi.IntOutput)
}

// properties returns the fields of a binding that are set, under their tags.
func properties(args any) pulumi.Map {
	set := pulumi.Map{}
	value := reflect.ValueOf(args)
	for i := range value.NumField() {
		if input, ok := value.Field(i).Interface().(pulumi.Input); ok {
			set[value.Type().Field(i).Tag.Get("pulumi")] = input
		}
	}
	return set
}
