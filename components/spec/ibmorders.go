package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/internal/check"
	"github.com/muster/muster/userdata"
)

// VirtualServer is one kind of IBM machine. [ICPClusterArgs] gives each role's defaults.
type VirtualServer struct {
	// Cores is the number of CPUs. Default: the role's. A change restarts the machines:
	// workers `hosts.maxUnavailable` at a time, and those of each other role one at a time.
	Cores int `config:"cores"`
	// Memory is the memory in MB. Default: the role's. A change restarts the machines in the
	// same way.
	Memory int `config:"memory"`
	// DiskSize is the first disk in GB, 25 or 100. Default: `100`. A change grows it, for
	// which IBM may restart the machines. A smaller size is refused.
	DiskSize int `config:"diskSize"`
	// DockerDiskSize is the second disk in GB, which holds Docker's data. Default: `100`. A
	// change grows it and its file system, for which IBM may restart the machines. A smaller
	// size is refused.
	DockerDiskSize int `config:"dockerDiskSize"`
	// LocalDisk puts both disks on the hypervisor instead of the SAN. Default: `true` for
	// boot, otherwise `false`. A change needs new machines.
	LocalDisk *bool `config:"localDisk"`
	// NetworkSpeed is 10, 100 or 1000 Mbps. Default: `1000`. A change is made in place, for
	// which IBM may restart the machines.
	NetworkSpeed int `config:"networkSpeed"`
	// HourlyBilling bills by the hour instead of the month. Default: `true`. A change needs
	// new machines.
	HourlyBilling *bool `config:"hourlyBilling"`
	// FileStorageIDs are shares of yours that the machines may mount. Default: none. A change
	// is made in place, and revokes shares that are not listed. Emptying the list revokes
	// nothing, except on masters that have Muster's shares.
	FileStorageIDs []int `config:"fileStorageIds"`
	// CloudConfig is the text of extra cloud-config, for first boot. It is not kept secret.
	// Default: none. A change reaches only later machines.
	CloudConfig string `config:"cloudConfig"`
}

// Share is an NFS share on IBM's Endurance storage.
type Share struct {
	// Size is the size in GB, from 20 to 12,000. Default: `50` for the registry, `20` for the
	// audit log. A change grows it in place. A smaller size is refused.
	Size int `config:"size"`
	// IOPS is the tier, per GB: 0.25, 2, 4 or 10. Default: `2` for the registry, `0.25` for
	// the audit log. A change is made in place, but is refused to or from 0.25.
	IOPS float64 `config:"iops"`
}

// What IBM sells. It finds any other order wrong only once it is placed.
var (
	coreCounts     = []int{1, 2, 4, 8, 12, 16, 32, 48, 56}
	memorySizes    = []int{1024, 2048, 4096, 6144, 8192, 12288, 16384, 32768, 49152, 65536, 131072, 247808}
	firstDiskSizes = []int{25, 100}
	sanDiskSizes   = []int{10, 20, 25, 30, 40, 50, 75, 100, 125, 150, 175, 200, 250, 300, 350, 400, 500, 750, 1000, 1500, 2000}
	localDiskSizes = []int{25, 100, 150, 200, 300}
	networkSpeeds  = []int{10, 100, 1000}
	enduranceTiers = []float64{0.25, 2, 4, 10}
)

func (s VirtualServer) resolve(at check.Field, base VirtualServer) VirtualServer {
	s.LocalDisk = new(*cmp.Or(s.LocalDisk, base.LocalDisk, new(false)))
	s.HourlyBilling = new(*cmp.Or(s.HourlyBilling, new(true)))
	secondDiskSizes, where := sanDiskSizes, "GB on the SAN"
	if *s.LocalDisk {
		secondDiskSizes, where = localDiskSizes, "GB for a local disk"
	}
	s.Cores = sold(at.At("cores"), cmp.Or(s.Cores, base.Cores), coreCounts, "cores")
	s.Memory = sold(at.At("memory"), cmp.Or(s.Memory, base.Memory), memorySizes, "MB")
	s.DiskSize = sold(at.At("diskSize"), cmp.Or(s.DiskSize, 100), firstDiskSizes, "GB")
	s.DockerDiskSize = sold(at.At("dockerDiskSize"), cmp.Or(s.DockerDiskSize, 100), secondDiskSizes, where)
	s.NetworkSpeed = sold(at.At("networkSpeed"), cmp.Or(s.NetworkSpeed, 1000), networkSpeeds, "Mbps")
	for n, id := range s.FileStorageIDs {
		at.At("fileStorageIds").Index(n).Require(id > 0, "must be the number of a share, not %d", id)
	}
	s.FileStorageIDs = slices.Compact(slices.Sorted(slices.Values(s.FileStorageIDs)))
	s.CloudConfig = at.At("cloudConfig").Text(s.CloudConfig, userdata.CheckExtra)
	return s
}

func (s Share) resolve(at check.Field, base Share) Share {
	s.Size = cmp.Or(s.Size, base.Size)
	at.At("size").Between(s.Size, 20, 12000)
	s.IOPS = sold(at.At("iops"), cmp.Or(s.IOPS, base.IOPS), enduranceTiers, "IOPS per GB")
	return s
}

func sold[N int | float64](at check.Field, amount N, choices []N, unit string) N {
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(choices), "[]"), " ", ", ")
	at.Require(slices.Contains(choices, amount), "must be one of %s (%s), not %v", list, unit, amount)
	return amount
}
