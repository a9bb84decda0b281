package components_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/components"
	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/components/spec"
)

const (
	emptyFileSHA256 = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	ibmBalancer     = "ibm:index/lbaas:Lbaas"
	ibmShare        = "ibm:index/storageFile:StorageFile"
	ibmGroup        = "ibm:index/securityGroup:SecurityGroup"
)

type icpArgs = components.ICPClusterArgs

// icpProgram returns a program with the default cluster, as edited.
func icpProgram(edits ...func(*icpArgs)) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		built, err := components.NewICPCluster(ctx, "icp", newICPArgs(edits...))
		if err == nil {
			ctx.Export("icp", built.Outputs())
		}
		return err
	}
}

func newICPArgs(edits ...func(*icpArgs)) *icpArgs {
	args := &icpArgs{IBM: spec.IBM{Datacenter: "dal10", AdminCidrs: []string{"198.51.100.7"}}}
	for _, edit := range edits {
		edit(args)
	}
	return args
}

func withInstaller(args *icpArgs) {
	args.ImageID = 1804
	args.Installer = &spec.ICPInstaller{
		AcceptLicense: true,
		Image:         "ibmcom/icp-inception-amd64:3.1.2-ee",
		Archive:       &spec.File{URL: "https://example.com/icp.tar.gz", SHA256: emptyFileSHA256},
	}
}

func withDockerPackage(t *testing.T) func(*icpArgs) {
	path := filepath.Join(t.TempDir(), "docker.bin")
	require.NoError(t, os.WriteFile(path, nil, 0o644))
	return func(args *icpArgs) { args.Docker.Package = &spec.File{Path: path} }
}

func mountpoint(share string) string {
	return fmt.Sprintf("nfs.example.com:/%d/data01", componentstest.IBMID(share))
}

func TestICPOpensSSHOnBootToAdminsAndItsPortsToThePrivateNetwork(t *testing.T) {
	stack := componentstest.Run(t, icpProgram())
	var open []string
	for _, rule := range stack.Rules() {
		if rule.Input("remoteIp") == nil {
			assert.Equal(t, rule.Input("securityGroupId"), rule.Input("remoteGroupId"), "%s admits only its own group", rule.Name)
			continue
		}
		group, _, _ := strings.Cut(strings.TrimPrefix(rule.Name, "icp-"), "-")
		assert.EqualValues(t, componentstest.IBMID("icp-"+group+"-group"), rule.Input("securityGroupId"))
		open = append(open, fmt.Sprint(group, " ", rule.Input("portRangeMin"), " ", rule.Input("remoteIp")))
	}
	assert.ElementsMatch(t, []string{
		"boot 22 198.51.100.7/32", "proxy 80 10.0.0.0/8", "proxy 443 10.0.0.0/8",
		"master 8001 10.0.0.0/8", "master 8443 10.0.0.0/8", "master 8500 10.0.0.0/8", "master 8600 10.0.0.0/8", "master 9443 10.0.0.0/8",
	}, open)
}

func TestICPsMachinesWaitForTheirRulesAndForNoOtherMachine(t *testing.T) {
	stack := componentstest.Run(t, icpProgram(withInstaller))
	require.Len(t, stack.Machines(), 11)
	for _, machine := range stack.Machines() {
		for _, rule := range []string{"icp-cluster-priv-egress", "icp-cluster-pub-egress", "icp-cluster-priv-peers"} {
			assert.True(t, stack.DependsOn(machine, stack.Named(rule)), "%s after %s", machine.Name, rule)
		}
		for _, other := range append(stack.Machines(), stack.OfType(ibmShare)...) {
			assert.False(t, stack.DependsOn(other, machine), "%s after %s", other.Name, machine.Name)
		}
		assert.True(t, stack.DependsOn(stack.Step("icp-boot-roster").Resource, stack.Step(machine.Name+"-prepare").Resource), machine.Name)
	}
}

func TestOneMasterHasNoShares(t *testing.T) {
	stack := componentstest.Run(t, icpProgram(func(args *icpArgs) { args.Master.Count = new(1) }))
	assert.Empty(t, stack.OfType(ibmShare))
	assert.Nil(t, stack.Named("icp-master01").Input("fileStorageIds"))
	assert.Empty(t, stack.Step("icp-master01-prepare").Value("SHARES"))
}

func TestTheUsersSharesAreAuthorisedBesideTheMasters(t *testing.T) {
	stack := componentstest.Run(t, icpProgram(func(args *icpArgs) { args.Master.FileStorageIDs = []int{7} }))
	assert.Equal(t, append([]any{7.0}, ibmIDs("icp-registry-share", "icp-audit-share").([]any)...), stack.Named("icp-master03").Input("fileStorageIds"))
}

func TestBalancersArePrivateUnlessAskedAndTakeOneMemberAtATime(t *testing.T) {
	stack := componentstest.Run(t, icpProgram(func(args *icpArgs) { args.Balancers.PublicProxy = true }))
	master, proxy := stack.Named("icp-master-balancer"), stack.Named("icp-proxy-balancer")
	assert.Equal(t, "PRIVATE", master.Input("type"))
	assert.Equal(t, "PUBLIC", proxy.Input("type"))
	assert.Len(t, master.Input("protocols"), 5)
	assert.Equal(t, map[string]any{"frontendProtocol": "TCP", "frontendPort": 80.0, "backendProtocol": "TCP", "backendPort": 80.0}, proxy.Input("protocols[0]"))
	assert.Equal(t, ibmIDs("icp-boot subnet"), proxy.Input("subnets"))
	assert.True(t, stack.DependsOn(stack.Named("icp-master-balancer-master03"), stack.Named("icp-master-balancer-master02")))
	assert.True(t, stack.DependsOn(stack.Named("icp-master-balancer-master02"), stack.Named("icp-master-balancer-master01")))
}

func TestPrivateOnlyMachinesHaveNoPublicGroupAndBootIsDialledPrivately(t *testing.T) {
	stack := componentstest.Run(t, icpProgram(func(args *icpArgs) { args.PrivateNetworkOnly, args.AdminCidrs = true, []string{"10.9.0.0/24"} }))
	assert.NotContains(t, namesOf(stack.OfType(ibmGroup)), "icp-cluster-pub-group")
	for _, machine := range stack.Machines() {
		assert.Nil(t, machine.Input("publicSecurityGroupIds"), machine.Name)
	}
	assert.Regexp(t, `^10\.`, stack.Step("icp-worker01-prepare").Text("connection.proxy.host"))
}

func TestEveryHopToAnICPNodePinsItsKey(t *testing.T) {
	stack := componentstest.Run(t, icpProgram(withInstaller))
	bootKey := stack.Step("icp-boot-prepare").Text("connection.hostKey")
	assert.NotContains(t, stack.Named("icp-boot").Text("userMetadata"), bootKey)
	for _, step := range stack.Steps() {
		assert.NotEmpty(t, step.Text("connection.hostKey"), step.Name)
		assert.Nil(t, step.Input("delete"), "a dead node must not block destroy")
		if !strings.HasPrefix(step.Name, "icp-boot-") {
			assert.Equal(t, bootKey, step.Text("connection.proxy.hostKey"), step.Name)
			assert.Regexp(t, `^10\.`, step.Text("connection.host"))
			assert.True(t, stack.DependsOn(step.Resource, stack.Named("icp-boot-22-from-198.51.100.7/32")), step.Name)
		}
	}
	workerKey := stack.Step("icp-worker02-prepare").Text("connection.hostKey")
	assert.Contains(t, stack.Step("icp-boot-roster").Value("MEMBERS"), strings.ReplaceAll(workerKey, " ", ","))
}

func TestICPsSecretsAreInNoPlainInputOrOutput(t *testing.T) {
	admin := strings.Repeat("hunter2-", 4)
	stack := componentstest.Run(t, icpProgram(withInstaller, withDockerPackage(t), func(args *icpArgs) {
		args.Installer.AdminPassword, args.Registry.Password = pulumi.String(admin), pulumi.String("hunter2 'quoted' $HOME")
	}))
	config := parseYAML(t, stack.Step("icp-boot-roster").Value("CONFIG"))
	assert.Equal(t, admin, config["default_admin_password"])
	assert.Equal(t, "hunter2 'quoted' $HOME", config["docker_password"])
	for _, r := range stack.Resources {
		assert.NotRegexp(t, "hunter2|PRIVATE KEY", inTheClear(t, r), r.Name)
	}
	for name := range strings.FieldsSeq(`nodes sshConfig knownHosts sshPrivateKey clusterId bastion registryAddress registryCertificate
		registryUsername registryPassword masterBalancer proxyBalancer consoleUrl adminPassword`) {
		output := stack.Output("icp." + name)
		assert.NotEmpty(t, output.Value, name)
		assert.Equal(t, strings.HasSuffix(name, "Password") || name == "sshPrivateKey", output.Secret, name)
	}
}

func TestTheUsersKeysGoOnTopOfICPsConfig(t *testing.T) {
	stack := componentstest.Run(t, icpProgram(withInstaller, func(args *icpArgs) {
		args.VA.Count = new(1)
		args.Installer.Config = pulumi.Map{"network_cidr": pulumi.String("172.30.0.0/16"), "motto": pulumi.String("no")}
	}))
	config := parseYAML(t, stack.Step("icp-boot-roster").Value("CONFIG"))
	assert.Subset(t, config, map[string]any{
		"network_cidr": "172.30.0.0/16", "motto": "no", "service_cluster_ip_range": "172.21.0.0/16",
		"cluster_lb_address": stack.Output("icp.masterBalancer").Value, "proxy_lb_address": stack.Output("icp.proxyBalancer").Value,
		"image_repo": fmt.Sprint(stack.Output("icp.registryAddress").Value, "/ibmcom"), "private_registry_enabled": true,
	})
	assert.Subset(t, config["management_services"], map[string]any{"vulnerability-advisor": "enabled", "istio": "disabled"})
}

func TestWithoutAnArchiveICPIsNotPointedAtTheEmptyRegistry(t *testing.T) {
	stack := componentstest.Run(t, icpProgram(withInstaller, func(args *icpArgs) {
		args.Installer.Archive, args.Installer.Image = nil, "ibmcom/icp-inception@sha256:"+emptyFileSHA256
	}))
	assert.NotRegexp(t, "private_registry|image_repo|docker_", stack.Step("icp-boot-roster").Value("CONFIG"))
}

func TestALocalFileWithAnotherDigestIsNotUploaded(t *testing.T) {
	stack, err := componentstest.Try(icpProgram(withDockerPackage(t), func(args *icpArgs) { args.Docker.Package.SHA256 = strings.Repeat("0", 64) }))
	require.ErrorContains(t, err, "docker.package.sha256: ")
	assert.ErrorContains(t, err, "has SHA-256 "+emptyFileSHA256)
	assert.Empty(t, stack.OfType("command:remote:CopyToRemote"))
}

func TestAWorkerIsThreeSmallResourcesThatNoOtherNodeKnowsOf(t *testing.T) {
	three := componentstest.Run(t, icpProgram(withInstaller))
	other := componentstest.Run(t, icpProgram(withInstaller, func(args *icpArgs) { args.Worker.Count, args.Retired = new(5), []string{"worker02"} }))
	assert.Len(t, other.Resources, len(three.Resources)+3)
	assert.Empty(t, other.Named("icp-worker02").Name)
	for _, step := range three.Steps() {
		if step.Name != "icp-boot-roster" && !strings.Contains(step.Name, "worker02") {
			assert.Equal(t, step.Inputs, other.Step(step.Name).Inputs, step.Name)
		}
	}
	assert.Less(t, len(three.Step("icp-worker01-boot").Text("stdin")+three.Step("icp-worker01-prepare").Text("stdin")), 12<<10)
}

func TestInstallSettingsAndAdminsLeaveICPsMachinesAsTheyAre(t *testing.T) {
	before := componentstest.Run(t, icpProgram(func(args *icpArgs) { args.ImageID = 1804 }))
	after := componentstest.Run(t, icpProgram(withInstaller, withDockerPackage(t), func(args *icpArgs) {
		args.AdminCidrs, args.Hosts.SSHPublicKeys = []string{"203.0.113.0/24"}, pulumi.StringArray{pulumi.String(hostKey)}
	}))
	for _, machine := range before.Machines() {
		assert.Equal(t, machine.Inputs, after.Named(machine.Name).Inputs, machine.Name)
		assert.Subset(t, machine.IgnoreChanges, []string{"userMetadata", "osReferenceCode"}, "a new release may change these")
	}
}

func TestWhatRestartsANodeRunsTheRosterAgainButAddsNoWorker(t *testing.T) {
	before := componentstest.Run(t, icpProgram(withInstaller)).Step("icp-boot-roster")
	for name, edit := range map[string]func(*icpArgs){
		"cores":  func(args *icpArgs) { args.Worker.Cores = 8 },
		"memory": func(args *icpArgs) { args.Boot.Memory = 8192 },
		"proxy":  func(args *icpArgs) { args.Hosts.Proxy = &spec.Proxy{URL: "http://proxy:3128"} },
	} {
		after := componentstest.Run(t, icpProgram(withInstaller, edit)).Step("icp-boot-roster")
		assert.NotEqual(t, before.Value("RESTARTS"), after.Value("RESTARTS"), name)
		assert.Equal(t, before.Value("MEMBERS"), after.Value("MEMBERS"), name)
	}
}

func TestAPresignedURLIsInNoPlainInput(t *testing.T) {
	file := &spec.File{URL: "https://example.com/file?X-Amz-Signature=hunter2", SHA256: emptyFileSHA256}
	stack := componentstest.Run(t, icpProgram(withInstaller, func(args *icpArgs) { args.Installer.Archive, args.Docker.Package = file, file }))
	for _, r := range stack.Resources {
		assert.NotContains(t, inTheClear(t, r), "hunter2", r.Name)
	}
	assert.Equal(t, file.URL, stack.Step("icp-boot-registry").Value("FILE_SOURCE"))
}

func TestTheSameICPArgumentsGiveTheSameGraphAndAreNotChanged(t *testing.T) {
	edit := func(args *icpArgs) {
		withInstaller(args)
		args.Boot.FileStorageIDs, args.PrivateVLAN = []int{9, 8}, &spec.VLAN{Router: " bcr01a", Number: 5}
		args.Installer.Config = pulumi.Map{"a": pulumi.Int(1), "b": pulumi.Int(2)}
	}
	args := newICPArgs(edit)
	program := func(ctx *pulumi.Context) error {
		_, err := components.NewICPCluster(ctx, "icp", args)
		return err
	}
	first := componentstest.Run(t, program)
	assert.Equal(t, first.Resources, componentstest.Run(t, program).Resources)
	assert.Equal(t, newICPArgs(edit), args)
	assert.Equal(t, namesOf(first.Resources), namesOf(componentstest.Run(t, program, componentstest.Preview()).Resources))
}

func TestTwoClustersShareNoNameInTheStackOrTheAccount(t *testing.T) {
	stack := componentstest.Run(t, func(ctx *pulumi.Context) error {
		if _, err := components.NewICPCluster(ctx, "other", newICPArgs(withInstaller)); err != nil {
			return err
		}
		return icpProgram(withInstaller)(ctx)
	})
	seen := map[string]bool{}
	for _, r := range stack.Resources {
		assert.NotContains(t, r.Type, "aws:")
		for _, name := range []string{"in the stack: " + r.Name, r.Text("name"), r.Text("hostname")} {
			assert.False(t, name != "" && seen[r.Type+name], name)
			seen[r.Type+name] = true
		}
	}
	assert.Len(t, stack.OfType(ibmBalancer), 4)
}

func TestAnExplicitIBMProviderReachesEveryChildAndLookup(t *testing.T) {
	stack := componentstest.Run(t, func(ctx *pulumi.Context) error {
		provider, err := components.NewIBMProvider(ctx, "elsewhere", &spec.IBMProviderArgs{
			IaasClassicUsername: pulumi.String("ops"), IaasClassicAPIKey: pulumi.String("hunter2"),
		})
		if err != nil {
			return err
		}
		_, err = components.NewICPCluster(ctx, "icp", newICPArgs(func(args *icpArgs) { args.SSHKeyLabels = []string{"alice"} }), pulumi.Providers(provider))
		return err
	})
	require.Len(t, stack.Lookups, 1)
	assert.Contains(t, stack.Lookups[0].Provider, "::elsewhere::")
	for _, r := range stack.Resources {
		assert.Equal(t, strings.HasPrefix(r.Type, "ibm:"), strings.Contains(r.Provider, "::elsewhere::"), r.Name)
	}
	assert.JSONEq(t, `{"iaasClassicUsername": "ops", "iaasClassicApiKey": null}`, inTheClear(t, stack.Named("elsewhere")))
}
