package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/muster/muster/lab/internal/ibm"
	"github.com/muster/muster/lab/internal/internet"
	"github.com/muster/muster/lab/internal/profile"
)

var shares = kind[ibm.Share]{
	schema: attributes{
		"type":              text(required, forceNew, oneOf("Endurance", "Performance")),
		"datacenter":        text(required, forceNew),
		"capacity":          number(required),
		"iops":              fraction(required),
		"hourly_billing":    flag(byDefault(false), forceNew),
		"snapshot_capacity": number(optional, forceNew), // trap: space added in the console is read back
		"notes":             text(optional),
		"tags":              textSet(optional),
		"mountpoint":        text(computed),
	},
	leftOut:    "allowed_hardware_ids allowed_ip_addresses allowed_subnets allowed_virtual_guest_ids",
	orderTakes: profile.IBMShare,
	idFormat:   "%d",
	table:      func(a *ibm.Account) map[int]*ibm.Share { return a.Shares },
	check: func(_ *ibm.Account, id int, s *ibm.Share, d *schema.ResourceData) error {
		s.Mountpoint = fmt.Sprintf("%s:/IBM02SEV%d_1/data01", internet.StorageName, id)
		oldCapacity, _ := d.GetChange("capacity")
		return errors.Join(
			unless(datacenter.MatchString(s.Datacenter), "invalid datacenter %q", s.Datacenter),
			unless(20 <= s.Capacity && s.Capacity <= 12000, "no price for a share of %d GB", s.Capacity),
			unless(s.Capacity >= oldCapacity.(int), "a share cannot shrink"),
			unless(s.Type != "Endurance" || slices.Contains([]float64{0.25, 2, 4, 10}, s.IOPS), "no tier of %v IOPS a GB", s.IOPS))
	},
	release: func(a *ibm.Account, id int) error {
		for _, guest := range a.Guests {
			guest.Shares = slices.DeleteFunc(guest.Shares, func(share int) bool { return share == id })
		}
		return nil
	},
}
