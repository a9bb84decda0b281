package spec

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/check"
	"github.com/muster/muster/userdata"
)

// AWS is where in an AWS account a component lives, and who may reach it. At
// least one of the three admin fields is required.
type AWS struct {
	// AdminCidrs are the IPv4 ranges or addresses that may reach SSH and the admin ports. They
	// must cover where Pulumi, or the bastion, connects from. Default: none; in a stack file,
	// `muster:adminCidrs`. A change is made in place.
	AdminCidrs []string `config:"adminCidrs"`
	// AdminSecurityGroupIDs are groups whose members get the same access. Default: none. A
	// change is made in place. An ID from another resource names its rule by its place in the
	// list, so add and remove those at the end.
	AdminSecurityGroupIDs pulumi.StringArray `config:"adminSecurityGroupIds"`
	// AdminPrefixListIDs are prefix lists whose ranges get the same access. Default: none. A
	// change is made in place, as for groups.
	AdminPrefixListIDs pulumi.StringArray `config:"adminPrefixListIds"`
	// Network is the VPC: yours, or a new one with three public subnets, in zones that offer
	// your instance types. EC2's DNS host names are on in a new one only for Rancher's `cloudController`.
	Network Network `config:"network"`
	// Tags are up to 45 tags for everything that takes them, volumes included. `Name` is
	// Muster's. Default: none. A change is made in place.
	Tags pulumi.StringMap `config:"tags"`
}

// Network is a VPC that Muster makes, or the user's own.
type Network struct {
	// Cidr is the range of a new VPC, from /16 to /24. Default: `10.0.0.0/16`. A change is
	// refused.
	Cidr string `config:"cidr"`
	// VpcID is your own VPC. Default: a new one. A change is refused, since no machine can
	// leave its subnet.
	VpcID pulumi.StringInput `config:"vpcId"`
	// SubnetIDs are the subnets that machines take in turn. Required with `vpcId`. A change
	// moves no machine. Dropping a subnet that holds one is refused, and so is displacing one
	// that a load balancer uses.
	SubnetIDs pulumi.StringArrayInput `config:"subnetIds"`
	// Private gives machines no public address, and has SSH use the private one. It needs your
	// own VPC, with NAT or a proxy. Default: `false`, and always `true` with a bastion. A
	// change is refused.
	Private bool `config:"private"`
	// Bastion is a host of yours that SSH goes through. It needs port forwarding, but no sudo.
	// Default: none. A change restarts nothing, but is refused if it makes the network public
	// or private.
	Bastion *SSHLogin `config:"bastion"`
}

// Machine is one kind of EC2 instance.
//
// A change that needs new machines replaces minions. For a Salt master or a pool of
// servers or agents it is refused, and the error says how to go ahead.
type Machine struct {
	// InstanceType is an amd64 or arm64 EC2 instance type. Default: `m6i.large`. A change
	// stops and starts the machines: servers one at a time, and minions `maxUnavailable` at a
	// time. For agents, spot machines or another architecture, it needs new machines.
	InstanceType string `config:"instanceType"`
	// AMI is an image with cloud-init. Default: Canonical's newest Ubuntu 24.04 for the
	// architecture. A change needs new machines. A newer default image does not, and nor does
	// removing the setting.
	AMI pulumi.StringInput `config:"ami"`
	// RootDisk is the only disk. It is always encrypted.
	RootDisk Disk `config:"rootDisk"`
	// SecurityGroupIDs are groups to attach besides Muster's own. Default: none. A change is
	// made in place.
	SecurityGroupIDs pulumi.StringArrayInput `config:"securityGroupIds"`
	// InstanceProfile is the name of an IAM instance profile. Default: none for Salt, and the
	// cluster's own for Rancher. A change is made in place. Leaving a machine with none is
	// refused until you disassociate it in EC2, which Pulumi cannot.
	InstanceProfile pulumi.StringInput `config:"instanceProfile"`
	// Spot orders spot instances. It is not for servers or a Salt master. Default: `false`. A
	// change needs new machines.
	Spot bool `config:"spot"`
	// CloudConfig is the text of extra cloud-config, for first boot. Anyone on the machine can
	// read it. Default: none. A change reaches only later machines.
	CloudConfig string `config:"cloudConfig"`
}

// Disk is an EBS volume.
type Disk struct {
	// Size is its size in GiB, from 8 to 16,384. Default: `100`. A change grows the volume in
	// place, and the file system at the next boot. A smaller size fails the preview.
	Size int `config:"size"`
	// Type is `gp3`, `gp2` or `standard`. Default: `gp3`. A change is made in place.
	Type string `config:"type"`
	// KMSKeyID is the ARN of the encryption key. Default: the account's key for EBS. A change
	// needs new machines. Removing the setting reaches only later ones.
	KMSKeyID pulumi.StringInput `config:"kmsKeyId"`
}

var (
	defaultMachine = Machine{InstanceType: "m6i.large", RootDisk: Disk{Size: 100, Type: "gp3"}}

	vpcID           = awsID("vpc")
	subnetID        = awsID("subnet")
	securityGroupID = awsID("sg")
	prefixListID    = awsID("pl")
	imageID         = awsID("ami")
	instanceType    = check.Match(`[a-z][a-z0-9-]*\.[a-z0-9-]+`, "an EC2 instance type such as m6i.large")
	profileName     = check.Match(`[\w+=,.@-]{1,128}`, "the name of an instance profile, not its ARN")
	// EC2 reports a key by its ARN, so any other form would replace the machine on every `up`.
	kmsKeyARN = check.Match(`arn:[a-z-]+:kms:[a-z0-9-]+:\d{12}:key/[\w-]+`, "the ARN of a KMS key (an ID or alias is not enough)")
)

func awsID(kind string) check.Rule {
	return check.Match(kind+`-[0-9a-z]+`, "an ID such as "+kind+"-0123456789abcdef0")
}

// AWS allows a security group 60 inbound rules, and an instance 50 tags.
const (
	maxAdmins = 50
	maxTags   = 45
)

func (a AWS) resolve(at check.Field) AWS {
	cidrs := at.At("adminCidrs")
	others := len(a.AdminSecurityGroupIDs) + len(a.AdminPrefixListIDs)
	cidrs.Require(len(a.AdminCidrs)+others > 0, "is required: say who may reach SSH, as in "+
		"`pulumi config set --path 'adminCidrs[0]' 198.51.100.7/32` with the address that you deploy from; "+
		"adminSecurityGroupIds or adminPrefixListIds also do")
	cidrs.EntriesUpTo(len(a.AdminCidrs)+others, maxAdmins)
	a.AdminCidrs = cidrs.Texts(a.AdminCidrs, check.CIDR)
	a.AdminSecurityGroupIDs = at.At("adminSecurityGroupIds").Each(a.AdminSecurityGroupIDs, securityGroupID)
	a.AdminPrefixListIDs = at.At("adminPrefixListIds").Each(a.AdminPrefixListIDs, prefixListID)
	if a.Network.Bastion != nil && others == 0 && len(a.AdminCidrs) > 0 {
		cidrs.Require(slices.ContainsFunc(a.AdminCidrs, reachesPrivateRange),
			"must cover the bastion's private address, because SSH comes from there; or put its group in adminSecurityGroupIds")
	}
	a.Network = a.Network.resolve(at.At("network"))
	a.Tags = resolveTags(at.At("tags"), a.Tags)
	return a
}

// PrivateRanges are the IPv4 ranges that the internet does not route.
func PrivateRanges() []string {
	return []string{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"}
}

func reachesPrivateRange(cidr string) bool {
	prefix, _ := netip.ParsePrefix(cidr)
	return slices.ContainsFunc(PrivateRanges(), func(private string) bool {
		return netip.MustParsePrefix(private).Overlaps(prefix)
	})
}

func resolveTags(at check.Field, tags pulumi.StringMap) pulumi.StringMap {
	at.EntriesUpTo(len(tags), maxTags)
	resolved := pulumi.StringMap{}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		at.At(key).Require(key != "Name", "is set by Muster, to each resource's own name")
		at.At(key).Require(key != "" && utf8.RuneCountInString(key) <= 128 && !strings.HasPrefix(strings.ToLower(key), "aws:"),
			"needs a key of 1 to 128 characters that does not start with aws:")
		resolved[at.At(key).Text(key, check.AnyText)] = at.At(key).Required(tags[key], check.AtMost(256), "a tag needs a value")
	}
	return resolved
}

func (n Network) resolve(at check.Field) Network {
	if n.Bastion != nil {
		n.Bastion, n.Private = new(n.Bastion.resolve(at.At("bastion"))), true
	}
	if n.VpcID == nil {
		at.At("vpcId").Require(n.SubnetIDs == nil, "is required with subnetIds")
		at.At("vpcId").Require(!n.Private, "is required for private machines: nothing has a route into a new VPC")
		n.Cidr = at.At("cidr").Text(cmp.Or(n.Cidr, "10.0.0.0/16"), check.CIDR)
		if prefix, err := netip.ParsePrefix(n.Cidr); err == nil {
			at.At("cidr").Require(16 <= prefix.Bits() && prefix.Bits() <= 24, "must be between /16 and /24, not /%d", prefix.Bits())
		}
		return n
	}
	at.At("cidr").Require(n.Cidr == "", "is for a new VPC, and cannot go with vpcId")
	listed, plain := n.SubnetIDs.(pulumi.StringArray)
	at.At("subnetIds").Require(n.SubnetIDs != nil && (!plain || len(listed) > 0), "is required with vpcId")
	n.VpcID = at.At("vpcId").Optional(n.VpcID, vpcID)
	n.SubnetIDs = at.At("subnetIds").List(n.SubnetIDs, subnetID)
	return n
}

// room requires a new VPC to hold so many machines. Each of its three subnets
// has a quarter of the range, less the five addresses that AWS keeps.
func (n Network) room(at check.Field, machines int) {
	if prefix, err := netip.ParsePrefix(n.Cidr); err == nil && prefix.Bits() <= 24 {
		most := 3 * (1<<(30-prefix.Bits()) - 5)
		at.At("cidr").Require(machines <= most, "has room for %d machines, not %d", most, machines)
	}
}

// resolve takes the type, image, disk and cloud-config that m leaves out from
// base, which is already resolved. What grants access is never inherited.
func (m Machine) resolve(at check.Field, base Machine) Machine {
	disk := at.At("rootDisk")
	if m.InstanceType != "" {
		m.InstanceType = at.At("instanceType").Text(m.InstanceType, instanceType)
	}
	if m.RootDisk.Size != 0 {
		disk.At("size").Between(m.RootDisk.Size, 8, 16384)
	}
	if m.RootDisk.Type != "" {
		m.RootDisk.Type = disk.At("type").Text(m.RootDisk.Type, check.OneOf("gp3", "gp2", "standard"))
	}
	return Machine{
		InstanceType: cmp.Or(m.InstanceType, base.InstanceType),
		AMI:          or(at.At("ami").Optional(m.AMI, imageID), base.AMI),
		RootDisk: Disk{
			Size:     cmp.Or(m.RootDisk.Size, base.RootDisk.Size),
			Type:     cmp.Or(m.RootDisk.Type, base.RootDisk.Type),
			KMSKeyID: or(disk.At("kmsKeyId").Optional(m.RootDisk.KMSKeyID, kmsKeyARN), base.RootDisk.KMSKeyID),
		},
		CloudConfig:      cmp.Or(at.At("cloudConfig").Text(m.CloudConfig, userdata.CheckExtra), base.CloudConfig),
		SecurityGroupIDs: at.At("securityGroupIds").List(m.SecurityGroupIDs, securityGroupID),
		InstanceProfile:  at.At("instanceProfile").Optional(m.InstanceProfile, profileName),
		Spot:             m.Spot,
	}
}

func or(given, fallback pulumi.StringInput) pulumi.StringInput {
	if given == nil {
		return fallback
	}
	return given
}
