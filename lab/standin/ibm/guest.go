package main

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"

	"github.com/muster/muster/lab/internal/ibm"
	"github.com/muster/muster/lab/internal/profile"
)

var guests = kind[ibm.Guest]{
	schema: attributes{
		"hostname":                   text(optional),
		"domain":                     text(optional),
		"datacenter":                 text(optional, computed, forceNew),
		"os_reference_code":          text(optional, forceNew, notWith("image_id"), latestMatchesAny),
		"image_id":                   number(optional, forceNew, notWith("os_reference_code")),
		"cores":                      number(optional, computed),
		"memory":                     number(optional, computed, valid(validation.IntDivisibleBy(1024))),
		"disks":                      numbers(optional, computed),
		"network_speed":              number(byDefault(100)),
		"hourly_billing":             flag(byDefault(true), forceNew),
		"local_disk":                 flag(byDefault(true), forceNew),
		"private_network_only":       flag(byDefault(false), forceNew),
		"private_vlan_id":            number(optional, computed, forceNew),
		"public_vlan_id":             number(optional, computed, forceNew),
		"private_security_group_ids": idSet(optional, computed, forceNew, atMost(5)),
		"public_security_group_ids":  idSet(optional, computed, forceNew, atMost(5)),
		"ssh_key_ids":                idSet(optional),
		"file_storage_ids":           idSet(optional, computed),
		"user_metadata":              text(optional, forceNew),
		"notes":                      text(optional, valid(validation.StringLenBetween(0, 1000))),
		"tags":                       textSet(optional),
		"ipv4_address":               text(computed),
		"ipv4_address_private":       text(computed),
		"private_subnet":             text(computed),
		"private_subnet_id":          number(computed),
	},
	leftOut: `block_storage_ids bulk_vms datacenter_choice dedicated_acct_host_only dedicated_host_id dedicated_host_name
		evault flavor_key_name ipv6_enabled ipv6_static_enabled placement_group_id placement_group_name
		post_install_script_uri public_bandwidth_limited public_bandwidth_unlimited public_subnet quote_id
		reserved_capacity_id reserved_capacity_name reserved_instance_primary_disk secondary_ip_count transient`,
	orderTakes: profile.IBMMachine,
	idFormat:   "%d",
	table:      func(a *ibm.Account) map[int]*ibm.Guest { return a.Guests },
	neverSent:  []string{"ssh_key_ids"}, // trap: the change shows again in every later preview
	check: func(a *ibm.Account, _ int, g *ibm.Guest, d *schema.ResourceData) error {
		g.Tags = asStored(g.Tags)
		if strings.HasPrefix(g.OS, "UBUNTU_LATEST") {
			g.OS = "UBUNTU_24_64"
		}
		oldDisks, _ := d.GetChange("disks")
		return errors.Join(checkNames(g), checkHardware(g), checkGrowth(oldDisks.([]any), g.Disks), checkReferences(a, g), connect(a, g))
	},
}

// latestMatchesAny is a trap: it misses UBUNTU_LATEST_64, which is also read back as a release, and so replaces for ever.
func latestMatchesAny(s *schema.Schema) {
	s.DiffSuppressFunc = func(_, old, wanted string, _ *schema.ResourceData) bool {
		family, isLatest := strings.CutSuffix(wanted, "_LATEST")
		return isLatest && strings.HasPrefix(old, family)
	}
}

const label = `[A-Za-z0-9]+(-[A-Za-z0-9]+)*`

var (
	hostName     = regexp.MustCompile(`^` + label + `(\.` + label + `)*$`)
	domainName   = regexp.MustCompile(`^(` + label + `\.)+[A-Za-z]+$`)
	badLabel     = regexp.MustCompile(`(^|\.)\d+(\.|$)|[^.]{64}`)
	datacenter   = regexp.MustCompile(`^[a-z]{3}\d\d$`)
	orderableOS  = regexp.MustCompile(`^(UBUNTU_(22|24|26)_64|DEBIAN_1[23]_64|(REDHAT|ROCKYLINUX)_(8|9|10)_64)$`)
	lostFromTags = regexp.MustCompile(`[^A-Za-z0-9\s_.:,-]`)
)

func checkNames(g *ibm.Guest) error {
	return errors.Join(
		unless(hostName.MatchString(g.Hostname) && !badLabel.MatchString(g.Hostname), "invalid hostname %q", g.Hostname),
		unless(domainName.MatchString(g.Domain) && len(g.Hostname+g.Domain) < 253, "invalid domain %q", g.Domain),
		unless(datacenter.MatchString(g.Datacenter), "invalid datacenter %q", g.Datacenter),
		unless(orderableOS.MatchString(g.OS) || g.Image != 0, "operating system %q cannot be ordered", g.OS),
		unless(len(g.UserMetadata) <= 16<<10, "user metadata is over 16 KB"))
}

// asStored is a trap: tags travel joined by commas, and lose some characters without a word.
func asStored(tags []string) []string {
	joined := lostFromTags.ReplaceAllString(strings.Join(tags, ","), "")
	return strings.FieldsFunc(joined, func(r rune) bool { return r == ',' })
}

func checkHardware(g *ibm.Guest) error {
	offered := func(what string, value int, sizes ...int) error {
		return unless(slices.Contains(sizes, value), "no price for %s of %d: choose from %v", what, value, sizes)
	}
	if len(g.Disks) == 0 {
		g.Disks = []int{25}
	}
	errs := []error{
		offered("cores", g.Cores, 1, 2, 4, 8, 12, 16, 32, 48, 56),
		offered("memory", g.Memory, 1024, 2048, 4096, 6144, 8192, 12288, 16384, 32768, 49152, 65536, 131072, 247808),
		offered("a network speed", g.NetworkSpeed, 10, 100, 1000),
		offered("a first disk", g.Disks[0], 25, 100),
		unless(len(g.Disks) <= 2, "the lab's stand-in has at most two disks"),
	}
	for _, size := range g.Disks[1:] {
		if g.LocalDisk {
			errs = append(errs, offered("a local disk", size, 25, 100, 150, 200, 300))
		} else {
			errs = append(errs, offered("a SAN disk", size,
				10, 20, 25, 30, 40, 50, 75, 100, 125, 150, 175, 200, 250, 300, 350, 400, 500, 750, 1000, 1500, 2000))
		}
	}
	return errors.Join(errs...)
}

func checkGrowth(old []any, disks []int) error {
	for i, size := range old {
		if i >= len(disks) || disks[i] < size.(int) {
			return errors.New("removing or shrinking drives is not supported")
		}
	}
	return nil
}

func checkReferences(a *ibm.Account, g *ibm.Guest) error {
	errs := []error{unless(g.Image == 0 || g.Image == ibm.ImageID, "no image %d", g.Image)}
	for _, id := range g.Keys {
		errs = append(errs, unless(ibm.Keys[id].Label != "", "no SSH key %d", id))
	}
	for _, id := range g.Shares {
		errs = append(errs, unless(a.Shares[id] != nil && a.Shares[id].Datacenter == g.Datacenter, "no share %d in %s", id, g.Datacenter))
	}
	for _, id := range slices.Concat(g.PrivateGroups, g.PublicGroups) {
		errs = append(errs, unless(a.Groups[id] != nil, "no security group %d", id),
			unless(interfacesIn(a, id) <= 100, "security group %d has 100 interfaces already", id))
	}
	return errors.Join(errs...)
}

// connect gives a new guest its addresses.
func connect(a *ibm.Account, g *ibm.Guest) error {
	if g.PrivateIP != "" {
		return nil
	}
	onRouter := func(id int, prefix string) error {
		router := ibm.VLANs[id].Router
		return unless(id <= 0 || strings.HasPrefix(router, prefix) && strings.HasSuffix(router, "."+g.Datacenter),
			"VLAN %d is not behind a %s router in %s", id, prefix, g.Datacenter)
	}
	err := errors.Join(onRouter(g.PrivateVLAN, "bcr"), onRouter(g.PublicVLAN, "fcr"),
		unless(!g.PrivateOnly || g.PublicVLAN <= 0 && len(g.PublicGroups) == 0, "a private-only guest has no public interface"))
	if err != nil {
		return err
	}
	g.PrivateVLAN = cmp.Or(max(g.PrivateVLAN, 0), ibm.DefaultPrivateVLAN)
	private := ibm.VLANs[g.PrivateVLAN]
	g.PrivateIP, g.PrivateSubnet, g.PrivateSubnetID = freeAddress(a, private), private.Subnet.String(), private.SubnetID
	if !g.PrivateOnly {
		g.PublicVLAN = cmp.Or(max(g.PublicVLAN, 0), ibm.DefaultPublicVLAN)
		g.PublicIP = freeAddress(a, ibm.VLANs[g.PublicVLAN])
	}
	return nil
}

// freeAddress takes the lowest, so a new guest may get the address of one that has gone.
func freeAddress(a *ibm.Account, vlan ibm.VLAN) string {
	var taken []string
	for _, g := range a.Guests {
		taken = append(taken, g.PrivateIP, g.PublicIP)
	}
	for _, b := range a.Balancers {
		taken = append(taken, b.PrivateIP, b.PublicIP)
	}
	address := vlan.Subnet.Addr().Next().Next()
	for slices.Contains(taken, address.String()) {
		address = address.Next()
	}
	return address.String()
}
