package spec

import (
	"cmp"
	"net/netip"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/check"
)

// RancherClusterArgs describes an RKE2 cluster on EC2, and Rancher on it.
type RancherClusterArgs struct {
	// ClusterName starts each host name, as in `k8srancher-server-1`, and names the
	// kubeconfig's context. Default: `k8srancher`. A change is refused.
	ClusterName string `config:"clusterName"`
	// Servers are the nodes that run etcd, the Kubernetes API and the ingress.
	Servers RKE2Servers `config:"servers"`
	// Agents are pools of workers, by name. Default: none. A change adds or removes pools. The
	// nodes of a removed or renamed one are drained, and their machines deleted.
	Agents map[string]RKE2Pool `config:"agents"`
	// LoadBalancer puts a network load balancer in front of the servers, instead of an Elastic
	// IP on the only one. Default: `true` with several servers or a private network, otherwise
	// `false`. A change is refused, so set it to `true` for one server that may become three,
	// or three that may become one.
	LoadBalancer *bool `config:"loadBalancer"`
	// IngressCidrs are the ranges that may reach ports 80 and 443, besides the admins.
	// Default: none. A change is made in place.
	IngressCidrs []string `config:"ingressCidrs"`

	// RKE2Version is the exact release, v1.31 or later. Default: `v1.35.7+rke2r1`. A change
	// upgrades the servers one at a time, then the agents. A downgrade or a skipped minor
	// version passes the preview, and the first server then refuses it.
	RKE2Version string `config:"rke2Version"`
	// RKE2Mirror holds `VERSION/rke2.linux-ARCH.tar.gz` and `VERSION/sha256sum-ARCH.txt`.
	// Default: RKE2's releases on GitHub. A change reinstalls nothing.
	RKE2Mirror string `config:"rke2Mirror"`
	// RKE2SHA256 lists the only digests that a tarball may have, one for each architecture in
	// use. Set it if you do not trust the mirror. Default: whatever the mirror's checksum file
	// says. A change restarts nothing.
	RKE2SHA256 []string `config:"rke2Sha256"`
	// Registries becomes registries.yaml on every node. Default: none. A change restarts RKE2.
	Registries pulumi.Map `config:"registries"`
	// CNI is `canal`, `calico`, `cilium` or `flannel`. It decides the ports open between
	// nodes. Default: `canal`. A change is refused.
	CNI string `config:"cni"`
	// PodCidr is the pods' range, clear of the VPC. Default: `10.42.0.0/16`. A change is
	// refused.
	PodCidr string `config:"podCidr"`
	// ServiceCidr is the services' range, clear of the VPC and the pods. Default:
	// `10.43.0.0/16`. A change is refused.
	ServiceCidr string `config:"serviceCidr"`
	// Snapshots copies etcd's snapshots to S3, through the servers' role. Default: none, so
	// they stay on the servers. A change restarts RKE2 on the servers.
	Snapshots *EtcdSnapshots `config:"snapshots"`

	// RancherVersion is the exact release, 2.12.0 or later. One whose chart refuses
	// `rke2Version` fails the preview; releases after 2.15 are not checked. Default: `2.14.4`.
	// A change upgrades Rancher in place. A lower version passes the preview, and the cluster
	// then refuses it.
	RancherVersion string `config:"rancherVersion"`
	// Rancher is how Rancher is installed, and whether.
	Rancher Rancher `config:"rancher"`
	// CloudController is the AWS cloud controller, for Services of type LoadBalancer.
	CloudController Addon `config:"cloudController"`
	// EBSCSIDriver is the EBS CSI driver, with a default class of encrypted gp3 volumes.
	EBSCSIDriver Addon `config:"ebsCsiDriver"`
	// IAM shapes the roles of machines that have no `instanceProfile`.
	IAM ClusterIAM `config:"iam"`

	// Machine gives the instance type, image, disk and cloud-config that the servers and the
	// pools leave out. Its other settings belong with each of those.
	Machine `config:",squash"`
	AWS     `config:",squash"`
	// Hosts is what the nodes have in common with the other components' machines.
	Hosts `config:",squash"`
}

// EtcdSnapshots is where the servers keep snapshots, using their instance role.
type EtcdSnapshots struct {
	// Bucket is the name of your S3 bucket. Required. A change restarts RKE2 on the servers,
	// and moves no snapshot.
	Bucket pulumi.StringInput `config:"bucket"`
	// Folder is the only part of the bucket that the role may read or write. Default: the
	// output `clusterId`. A change restarts RKE2 on the servers, and moves no snapshot.
	Folder string `config:"folder"`
	// Region is the bucket's region. Default: the cluster's. A change restarts RKE2 on the
	// servers.
	Region string `config:"region"`
	// Schedule is when to take them, in cron's five fields. Default: `0 */12 * * *`. A change
	// restarts RKE2 on the servers.
	Schedule string `config:"schedule"`
	// Retention is how many the bucket keeps, of all the servers' together. Default: `30`. A
	// change restarts RKE2 on the servers.
	Retention int `config:"retention"`
}

// ClusterIAM is what the user adds to the servers' role and the agents'.
type ClusterIAM struct {
	// ServerPolicyARNs are managed policies for the servers' role. Default: none. A change is
	// made in place. An ARN from another resource names its attachment by its place in the
	// list, so add and remove those at the end.
	ServerPolicyARNs pulumi.StringArray `config:"serverPolicyArns"`
	// AgentPolicyARNs are managed policies for the agents' role. Default: none. A change is
	// made in the same way.
	AgentPolicyARNs pulumi.StringArray `config:"agentPolicyArns"`
	// PermissionsBoundary is the ARN of a policy that limits both roles. Default: none. A
	// change is made in place.
	PermissionsBoundary pulumi.StringInput `config:"permissionsBoundary"`
	// Path is the path of the roles and profiles. Default: `/`. A change replaces them, and no
	// machine.
	Path string `config:"path"`
}

// Validate returns every mistake that can be seen without deploying, each with
// the path of its field.
func (a *RancherClusterArgs) Validate() error {
	_, err := a.Resolve()
	return err
}

var clusterName = check.Match(`[a-z]([a-z0-9-]{0,28}[a-z0-9])?`, "up to 30 lower-case letters, digits and dashes, starting with a letter")

// Resolve is Validate that also returns a copy with the defaults filled in and
// each value in its canonical form.
func (a *RancherClusterArgs) Resolve() (RancherClusterArgs, error) {
	var r RancherClusterArgs
	if a != nil {
		r = *a
	}
	at := check.Root()
	r.ClusterName = at.At("clusterName").Text(cmp.Or(r.ClusterName, "k8srancher"), clusterName)
	r.AWS = r.AWS.resolve(at)
	_, tagged := r.Tags["Type"]
	at.At("tags").At("Type").Require(!tagged, "is set by Muster, to each machine's kind")
	r.Timeouts.Ready = cmp.Or(r.Timeouts.Ready, 10*time.Minute)
	r.Hosts = r.Hosts.resolve(at)
	r.resolveNodes(at)
	r.resolveNetworking(at)
	r.resolveRelease(at)
	r.resolveCharts(at)
	r.resolveIAM(at.At("iam"))
	if r.Snapshots != nil {
		r.Snapshots = new(r.Snapshots.resolve(at.At("snapshots")))
	}
	return r, at.Err()
}

// A security group holds 60 inbound rules, and the cluster's own traffic takes up to 24.
const spareRules = 36

func (a *RancherClusterArgs) resolveNetworking(at check.Field) {
	needed := len(a.Nodes(ServerPool)) > 1 || a.Network.Private
	a.LoadBalancer = new(*cmp.Or(a.LoadBalancer, &needed))
	at.At("loadBalancer").Require(*a.LoadBalancer || !needed, "cannot be false with several servers or a private network")
	at.At("servers").At("retired").Require(*a.LoadBalancer || needed || *a.Servers.Count == 1,
		"would swap the only server for one without its data; only a cluster with loadBalancer can hand over, by growing to three and back")

	a.IngressCidrs = at.At("ingressCidrs").Texts(a.IngressCidrs, check.CIDR)
	admins := len(a.AdminCidrs) + len(a.AdminSecurityGroupIDs) + len(a.AdminPrefixListIDs)
	at.At("adminCidrs").Require(4*admins+2*len(a.IngressCidrs) <= spareRules,
		"needs more rules than a security group holds: each admin takes 4 and each of ingressCidrs 2, of %d", spareRules)

	a.CNI = at.At("cni").Text(cmp.Or(a.CNI, "canal"), check.OneOf("canal", "calico", "cilium", "flannel"))
	a.PodCidr = at.At("podCidr").Text(cmp.Or(a.PodCidr, "10.42.0.0/16"), check.CIDR)
	a.ServiceCidr = at.At("serviceCidr").Text(cmp.Or(a.ServiceCidr, "10.43.0.0/16"), check.CIDR)
	pods, _ := netip.ParsePrefix(a.PodCidr)
	services, _ := netip.ParsePrefix(a.ServiceCidr)
	if nodes := a.nodeCount(); pods.IsValid() {
		at.At("podCidr").Require(8 <= pods.Bits() && pods.Bits() <= 24 && nodes <= 1<<(24-pods.Bits()),
			"must be a /8 or smaller that holds a /24 for each of the %d nodes, not a /%d", nodes, pods.Bits())
	}
	if services.IsValid() {
		at.At("serviceCidr").Require(12 <= services.Bits() && services.Bits() <= 24, "must be between /12 and /24, not /%d", services.Bits())
	}
	at.At("serviceCidr").Require(!services.Overlaps(pods), "%s overlaps podCidr, %s", services, pods)
	a.keepClear(at, a.Network.Cidr)
}

// CheckVPC returns the mistakes that show once the ranges of the user's VPC are
// known, for resolved arguments.
func (a *RancherClusterArgs) CheckVPC(ranges []string) error {
	at := check.Root()
	for _, cidr := range ranges {
		a.keepClear(at, cidr)
	}
	return at.Err()
}

// keepClear passes over a range that does not parse, which overlaps nothing.
func (a *RancherClusterArgs) keepClear(at check.Field, vpcCidr string) {
	vpc, _ := netip.ParsePrefix(vpcCidr)
	for _, field := range [][2]string{{"podCidr", a.PodCidr}, {"serviceCidr", a.ServiceCidr}} {
		prefix, _ := netip.ParsePrefix(field[1])
		at.At(field[0]).Require(!prefix.Overlaps(vpc), "%s overlaps the VPC's range, %s", prefix, vpc)
	}
}

var (
	policyARN  = check.Match(`arn:[a-z-]+:iam::(aws|\d{12}):policy/[\w+=,.@/-]+`, "the ARN of a managed policy")
	iamPath    = check.Match(`/([\w+=,.@/-]{1,510}/)?`, "a path that starts and ends with /")
	bucketName = check.Match(`[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]`, "the name of an S3 bucket, not its ARN or URL")
	s3Folder   = check.Match(`([\w-][\w.-]*(/[\w-][\w.-]*)*)?`, "a path of letters, digits, dots and dashes")
	awsRegion  = check.Match(`([a-z]+(-[a-z]+)+-\d+)?`, "a region such as us-east-1")
	cronFields = check.Match(`([\w*?,/-]+ +){4}[\w*?,/-]+`, `five fields of cron, such as "0 */6 * * *"`)
)

func (a *RancherClusterArgs) resolveIAM(at check.Field) {
	iam := &a.IAM
	servers, agents := a.MakesRoles()
	at.At("serverPolicyArns").Require(servers || len(iam.ServerPolicyARNs) == 0, "cannot go with servers.instanceProfile, whose role is yours")
	at.At("agentPolicyArns").Require(agents || len(iam.AgentPolicyARNs) == 0, "has no use when every pool has an instanceProfile")
	at.Require(servers || agents || (iam.Path == "" && iam.PermissionsBoundary == nil), "has no use when every machine has an instanceProfile")
	iam.ServerPolicyARNs = at.At("serverPolicyArns").Each(iam.ServerPolicyARNs, policyARN)
	iam.AgentPolicyARNs = at.At("agentPolicyArns").Each(iam.AgentPolicyARNs, policyARN)
	iam.PermissionsBoundary = at.At("permissionsBoundary").Optional(iam.PermissionsBoundary, policyARN)
	iam.Path = at.At("path").Text(cmp.Or(iam.Path, "/"), iamPath)
}

// MakesRoles tells which of the two roles the cluster makes. Without any pool, the
// agents' role goes with the servers'.
func (a *RancherClusterArgs) MakesRoles() (servers, agents bool) {
	servers = a.Servers.InstanceProfile == nil
	agents = servers && len(a.Agents) == 0
	for _, pool := range a.Agents {
		agents = agents || pool.InstanceProfile == nil
	}
	return servers, agents
}

func (s EtcdSnapshots) resolve(at check.Field) EtcdSnapshots {
	s.Bucket = at.At("bucket").Required(s.Bucket, bucketName, "the name of an S3 bucket of yours")
	s.Folder = at.At("folder").Text(strings.Trim(s.Folder, "/"), s3Folder)
	s.Region = at.At("region").Text(s.Region, awsRegion)
	s.Schedule = at.At("schedule").Text(cmp.Or(s.Schedule, "0 */12 * * *"), cronFields)
	s.Retention = cmp.Or(s.Retention, 30)
	at.At("retention").Between(s.Retention, 1, 1000)
	return s
}
