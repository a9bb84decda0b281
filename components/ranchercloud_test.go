package components_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/components/spec"
)

const (
	securityGroup = "aws:ec2/securityGroup:SecurityGroup"
	loadBalancer  = "aws:lb/loadBalancer:LoadBalancer"
	iamRole       = "aws:iam/role:Role"
	rolePolicy    = "aws:iam/rolePolicy:RolePolicy"
	roleAttached  = "aws:iam/rolePolicyAttachment:RolePolicyAttachment"
)

// openings lists the ports that a security group opens to one source: a range, or
// the name of a group or prefix list.
func openings(t *testing.T, stack *componentstest.Stack, group, source string) []string {
	t.Helper()
	names := map[string]string{}
	for _, r := range stack.Resources {
		names[r.ID] = strings.TrimPrefix(r.Name, "rancher-")
	}
	var ports []string
	for _, rule := range stack.Rules() {
		from := rule.Text("cidrIpv4")
		if from == "" {
			from = names[rule.Text("referencedSecurityGroupId")+rule.Text("prefixListId")]
		}
		if names[rule.Text("securityGroupId")] == group && from == source {
			ports = append(ports, fmt.Sprintf("%s/%v-%v", rule.Text("ipProtocol"), rule.Input("fromPort"), rule.Input("toPort")))
		}
	}
	return ports
}

func TestEachCNIGetsItsOwnPortsAndOnlyServersReachEtcd(t *testing.T) {
	for cni, own := range map[string][]string{
		"canal":   {"udp/8472-8472", "tcp/9099-9099", "udp/51820-51821"},
		"calico":  {"udp/4789-4789", "tcp/179-179", "tcp/5473-5473", "tcp/9098-9099"},
		"cilium":  {"udp/8472-8472", "tcp/4240-4240", "icmp/8-0", "udp/51871-51871"},
		"flannel": {"udp/4789-4789"},
	} {
		stack := componentstest.Run(t, cluster(func(args *clusterArgs) { args.CNI = cni }))
		ports := append([]string{"tcp/10250-10250", "tcp/30000-32767"}, own...)
		assert.ElementsMatch(t, ports, openings(t, stack, "agents", "agents"), cni)
		assert.ElementsMatch(t, ports, openings(t, stack, "agents", "servers"), cni)
		ports = append(ports, "tcp/6443-6443", "tcp/9345-9345", "tcp/80-80", "tcp/443-443")
		assert.ElementsMatch(t, ports, openings(t, stack, "servers", "agents"), cni)
		assert.ElementsMatch(t, append(ports, "tcp/2379-2381"), openings(t, stack, "servers", "servers"), cni)
	}
}

func TestIngressCidrsOpenOnlyTheWebPorts(t *testing.T) {
	wide := func(args *clusterArgs) { args.IngressCidrs = []string{"0.0.0.0/0", "198.51.100.7"} }
	web, admin := []string{"tcp/80-80", "tcp/443-443"}, []string{"tcp/80-80", "tcp/443-443", "tcp/6443-6443"}

	single := componentstest.Run(t, cluster(wide))
	assert.ElementsMatch(t, web, openings(t, single, "servers", "0.0.0.0/0"))
	assert.ElementsMatch(t, append([]string{"tcp/22-22"}, admin...), openings(t, single, "servers", "198.51.100.7/32"))
	assert.ElementsMatch(t, admin, openings(t, single, "loop", "machines"))

	balanced := componentstest.Run(t, cluster(wide, threeServers))
	assert.ElementsMatch(t, web, openings(t, balanced, "balancer", "0.0.0.0/0"))
	assert.ElementsMatch(t, admin, openings(t, balanced, "balancer", "198.51.100.7/32"))
	assert.ElementsMatch(t, append(admin, "tcp/6440-6442"), openings(t, balanced, "servers", "balancer"))
	assert.Empty(t, openings(t, balanced, "servers", "0.0.0.0/0"))
	assert.Empty(t, openings(t, balanced, "agents", "0.0.0.0/0"))
}

func TestOnePublicServerIsReachedAtItsElasticIP(t *testing.T) {
	stack := componentstest.Run(t, cluster())
	assert.Empty(t, stack.OfType(loadBalancer))
	address := stack.Output("rancher.nodes").Value.([]spec.Node)[0].PublicIP
	assert.Equal(t, "https://ec2-"+strings.ReplaceAll(address, ".", "-")+".compute-1.amazonaws.com", stack.Output("rancher.url").Value)
	assert.Contains(t, stack.Output("rancher.kubeconfig").Value, "https://"+address+":6443")
	assert.Equal(t, address, stack.Step("rancher-k-server-1-boot").Text("connection.host"))
	assert.Equal(t, address+"/32", stack.Named("rancher-machines").Text("entries[0].cidr"))
}

func TestAPrivateClusterGetsAnInternalBalancerThatItsTargetsCanCall(t *testing.T) {
	stack := componentstest.Run(t, cluster(privateSubnets))
	balancer := resourceOf(t, stack, loadBalancer, "rancher-balancer")
	assert.Equal(t, true, balancer.Input("internal"))
	assert.Equal(t, []any{"subnet-1a", "subnet-1b"}, balancer.Input("subnets"), "one a zone")
	for _, port := range []string{"6443", "443", "80"} {
		assert.Equal(t, "false", resourceOf(t, stack, "aws:lb/targetGroup:TargetGroup", "rancher-balancer-tcp"+port).Text("preserveClientIp"))
	}
	assert.Equal(t, []string{"tcp/80-6443"}, openings(t, stack, "balancer", "agents"))
	assert.Equal(t, []string{"tcp/80-6443"}, openings(t, stack, "balancer", "servers"))
}

func TestRangesThatOverlapTheUsersVPCOrderNoMachine(t *testing.T) {
	stack, err := componentstest.Try(cluster(privateSubnets, func(args *clusterArgs) { args.PodCidr = "10.0.128.0/17" }))
	require.ErrorContains(t, err, "podCidr: 10.0.128.0/17 overlaps the VPC's range, "+componentstest.VpcCidr)
	assert.Empty(t, stack.Machines())
}

func TestRolesHoldOnlyWhatTheOptionsNeed(t *testing.T) {
	plain := componentstest.Run(t, cluster())
	assert.Equal(t, []string{"rancher-agents", "rancher-servers"}, namesOf(plain.OfType(iamRole)))
	assert.Empty(t, plain.OfType(rolePolicy, roleAttached))
	assert.Equal(t, 1.0, plain.Named("rancher-k-server-1").Input("metadataOptions.httpPutResponseHopLimit"))

	const boundary = "arn:aws:iam::123456789012:policy/boundary"
	stack := componentstest.Run(t, cluster(everyOption, func(args *clusterArgs) {
		args.IAM = spec.ClusterIAM{
			AgentPolicyARNs: pulumi.ToStringArray([]string{"arn:aws:iam::aws:policy/Mine"}), PermissionsBoundary: pulumi.String(boundary), Path: "/teams/",
		}
	}))
	assert.Equal(t, []string{
		"rancher-agents-arn:aws:iam:aws:policy/Mine", "rancher-servers-cloud-controller", "rancher-servers-ebs-csi-driver", "rancher-servers-snapshots",
	}, namesOf(stack.OfType(rolePolicy, roleAttached)))
	for _, role := range stack.OfType(iamRole) {
		assert.Equal(t, []string{boundary, "/teams/"}, []string{role.Text("permissionsBoundary"), role.Text("path")})
	}
	folder := parseYAML(t, stack.Step("rancher-founding").Value("USER_CONFIG"))["etcd-s3-folder"]
	assert.Equal(t, stack.Output("rancher.clusterId").Value, folder)
	assert.Contains(t, stack.Named("rancher-servers-snapshots").Text("policy"), fmt.Sprintf(`"arn:aws:s3:::backups/%s/*"`, folder))
	assert.Equal(t, 2.0, stack.Named("rancher-k-server-1").Input("metadataOptions.httpPutResponseHopLimit"))
	assert.Equal(t, 1.0, stack.Named("rancher-k-web-1").Input("metadataOptions.httpPutResponseHopLimit"))
}

func TestTheUsersOwnProfilesMeanNoIAM(t *testing.T) {
	stack := componentstest.Run(t, cluster(everyOption, func(args *clusterArgs) {
		args.Servers.InstanceProfile = pulumi.String("my-servers")
		args.Agents["web"] = spec.RKE2Pool{Machine: spec.Machine{InstanceProfile: pulumi.String("my-agents")}}
	}))
	for _, r := range stack.Resources {
		assert.NotContains(t, r.Type, "aws:iam/")
	}
	assert.Equal(t, "my-agents", stack.Named("rancher-k-web-1").Text("iamInstanceProfile"))
	assert.Empty(t, stack.Output("rancher.serverRoleId").Value)
}

func TestTheCloudControllerFindsEachMachineWithOneTaggedGroup(t *testing.T) {
	stack := componentstest.Run(t, cluster(func(args *clusterArgs) { args.CloudController.Enabled = true }))
	tag := fmt.Sprintf(`tags["kubernetes.io/cluster/%s"]`, stack.Output("rancher.clusterId").Value)
	for _, group := range stack.OfType(securityGroup) {
		assert.Equal(t, group.Name != "rancher-loop", group.Text(tag) != "", group.Name)
	}
	for _, machine := range stack.Machines() {
		assert.NotEmpty(t, machine.Text(tag))
		config := parseYAML(t, stack.Step(machine.Name+"-install").Value("CONFIG"))
		assert.Equal(t, "external", config["cloud-provider-name"])
		assert.Regexp(t, `^\[provider-id=aws:///us-east-1./`+machine.ID+`\]$`, config["kubelet-arg+"])
	}
}
