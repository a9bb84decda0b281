package ibm

import (
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/scope"
)

// ignored lists the inputs whose change would replace a machine, or that the
// machine itself would not follow. One replaced on request takes today's values.
var ignored = []string{
	"datacenter", "osReferenceCode", "imageId", "localDisk", "hourlyBilling", "userMetadata",
	"privateNetworkOnly", "privateVlanId", "publicVlanId", "privateSecurityGroupIds", "publicSecurityGroupIds",
	"hostname", "sshKeyIds",
}

// A setting is one that is fixed when the machine is ordered. If nothing is wanted,
// whatever the machine has will do.
type setting struct {
	name           string
	actual, wanted pulumi.Input
}

// guarded returns the address unless an ignored input has drifted from what the
// user asks for. Every step needs the address, so that fails the preview rather
// than go unnoticed.
func guarded(address pulumi.StringOutput, name string, args instanceArgs, vm *instance, veto func() error) pulumi.StringOutput {
	settings := []setting{
		{"host name", vm.Hostname, args.Hostname},
		{"imageId", vm.ImageID, args.ImageID},
		{"osReferenceCode", vm.OSReferenceCode, args.OSReferenceCode},
		{"localDisk", vm.LocalDisk, args.LocalDisk},
		{"hourlyBilling", vm.HourlyBilling, args.HourlyBilling},
		{"privateNetworkOnly", vm.PrivateNetworkOnly, args.PrivateNetworkOnly},
		{"private VLAN ID", vm.PrivateVLANID, args.PrivateVLANID},
		{"public VLAN ID", vm.PublicVLANID, args.PublicVLANID},
	}
	checks := pulumi.Array{address}
	for _, setting := range settings {
		if setting.wanted == nil {
			continue
		}
		checks = append(checks, pulumi.All(setting.actual, setting.wanted, vm.URN()).ApplyT(func(known []any) (bool, error) {
			if known[0] == known[1] {
				return true, nil
			}
			drift := fmt.Sprintf("%s has %s %#v, and the settings now ask for %#v. Undo that", name, setting.name, known[0], known[1])
			if veto != nil && veto() != nil {
				return false, fmt.Errorf("%s: %w", drift, veto())
			}
			return false, fmt.Errorf("%s, or have the machine and its disks replaced: pulumi up --replace '%s'", drift, known[2])
		}))
	}
	return pulumi.Unsecret(checks.ToArrayOutput().ApplyT(func(known []any) string { return known[0].(string) })).(pulumi.StringOutput)
}

// holdImageKind refuses a switch between a stock image and the user's. guarded cannot:
// a machine lacks the output for the other kind, and to a preview that is unknown.
func (s *Site) holdImageKind() (pulumi.Output, error) {
	kind := "unset"
	if s.settings.ImageID != 0 {
		kind = "set"
	}
	return s.in.Hold("image-kind", pulumi.StringMap{"imageId": pulumi.String(kind)},
		"gives later machines another system than the rest")
}

func checkDisks(name string, old, wanted resource.PropertyMap) error {
	return errors.Join(scope.CheckGrowth(name, "diskSize", old, wanted, "disks", 0), scope.CheckGrowth(name, "dockerDiskSize", old, wanted, "disks", 1))
}
