package components_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/components"
	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/components/spec"
)

type clusterArgs = components.RancherClusterArgs

// cluster returns a program with one server and two agents, as edited. Their
// resources are named like rancher-k-server-1 and rancher-k-web-2.
func cluster(edits ...func(*clusterArgs)) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		built, err := components.NewRancherCluster(ctx, "rancher", newClusterArgs(edits...))
		if err == nil {
			ctx.Export("rancher", built.Outputs())
		}
		return err
	}
}

func newClusterArgs(edits ...func(*clusterArgs)) *clusterArgs {
	args := &clusterArgs{
		ClusterName: "k",
		Agents:      map[string]spec.RKE2Pool{"web": {Count: new(2)}},
		AWS:         spec.AWS{AdminCidrs: []string{"198.51.100.7"}},
	}
	for _, edit := range edits {
		edit(args)
	}
	return args
}

func threeServers(args *clusterArgs) { args.Servers.Count = new(3) }

func privateSubnets(args *clusterArgs) {
	args.Network = spec.Network{
		VpcID: pulumi.String(componentstest.VpcID), SubnetIDs: pulumi.ToStringArray([]string{"subnet-1a", "subnet-2a", "subnet-1b"}), Private: true,
	}
}

func everyOption(args *clusterArgs) {
	threeServers(args)
	args.Servers.Taints = []string{"CriticalAddonsOnly=true:NoExecute"}
	args.CloudController.Enabled, args.EBSCSIDriver.Enabled = true, true
	args.Snapshots = &spec.EtcdSnapshots{Bucket: pulumi.String("backups")}
	args.Proxy = &spec.Proxy{URL: "http://proxy.example.com:3128/", Username: "me", Password: pulumi.String("hunter2")}
}

// resourceOf is for names that resources of several types share.
func resourceOf(t *testing.T, stack *componentstest.Stack, token, name string) componentstest.Resource {
	t.Helper()
	resources := stack.OfType(token)
	i := slices.Index(namesOf(resources), name)
	require.GreaterOrEqual(t, i, 0, "no %s is named %s", token, name)
	return resources[i]
}

func TestEveryAttributeOfTheTerraformRancherHasItsCounterpart(t *testing.T) {
	stack := componentstest.Run(t, cluster(func(args *clusterArgs) {
		args.ClusterName, args.AMI, args.InstanceType = "", pulumi.String("ami-base"), "t2.large"
		args.Agents = map[string]spec.RKE2Pool{"node": {Count: new(3)}}
	}))
	assert.Equal(t, []string{"rancher-k8srancher-node-1", "rancher-k8srancher-node-2", "rancher-k8srancher-node-3", "rancher-k8srancher-server-1"},
		namesOf(stack.Machines()), "one master, k8s_node_count nodes, and rs_proj_name")

	for _, kind := range []struct{ host, group, typeTag, unit string }{
		{"k8srancher-server-1", "rancher-servers", "rancher-k8s-master", "rke2-server"},
		{"k8srancher-node-1", "rancher-agents", "rancher-k8s-node", "rke2-agent"},
	} {
		machine, install := stack.Named("rancher-"+kind.host), stack.Step("rancher-"+kind.host+"-install")
		profile := resourceOf(t, stack, "aws:iam/instanceProfile:InstanceProfile", kind.group)
		for _, row := range []struct {
			terraform string
			got, want any
		}{
			{"aws_iam_instance_profile.name", profile.Text("namePrefix"), strings.Replace(kind.group, "rancher", "muster", 1) + "-"},
			{"aws_iam_instance_profile.role", profile.Text("role"), resourceOf(t, stack, "aws:iam/role:Role", kind.group).ID},
			{"ami", machine.Text("ami"), "ami-base"},
			{"instance_type", machine.Text("instanceType"), "t2.large"},
			{"subnet_id", machine.Text("subnetId"), resourceOf(t, stack, "aws:ec2/subnet:Subnet", "rancher-subnet0").ID},
			{"vpc_security_group_ids", machine.Text("vpcSecurityGroupIds[0]"), resourceOf(t, stack, securityGroup, kind.group).ID},
			{"key_name", strings.Contains(userDataOf(t, machine), install.Value("AUTHORIZED_KEYS")), true},
			{"source_dest_check", machine.Input("sourceDestCheck"), false},
			{"iam_instance_profile", machine.Text("iamInstanceProfile"), profile.ID},
			{"tags.Name", machine.Text("tags.Name"), kind.host},
			{"tags.Type", machine.Text("tags.Type"), kind.typeTag},
			{"connection.type", install.Input("connection.port"), 22.0},
			{"connection.user", install.Text("connection.user"), "muster"},
			{"connection.private_key", install.Text("connection.privateKey"), stack.Output("rancher.sshPrivateKey").Value},
			{"connection.timeout", install.Input("connection.dialErrorLimit"), 128.0},
			{"connection.agent", install.Input("connection.agentSocketPath"), nil},
			{"provisioner file and remote-exec", install.Value("UNIT"), kind.unit},
			{"sudo", strings.HasPrefix(install.Text("create"), "sudo "), true},
		} {
			assert.Equal(t, row.want, row.got, "%s: %s", kind.host, row.terraform)
		}
	}
	assert.Equal(t, stack.Named("rancher-k8srancher-server-1").ID, stack.Step("rancher-founding").Value("MACHINE"), "install.sh 0")
	assert.Equal(t, parseYAML(t, stack.Step("rancher-founding").Value("CONFIG"))["node-ip"],
		stack.Step("rancher-k8srancher-node-3-install").Value("SERVER"), "install.sh's master address")
}

func TestOnlyAStepThatNeverRunsAgainStartsACluster(t *testing.T) {
	stack := componentstest.Run(t, cluster(threeServers))
	founding := stack.Step("rancher-founding")
	assert.Nil(t, founding.Input("triggers"))
	assert.Subset(t, founding.IgnoreChanges, []string{"connection", "create", "stdin"})
	for _, step := range stack.Steps() {
		assert.Equal(t, step.Name == founding.Name, step.Value("ENTRY") == "found_cluster", step.Name)
	}

	retired := componentstest.Run(t, cluster(func(args *clusterArgs) { args.Servers.Count, args.Servers.Retired = new(4), []string{"k-server-1"} }))
	assert.Equal(t, "k-server-2", retired.Step(founding.Name).Value("NODE"), "it keeps its name on another host")
}

// Mocks run no hooks, so they show the graph of a run after the first.
func TestServersChangeOneAtATimeAndBeforeTheAgents(t *testing.T) {
	stack := componentstest.Run(t, cluster(threeServers))
	order := []string{
		"k-server-1", "k-server-1-restart", "k-server-2", "k-server-2-restart", "k-server-3", "k-server-3-restart",
		"founding", "k-server-1-install", "k-server-2-install", "k-server-3-install",
		"k-server-1-vacate", "k-web-2-install", "k-server-1-roster", "k-server-1-charts",
	}
	for i := range len(order) - 1 {
		assert.True(t, stack.DependsOn(stack.Named("rancher-"+order[i+1]), stack.Named("rancher-"+order[i])), "%s after %s", order[i+1], order[i])
	}
	assert.False(t, stack.DependsOn(stack.Named("rancher-k-web-1-boot"), stack.Named("rancher-k-server-1")), "agents download meanwhile")
	for _, r := range slices.Concat(stack.Rules(), stack.OfType("aws:lb/targetGroupAttachment:TargetGroupAttachment")) {
		assert.True(t, stack.DependsOn(stack.Named("rancher-k-server-1-roster"), r), r.Name)
	}
}

func TestAnAgentCostsThreeResourcesAndTouchesNoOtherNode(t *testing.T) {
	before := componentstest.Run(t, cluster(threeServers))
	after := componentstest.Run(t, cluster(threeServers, func(args *clusterArgs) {
		args.Agents["web"] = spec.RKE2Pool{Count: new(3), Labels: map[string]string{"tier": "web"}}
	}))
	assert.Len(t, after.Resources, len(before.Resources)+3)
	for _, name := range []string{"rancher-k-server-1-install", "rancher-k-web-2-install", "rancher-k-server-1-charts"} {
		assert.Equal(t, before.Step(name).Inputs, after.Step(name).Inputs, name)
	}
	assert.Less(t, len(after.Step("rancher-k-web-3-install").Text("stdin")), 4<<10+512)
}

func TestTokensPinTheServersAuthorityAndAgentsGetOnlyTheirOwn(t *testing.T) {
	stack := componentstest.Run(t, cluster())
	server, agent := stack.Step("rancher-k-server-1-install"), stack.Step("rancher-k-web-1-install")
	pinned := fmt.Sprintf("K10%x::", sha256.Sum256([]byte(server.Value("SERVER_CA"))))
	assert.Equal(t, pinned+"node:"+server.Value("AGENT_PASSWORD"), agent.Value("TOKEN"))
	assert.Equal(t, stack.Output("rancher.serverToken").Value, server.Value("TOKEN"))
	password, found := strings.CutPrefix(server.Value("TOKEN"), pinned+"server:")
	require.True(t, found)
	assert.NotContains(t, agent.Text("stdin"), password)
	assert.NotContains(t, agent.Text("stdin"), "PRIVATE KEY")
}

func TestAClustersSecretsTravelOnlyAsSecretInput(t *testing.T) {
	stack := componentstest.Run(t, cluster(everyOption))
	server := stack.Step("rancher-k-server-1-install")
	_, serverPassword, _ := strings.Cut(server.Value("TOKEN"), "server:")
	secrets := []string{"hunter2", serverPassword, server.Value("AGENT_PASSWORD"), stack.Output("rancher.adminPassword").Value.(string)}
	for _, r := range stack.Resources {
		for _, secret := range append(secrets, "PRIVATE KEY") {
			assert.NotContains(t, inTheClear(t, r), secret, r.Name)
		}
	}
	for _, machine := range stack.Machines() {
		for _, secret := range secrets {
			assert.NotContains(t, userDataOf(t, machine)+stack.Step(machine.Name+"-boot").Text("stdin"), secret, machine.Name)
		}
	}
	for name := range (&components.RancherCluster{}).Outputs() {
		secret := slices.Contains([]string{"adminPassword", "kubeconfig", "serverToken", "sshPrivateKey"}, name)
		assert.Equal(t, secret, stack.Output("rancher."+name).Secret, name)
	}
}

func TestTheUsersRKE2SettingsPassThrough(t *testing.T) {
	const awkward = "it's \"$(date)\"\n# no: on"
	stack := componentstest.Run(t, cluster(func(args *clusterArgs) {
		args.Servers.Config = pulumi.Map{"tls-san": pulumi.ToStringArray([]string{"k8s.example.com"})}
		args.Agents["web"] = spec.RKE2Pool{Config: pulumi.Map{"kubelet-arg": pulumi.String(awkward)}, Taints: []string{" gpu=:noschedule"}}
		args.Registries = pulumi.Map{"mirrors": pulumi.Map{"docker.io": pulumi.Map{"endpoint": pulumi.String("https://registry.example.com")}}}
	}))
	server, agent := stack.Step("rancher-k-server-1-install"), stack.Step("rancher-k-web-1-install")
	assert.Equal(t, map[string]any{"tls-san": []any{"k8s.example.com"}, "ingress-controller": "traefik"}, parseYAML(t, server.Value("USER_CONFIG")))
	assert.Contains(t, parseYAML(t, server.Value("CONFIG"))["tls-san+"], stack.Output("rancher.dnsName").Value)
	assert.Equal(t, map[string]any{"kubelet-arg": awkward}, parseYAML(t, agent.Value("USER_CONFIG")))
	assert.Equal(t, map[string]any{"node-taint+": []any{"gpu:NoSchedule"}}, parseYAML(t, agent.Value("FIRST_TAINTS")))
	assert.Contains(t, agent.Value("REGISTRIES"), "https://registry.example.com")
}

func TestAClusterPreviewsWholeAndWithholdsItsKubeconfig(t *testing.T) {
	for _, edit := range []func(*clusterArgs){everyOption, privateSubnets, func(*clusterArgs) {}} {
		preview := componentstest.Run(t, cluster(edit), componentstest.Preview())
		assert.Equal(t, namesOf(componentstest.Run(t, cluster(edit)).Resources), namesOf(preview.Resources))
		assert.False(t, preview.Output("rancher.kubeconfig").Known)
	}
}

func TestTwoClustersFromOneArgsShareNoNameAndLeaveItUnchanged(t *testing.T) {
	args := newClusterArgs(everyOption)
	program := func(ctx *pulumi.Context) error {
		for _, name := range []string{"blue", "green"} {
			built, err := components.NewRancherCluster(ctx, name, args)
			if err != nil {
				return err
			}
			ctx.Export(name, built.ClusterID)
		}
		return nil
	}
	stack := componentstest.Run(t, program)
	seen := map[string]bool{}
	for _, r := range stack.Resources {
		assert.False(t, seen[r.Type+r.Name], r.Name)
		seen[r.Type+r.Name] = true
	}
	assert.NotEqual(t, stack.Output("blue").Value, stack.Output("green").Value)
	assert.Equal(t, newClusterArgs(everyOption), args)
	assert.Equal(t, stack.Resources, componentstest.Run(t, program).Resources)
}
