package ibm

import (
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/scope"
)

// ignoredOnShares can be set in IBM's console, and a refresh reads them back. To undo
// one, the provider would replace the share with an empty one, or revoke access.
var ignoredOnShares = []string{
	"datacenter", "type", "hourlyBilling", "snapshotCapacity", "snapshotSchedules",
	"allowedVirtualGuestIds", "allowedHardwareIds", "allowedSubnets", "allowedIpAddresses",
}

// IBM moves no share into or out of this tier.
const lowestTier = 0.25

// Share is an NFS share. A Pool that lists it may mount it.
type Share struct {
	// Source is its host and path, as mount takes them.
	Source pulumi.StringOutput
	id     pulumi.IntOutput
}

// NewShare orders a share in the site's datacenter.
func (s *Site) NewShare(name string, settings spec.Share) (Share, error) {
	guard, err := s.in.BeforeUpdate(name+"-update", func(old, wanted resource.PropertyMap) error { return checkShareChange(name, old, wanted) })
	if err != nil {
		return Share{}, err
	}
	var share storage
	err = create(s.in, name, storageArgs{
		Type:          pulumi.String("Endurance"),
		Datacenter:    pulumi.String(s.settings.Datacenter),
		Capacity:      pulumi.Int(settings.Size),
		IOPS:          pulumi.Float64(settings.IOPS),
		HourlyBilling: pulumi.Bool(true),
		Notes:         s.Name(name),
	}, &share, guard, pulumi.IgnoreChanges(ignoredOnShares))
	if err != nil {
		return Share{}, err
	}
	return Share{share.Mountpoint, numericID(&share)}, nil
}

func checkShareChange(name string, old, wanted resource.PropertyMap) error {
	var tier error
	if from, to := scope.Amount(old, "iops"), scope.Amount(wanted, "iops"); (from == lowestTier) != (to == lowestTier) {
		tier = fmt.Errorf("%s has iops %v, and IBM cannot change that to %v: no share enters or leaves the %v tier. Undo that", name, from, to, lowestTier)
	}
	return errors.Join(tier, scope.CheckGrowth(name, "size", old, wanted, "capacity"))
}
