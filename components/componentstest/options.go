package componentstest

import (
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// An Option changes how a program is run.
type Option func(*pulumi.RunInfo)

// Config sets a key such as muster:salt. A list or mapping is given as JSON.
func Config(key, value string) Option {
	return func(info *pulumi.RunInfo) { info.Config[key] = value }
}

// SecretConfig is Config for a value that is, or holds, a secret.
func SecretConfig(key, value string) Option {
	return func(info *pulumi.RunInfo) {
		info.Config[key] = value
		info.ConfigSecretKeys = append(info.ConfigSecretKeys, key)
	}
}

// Folder sets the folder that would hold Pulumi.yaml. Default: the test's own.
func Folder(path string) Option { return func(info *pulumi.RunInfo) { info.RootDirectory = path } }

// Subnets puts subnets that the program names by ID in a VPC that it names by ID, and in
// us-east-1a, b, c and d in turn. Without it they are in VpcID.
func Subnets(vpcID string, subnetIDs ...string) Option {
	return func(info *pulumi.RunInfo) {
		for i, id := range subnetIDs {
			info.Mocks.(*mocks).stack.subnets[id] = place{vpcID, zones[i%len(zones)]}
		}
	}
}

// Outputs gives these outputs to every resource of a type, such as
// aws:rds/instance:Instance, over any that the mocks give it. They are unknown in a
// preview, unless the resource is one that is read, such as a stack reference.
func Outputs(token string, outputs map[string]any) Option {
	return func(info *pulumi.RunInfo) {
		m := info.Mocks.(*mocks)
		usual := m.resources[token]
		m.resources[token] = func(r Resource) computed {
			all := computed{}
			if usual != nil {
				all = usual(r)
			}
			maps.Copy(all, outputs)
			return all
		}
	}
}

// Answer sets the answer to every call of a provider's function, such as
// aws:route53/getZone:getZone.
func Answer(token string, answer map[string]any) Option {
	return func(info *pulumi.RunInfo) {
		info.Mocks.(*mocks).lookups[token] = func(*Stack, Resource) computed { return answer }
	}
}
