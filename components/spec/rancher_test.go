package spec_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/check"
)

func TestEachMistakeInAClusterIsNamedOnceByItsField(t *testing.T) {
	type args = spec.RancherClusterArgs
	pool := func(p spec.RKE2Pool) args { return args{Agents: map[string]spec.RKE2Pool{"web": p}} }
	servers := func(p spec.RKE2Pool) args { return args{Servers: spec.RKE2Servers{RKE2Pool: p}} }
	restore := func(machine, snapshot, startEmptyOn string) args {
		return args{
			Servers:   spec.RKE2Servers{Restore: spec.EtcdRestore{Machine: machine, Snapshot: snapshot}, StartEmptyOn: startEmptyOn},
			Snapshots: &spec.EtcdSnapshots{Bucket: pulumi.String("backups")},
		}
	}
	for want, given := range map[string]args{
		"clusterName: must be up to 30":                                     {ClusterName: "My Cluster"},
		"servers.count: must come to 1, 3, 5 or 7 servers, not 2":           servers(spec.RKE2Pool{Count: new(2)}),
		"servers.count: must come to 1, 3, 5 or 7 servers, not 0":           servers(spec.RKE2Pool{Retired: []string{"k8srancher-server-1"}}),
		"servers.count: must come to 1, 3, 5 or 7 servers, not 9":           servers(spec.RKE2Pool{Count: new(9)}),
		"servers.count: must be between 0 and 1000, not -1":                 servers(spec.RKE2Pool{Count: new(-1)}),
		"servers.retired: would swap the only server":                       servers(spec.RKE2Pool{Count: new(2), Retired: []string{"k8srancher-server-1"}}),
		`servers.outdated[0]: "server-1" is not among the pool's 1 names`:   {Servers: spec.RKE2Servers{Outdated: []string{"server-1"}}},
		"servers.spot: is not for servers":                                  servers(spec.RKE2Pool{Machine: spec.Machine{Spot: true}}),
		"servers.config.cni+: cannot be set here: use cni":                  servers(spec.RKE2Pool{Config: pulumi.Map{"cni+": pulumi.String("x")}}),
		"servers.taints: leave no node on which Helm can run":               servers(spec.RKE2Pool{Taints: []string{"CriticalAddonsOnly:NoExecute"}}),
		"servers.startEmptyOn: must be the ID":                              {Servers: spec.RKE2Servers{StartEmptyOn: "true"}},
		"loadBalancer: cannot be false with several servers":                {Servers: spec.RKE2Servers{RKE2Pool: spec.RKE2Pool{Count: new(3)}}, LoadBalancer: new(false)},
		"agents.server: is the servers' name":                               {Agents: map[string]spec.RKE2Pool{"server": {}}},
		"agents.Web: must be up to 24 lower-case":                           {Agents: map[string]spec.RKE2Pool{"Web": {}}},
		`agents.web.retired[0]: "web-1" is not among the pool's 1 names`:    pool(spec.RKE2Pool{Retired: []string{"web-1"}}),
		"agents.web.labels.a b: needs a key such as tier":                   pool(spec.RKE2Pool{Labels: map[string]string{"a b": "c"}}),
		"agents.web.labels.tier: must be up to 63":                          pool(spec.RKE2Pool{Labels: map[string]string{"tier": "a,b"}}),
		"agents.web.labels.node-role.kubernetes.io/etcd: is set by":         pool(spec.RKE2Pool{Labels: map[string]string{"node-role.kubernetes.io/etcd": "true"}}),
		"agents.web.taints[0]: must be key=value:Effect or key:Effect":      pool(spec.RKE2Pool{Taints: []string{"gpu=yes"}}),
		"agents.web.taints[0]: needs a key":                                 pool(spec.RKE2Pool{Taints: []string{"--all:NoSchedule"}}),
		"agents.web.taints: has gpu:NoSchedule with two values":             pool(spec.RKE2Pool{Taints: []string{"gpu=a:NoSchedule", "gpu=b:NoSchedule"}}),
		"agents.web.config.token: cannot be set here":                       pool(spec.RKE2Pool{Config: pulumi.Map{"token": pulumi.String("x")}}),
		"instanceProfile: belongs under servers":                            {Machine: spec.Machine{InstanceProfile: pulumi.String("mine")}},
		"rke2Version: must be an exact RKE2 release":                        {RKE2Version: "v1.35.7"},
		"rke2Version: must be v1.31 or later":                               {RKE2Version: "v1.28.1+rke2r1"},
		"rke2Version: v1.36.3+rke2r1 is too new for Rancher 2.14.4":         {RKE2Version: "v1.36.3+rke2r1"},
		"rke2Sha256[0]: must be a SHA-256 digest":                           {RKE2SHA256: []string{"abc"}},
		"ebsCsiDriver: has settings that do nothing while it is off":        {EBSCSIDriver: spec.Addon{Version: "2.63.1"}},
		"rancherVersion: must be an exact Rancher release":                  {RancherVersion: "2.14"},
		"rancher.hostname: must be a DNS name of up to 253":                 {Rancher: spec.Rancher{Hostname: pulumi.String("192.0.2.1")}},
		"rancher.values.hostname: cannot be set here":                       {Rancher: spec.Rancher{Chart: spec.Chart{Values: pulumi.Map{"hostname": pulumi.String("x")}}}},
		"cni: must be one of canal, calico, cilium, flannel":                {CNI: "weave"},
		"serviceCidr: 10.42.1.0/24 overlaps podCidr, 10.42.0.0/16":          {ServiceCidr: "10.42.1.0/24"},
		"serviceCidr: 10.43.0.0/16 overlaps the VPC's range":                {AWS: spec.AWS{Network: spec.Network{Cidr: "10.43.0.0/16"}}},
		"podCidr: must be a /8 or smaller that holds a /24 for each of the": pool(spec.RKE2Pool{Count: new(300)}),
		"snapshots.bucket: must be the name of an S3 bucket":                {Snapshots: &spec.EtcdSnapshots{Bucket: pulumi.String("s3://backups")}},
		"snapshots.folder: must be a path":                                  {Snapshots: &spec.EtcdSnapshots{Bucket: pulumi.String("backups"), Folder: "*"}},
		"iam.path: must be a path that starts and ends with /":              {IAM: spec.ClusterIAM{Path: "teams"}},
		"tags.Type: is set by Muster":                                       {AWS: spec.AWS{Tags: pulumi.StringMap{"Type": pulumi.String("x")}}},
		"servers.restore.snapshot: must be the snapshot's file name":        restore("i-1", "folder/file", ""),
		"servers.restore.machine: must be the ID":                           restore("server-1", "file", ""),
		"servers.restore: needs both machine and snapshot":                  restore("", "file", ""),
		"servers.restore: cannot go with startEmptyOn":                      restore("i-1", "file", "i-1"),
		"servers.restore: needs snapshots.bucket":                           {Servers: restore("i-1", "file", "").Servers},
		"servers.taints[0]: would keep RKE2 from installing its network": {
			Servers: spec.RKE2Servers{RKE2Pool: spec.RKE2Pool{Taints: []string{"mine:NoSchedule"}}}, Rancher: spec.Rancher{Enabled: new(false)},
		},
	} {
		given.AdminCidrs = []string{"198.51.100.7"}
		err := given.Validate()
		assert.ErrorContains(t, err, want)
		assert.Len(t, check.List(err), 1, want)
	}
}

func TestARancherReleaseThatMusterDoesNotKnowIsAllowed(t *testing.T) {
	args := spec.RancherClusterArgs{RancherVersion: "v2.30.0", RKE2Version: "v1.50.0+rke2r1", AWS: spec.AWS{AdminCidrs: []string{"198.51.100.7"}}}
	assert.NoError(t, args.Validate())
}
