package stack_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/stack"
)

const admins = "muster:adminCidrs: [198.51.100.7/32]\n"

// try runs the program on what a stack file has under config.
func try(t *testing.T, keys string, options ...componentstest.Option) (*componentstest.Stack, error) {
	t.Helper()
	return tryFile(t, "config:\n  "+strings.ReplaceAll(keys, "\n", "\n  "), options...)
}

// tryFile has Pulumi's own code read a stack file. Its secrets are their own ciphertext.
func tryFile(t *testing.T, text string, options ...componentstest.Option) (*componentstest.Stack, error) {
	t.Helper()
	root := t.TempDir()
	file := filepath.Join(root, "Pulumi.stack.yaml")
	require.NoError(t, os.WriteFile(filepath.Join(root, "Pulumi.yaml"), []byte("{name: muster, runtime: go}"), 0o644))
	require.NoError(t, os.WriteFile(file, []byte(text), 0o644))
	loaded, err := workspace.LoadProjectStack(nil, &workspace.Project{Name: "muster"}, file)
	require.NoError(t, err)
	// Wrapped, because Pulumi skips decrypting altogether when it sees NopDecrypter.
	values, err := loaded.Config.Decrypt(struct{ config.Decrypter }{config.NopDecrypter})
	require.NoError(t, err)

	passed := []componentstest.Option{componentstest.Folder(root), func(info *pulumi.RunInfo) { info.Project = "muster" }}
	for key, value := range values {
		set := componentstest.Config
		if loaded.Config[key].Secure() {
			set = componentstest.SecretConfig
		}
		passed = append(passed, set(key.String(), value))
	}
	return componentstest.Try(stack.Program, append(passed, options...)...)
}

func TestTheDevStackSaysHowToSetAdminCidrs(t *testing.T) {
	file, err := os.ReadFile("../Pulumi.dev.yaml")
	require.NoError(t, err)

	built, err := tryFile(t, string(file))
	require.ErrorContains(t, err, "muster:adminCidrs: is required")
	assert.ErrorContains(t, err, "pulumi config set --path 'adminCidrs[0]'")
	assert.Empty(t, built.Resources)

	built, err = tryFile(t, string(file)+"  "+admins)
	require.NoError(t, err)
	assert.Len(t, built.Output("salt.nodes").Value, 3)
}

func TestAnEmptyStackSaysWhatToSet(t *testing.T) {
	_, err := try(t, admins)
	assert.ErrorContains(t, err, "set muster:salt")
}

func TestAFileAsPeopleTypeItBuildsTheSameAsACleanOne(t *testing.T) {
	clean, err := try(t, admins+`muster:salt: {count: 3, version: "3008.7", retired: [minion01], securityGroupIds: [sg-a],
  rootDisk: {type: gp2}, master: {create: true}, timeouts: {boot: 5m}}`)
	require.NoError(t, err)
	typed, err := try(t, `muster:adminCidrs: 198.51.100.7
muster:salt: {Count: "3", version: " v3008.7", retired: minion01, securityGroupIDs: sg-a, grains: null,
  rootdisk: {type: GP2}, master: {create: "yes"}, timeouts: {boot: 300s}}`)
	require.NoError(t, err)
	assert.Equal(t, clean.Resources, typed.Resources)
}

func TestAllMistakesAreReportedTogetherBeforeAnythingIsRegistered(t *testing.T) {
	built, err := try(t, `muster:adminCidrs: [10.0.0.1/8]
muster:salt: {cuont: 2, count: many, version: 3008.10, namePrefix: Web, master: {create: true, Create: true, states: nowhere},
  timeouts: {boot: 600}, cloudConfig: {packages: [htop]}, proxy: "http://proxy:3128"}`)
	require.Error(t, err)
	assert.ElementsMatch(t, []string{
		"muster:adminCidrs[0]: 10.0.0.1/8 is ambiguous: write 10.0.0.0/8 for the range or 10.0.0.1/32 for the address",
		"muster:salt.cuont: is not a setting; did you mean count?",
		`muster:salt.count: must be a whole number, not "many"`,
		"muster:salt.version: must be text, but YAML read it as the number 3008.1, which may not be what you typed: put it in quotes, or set it with --type string",
		`muster:salt.namePrefix: must be up to 50 lower-case letters, digits and dashes, starting with a letter, not "Web"`,
		"muster:salt.master.create: is also set as Create",
		`muster:salt.master.states: must be the path of a folder, from the one that holds Pulumi.yaml, and "nowhere" is none`,
		"muster:salt.timeouts.boot: must be a time with its unit, such as 90s or 10m, not the number 600",
		"muster:salt.cloudConfig: must be text (start several lines with |), not a mapping",
		`muster:salt.proxy: must be a mapping, not "http://proxy:3128"`,
	}, strings.Split(strings.TrimSpace(err.Error()), "\n")[1:])
	assert.Empty(t, built.Resources)
}

func TestEachMistakeNamesItsFieldAndCause(t *testing.T) {
	const (
		hostKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOZLXiiz8UKpZ902jmnXBeM4xmuLnDTbKZf6nX89rAJn"
		login   = "user: ops, hostKey: " + hostKey
		own     = "vpcId: vpc-a, subnetIds: [subnet-a]"
	)
	for settings, want := range map[string]string{
		`count: -1`:                          "count: must be between 0 and 1000, not -1",
		`count: 2000000000`:                  "count: must be between 0 and 1000",
		`retired: [minion7]`:                 `retired[0]: "minion7" is not among the fleet's 1 names`,
		`namePrefix: "a*"`:                   "namePrefix: must be up to 50",
		`version: latest`:                    "version: must be an exact Salt release",
		`version: "3005.1"`:                  "version: must be 3006.0 or later",
		`version: "3006.7"`:                  "version: 3006.7 refuses keys",
		`repository: {url: "ftp://x"}`:       "repository.url: must be a URL that starts with https://",
		`repository: {url: "http://a:b@x"}`:  "repository.url: must not hold credentials",
		`repository: {url: "http://x\nA:b"}`: "repository.url: is not a well-formed URL",
		`repository: {keyFingerprint: abcd}`: "repository.keyFingerprint: must be an OpenPGP fingerprint of 40",
		`bootstrap: {url: "https://x"}`:      "bootstrap.sha256: must be a SHA-256 digest",
		`bootstrap: {args: [-I]}`:            "bootstrap.args[0]: -I would leave downloads unchecked",
		`minionConfig: {master: x}`:          "minionConfig.master: cannot be set here: use master.host",
		`instanceType: large`:                "instanceType: must be an EC2 instance type",
		`rootDisk: {size: 4}`:                "rootDisk.size: must be between 8 and 16384",
		`rootDisk: {type: ssd}`:              "rootDisk.type: must be one of gp3, gp2, standard",
		`rootDisk: {kmsKeyId: alias/x}`:      "rootDisk.kmsKeyId: must be the ARN of a KMS key",
		`cloudConfig: "hostname: x"`:         "cloudConfig: must not set hostname",
		`tags: {Name: x}`:                    "tags.Name: is set by Muster",
		`tags: {"aws:x": x}`:                 "tags.aws:x: needs a key",
		`tags: {team: null}`:                 "tags.team: is required",
		`sshPublicKeys: [~/.ssh/id.pub]`:     "sshPublicKeys[0]: must be one SSH public key",
		`trustedCas: [ca.pem]`:               "trustedCas[0]: must be the text of a certificate",
		`proxy: {url: "http://a:b@x"}`:       "proxy.url: must not hold credentials",
		`proxy: {url: "x:3128"}`:             "proxy.url: must be a scheme, host and port",
		`timeouts: {ready: 10ms}`:            "timeouts.ready: must be between 1s and 12h",
		`adminCidrs: ["::/0"]`:               "adminCidrs[0]: must be an IPv4 address or range",

		`network: {cidr: 10.0.0.0/8}`:                               "network.cidr: must be between /16 and /24",
		`network: {cidr: 10.0.0.0/24}, count: 200`:                  "network.cidr: has room for 177 machines",
		`network: {private: true}`:                                  "network.vpcId: is required for private machines",
		`network: {vpcId: vpc-a}`:                                   "network.subnetIds: is required with vpcId",
		`network: {subnetIds: [subnet-a]}`:                          "network.vpcId: is required with subnetIds",
		`network: {` + own + `, bastion: {host: b, user: ops}}`:     "network.bastion.hostKey: is required",
		`network: {` + own + `, bastion: {host: b, ` + login + `}}`: "adminCidrs: must cover the bastion's private address",
		`master: {}`:                                                     "master: is required",
		`master: {create: true, host: x}`:                                "master: host, ssh, finger and failover are for your own master",
		`master: {create: true, name: minion00}`:                         "master.name: is also a minion's name",
		`master: {create: true, spot: true}`:                             "master.spot: is not for the master",
		`master: {create: true, gitfs: [url: "git@x:y.git"]}`:            "master.gitSsh: is required",
		`master: {create: true, gitfs: [url: "git://x/y"]}`:              "master.gitfs[0].url: must use https or ssh",
		`master: {host: x}`:                                              "master.finger: is required without ssh",
		`master: {host: "x:4506"}`:                                       "master.host: must be a DNS name or an IPv4 address",
		`master: {host: x, instanceType: t3.large}`:                      "master: name, states, pillar, git, config and machine settings",
		`master: {host: x}, highstate: true`:                             "highstate: needs master.create or master.ssh",
		`master: {host: x, ssh: {user: ops, hostKey: "SHA256:abc"}}`:     "master.ssh.hostKey: must be one public key",
		`master: {host: x, ssh: {` + login + `}, failover: [{host: y}]}`: "master.failover[0].ssh: must be given for every master or for none",
	} {
		if !strings.HasPrefix(settings, "master:") {
			settings += ", master: {create: true}"
		}
		_, err := try(t, admins+"muster:salt: {"+settings+"}")
		assert.ErrorContains(t, err, want, settings)
	}
}

func TestASecretInTheConfigStaysSecretAndIsCheckedUpFront(t *testing.T) {
	built, err := try(t, admins, componentstest.SecretConfig("muster:salt", `{"grains": {"token": {"value": "hunter2"}}, "master": {"create": true},
		"adminSecurityGroupIds": ["sg-a"]}`))
	require.NoError(t, err)
	assert.NotEmpty(t, built.Named("salt-minions-tcp22-from-sg-a").Type, "a secret renames no rule")
	install := built.Step("salt-minion00-install")
	assert.Contains(t, install.Value("CONFIG"), `"value": "hunter2"`)
	assert.True(t, install.Inputs["stdin"].IsSecret())
	assert.False(t, built.Output("salt.nodes").Secret)

	built, err = try(t, admins, componentstest.SecretConfig("muster:salt", `{"master": {"host": "x", "ssh": {"privateKey": "hunter2"}}}`))
	require.ErrorContains(t, err, "muster:salt.master.ssh.privateKey: must be the text of an SSH private key")
	assert.NotContains(t, err.Error(), "hunter2")
	assert.Empty(t, built.Resources)
}

func TestFoldersAreFoundFromPulumiYAML(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(root, "states"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(root, "states", "top.sls"), []byte("base: {}"), 0o644))
	built, err := try(t, admins+"muster:salt: {master: {create: true, states: ./states}}", componentstest.Folder(root))
	require.NoError(t, err)
	assert.NotEmpty(t, built.Step("salt-saltmaster-install").Value("STATES"))
}

func TestFilesAreFoundFromPulumiYAML(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "docker.bin"), []byte("docker"), 0o644))
	built, err := try(t, admins+"muster:icp: {datacenter: dal10, docker: {package: {Path: docker.bin}}}", componentstest.Folder(root))
	require.NoError(t, err)
	assert.Len(t, built.OfType("command:remote:CopyToRemote"), 1)
}
