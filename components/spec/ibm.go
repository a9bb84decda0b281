package spec

import (
	"slices"
	"strings"

	"github.com/muster/muster/internal/check"
)

// IBM is where on IBM Cloud classic a component lives, and who may reach it.
//
// No setting replaces a machine. A change that needs new machines is refused, with
// the command that consents to it.
type IBM struct {
	// AdminCidrs are the IPv4 ranges that may reach SSH on boot. They must cover where Pulumi
	// connects from. Required, unless a stack file has `muster:adminCidrs`. A change is made
	// in place.
	AdminCidrs []string `config:"adminCidrs"`
	// Datacenter is a name such as `dal10`. Required. A change is refused, and needs a new
	// cluster.
	Datacenter string `config:"datacenter"`
	// OSReferenceCode is a stock Ubuntu or Debian image. It cannot be a `_LATEST` code, which
	// would give later machines another release. Default: `UBUNTU_24_64`. A change needs new
	// machines.
	OSReferenceCode string `config:"osReferenceCode"`
	// ImageID is an image template of yours with cloud-init, instead of a stock image.
	// Default: none. A change needs new machines, and so does removing it.
	ImageID int `config:"imageId"`
	// PrivateNetworkOnly gives machines no public interface, so Pulumi must run on the private
	// network or its VPN. Default: `false`. A change needs new machines.
	PrivateNetworkOnly bool `config:"privateNetworkOnly"`
	// PrivateVLAN is the VLAN of the private interfaces. Default: IBM's choice. A change needs
	// new machines for those on another, and a new cluster if the balancers are.
	PrivateVLAN *VLAN `config:"privateVlan"`
	// PublicVLAN is the VLAN of the public interfaces. Default: IBM's choice. A change needs
	// new machines for those on another.
	PublicVLAN *VLAN `config:"publicVlan"`
	// SSHKeyLabels are the labels of keys in the account, for IBM to install. Default: none. A
	// change reaches only later machines, unlike one of `hosts.sshPublicKeys`.
	SSHKeyLabels []string `config:"sshKeyLabels"`
	// Tags are tags for every machine, besides the deployment, the role and the cluster's ID.
	// Default: none. A change is made in place.
	Tags []string `config:"tags"`
}

// VLAN refers to a VLAN in the datacenter.
type VLAN struct {
	// Router is the router's name without the datacenter, such as `bcr01a` (private) or
	// `fcr01a` (public). Required. A change names another VLAN.
	Router string `config:"router"`
	// Number is the VLAN's number on that router, not its ID. Required. A change names another
	// VLAN.
	Number int `config:"number"`
}

const maxGroupRules = 50

var (
	datacenterName = check.Match(`[a-z]{3}\d{2}`, "a datacenter such as dal10")
	osCode         = check.Match(`(UBUNTU|DEBIAN)_[A-Z0-9_.]+`, "the code of an Ubuntu or Debian image, such as UBUNTU_24_64")
	keyLabel       = check.Match(`[^\x00-\x1f]+`, "the label of an SSH key in the account")
	// IBM drops other characters without a word, and splits a tag at a comma.
	ibmTag = check.Match(`[A-Za-z0-9 _.:-]+`, "letters, digits, spaces and _ - . : only")
)

func (i IBM) resolve(at check.Field) IBM {
	cidrs := at.At("adminCidrs")
	cidrs.Require(len(i.AdminCidrs) > 0, "is required: say who may reach SSH, as in "+
		"`pulumi config set --path 'adminCidrs[0]' 198.51.100.7/32` with the address that you deploy from")
	cidrs.EntriesUpTo(len(i.AdminCidrs), maxGroupRules)
	i.AdminCidrs = cidrs.Texts(i.AdminCidrs, check.CIDR)
	if i.PrivateNetworkOnly && len(i.AdminCidrs) > 0 {
		cidrs.Require(slices.ContainsFunc(i.AdminCidrs, reachesPrivateRange),
			"must cover the private address that Pulumi connects from, because of privateNetworkOnly")
	}

	if at.At("datacenter").Require(i.Datacenter != "", "is required: a name such as dal10") {
		i.Datacenter = at.At("datacenter").Text(i.Datacenter, datacenterName)
	}
	if i.OSReferenceCode != "" {
		i.OSReferenceCode = at.At("osReferenceCode").Text(i.OSReferenceCode, osCode)
		at.At("osReferenceCode").Require(!strings.Contains(i.OSReferenceCode, "_LATEST"),
			"must name a release, such as UBUNTU_24_64: with %s, later machines would get another", i.OSReferenceCode)
		at.At("imageId").Require(i.ImageID == 0, "cannot go with osReferenceCode")
	}
	at.At("imageId").Require(i.ImageID >= 0, "must be the number of an image template, not %d", i.ImageID)

	i.PrivateVLAN = i.PrivateVLAN.resolve(at.At("privateVlan"), "bcr")
	i.PublicVLAN = i.PublicVLAN.resolve(at.At("publicVlan"), "fcr")
	at.At("publicVlan").Require(i.PublicVLAN == nil || !i.PrivateNetworkOnly, "cannot go with privateNetworkOnly")

	at.At("sshKeyLabels").EntriesUpTo(len(i.SSHKeyLabels), maxListed)
	at.At("tags").EntriesUpTo(len(i.Tags), maxListed)
	i.SSHKeyLabels = at.At("sshKeyLabels").Texts(i.SSHKeyLabels, keyLabel)
	i.Tags = at.At("tags").Texts(i.Tags, ibmTag)
	return i
}

func (v *VLAN) resolve(at check.Field, routerKind string) *VLAN {
	if v == nil {
		return nil
	}
	r := *v
	if at.At("router").Require(r.Router != "", "is required: a VLAN's number means something only on its router") {
		r.Router = at.At("router").Text(r.Router, check.Match(routerKind+`\d{2}[a-z]?`, "a name such as "+routerKind+"01a, without the datacenter"))
	}
	if at.At("number").Require(r.Number != 0, "is required: a router has many VLANs") {
		at.At("number").Between(r.Number, 1, 4094)
	}
	return &r
}
