package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// planned is a resource in `pulumi preview --json`.
type planned struct {
	URN, Type string
	Inputs    map[string]any
}

func plan(t *testing.T, preview string) map[string]planned {
	t.Helper()
	var digest struct{ Steps []struct{ NewState planned } }
	require.NoError(t, json.Unmarshal([]byte(preview), &digest))
	resources := map[string]planned{}
	for _, step := range digest.Steps {
		if step.NewState.Type == "aws:ec2/securityGroup:SecurityGroup" {
			delete(step.NewState.Inputs, "name") // random in each preview
		}
		resources[step.NewState.URN] = step.NewState
	}
	return resources
}

func TestEachExampleStackPreviewsAsItsHeadingSaysWithOnlyItsOwnCloud(t *testing.T) {
	t.Parallel()
	type cloud struct{ machine, without, other string }
	// IBM's stand-in takes any credentials, but cannot start without LAB_IBM.
	aws := cloud{"aws:ec2/instance:Instance", "LAB_IBM", "ibm:"}
	ibm := cloud{"ibm:index/computeVmInstance:ComputeVmInstance", "AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY", "aws:"}
	examples := map[string]struct {
		cloud
		machines int
	}{
		"salt.yaml": {aws, 3}, "salt-existing-master.yaml": {aws, 3},
		"rancher.yaml": {aws, 3}, "rancher-production.yaml": {aws, 6},
		"icp.yaml": {ibm, 5}, "icp-private.yaml": {ibm, 10},
	}
	in := newInfra(t, 0)
	ours := strings.NewReplacer("vpc-0123456789abcdef0", in.VpcID, "subnet-0aaaaaaaaaaaaaaaa", in.PrivateSubnetIDs[0],
		"subnet-0bbbbbbbbbbbbbbbb", in.PrivateSubnetIDs[1], "subnet-0cccccccccccccccc", in.IsolatedSubnetIDs[0])
	files, err := os.ReadDir(filepath.Join(checkout, "examples/stacks"))
	require.NoError(t, err)
	require.Len(t, files, len(examples))

	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			want := examples[file.Name()]
			text, err := os.ReadFile(filepath.Join(checkout, "examples/stacks", file.Name()))
			require.NoError(t, err)
			s := newStack(t, "")
			s.writeFile("examples/stacks/"+file.Name(), string(text))
			s.writeFile("ssh_host_ed25519_key.pub", in.Bastion.HostKey)
			s.writeFile("ops.key", in.PrivateKey)
			script := []string{"unset " + want.without, "exec 3>&1 >&2"}
			for line := range strings.Lines(string(text)) {
				if command, ok := strings.CutPrefix(line, "#   "); ok {
					script = append(script, strings.Replace(ours.Replace(command), "pulumi up", ">&3 pulumi preview --json", 1))
				}
			}

			machines := 0
			for _, resource := range plan(t, mustOutput(t, s.shell(strings.Join(script, "\n")))) {
				assert.NotContains(t, resource.Type+":", want.other)
				if resource.Type == want.machine {
					machines++
				}
			}
			assert.Equal(t, want.machines, machines)
		})
	}
}

func TestConfigSetBuildsTheSameAsTypedYAML(t *testing.T) {
	t.Parallel()
	s := newStack(t, `aws:region: us-east-1
muster:adminCidrs: [198.51.100.7/32, 203.0.113.0/24]
muster:salt:
  count: 2
  version: "3008.10"
  spot: true
  timeouts: {boot: 90s}
  tags: {example.com/team: web, costCenter: "1234"}
  grains: {python: "3.10", zip: "010", open: "no", port: 80, ratio: 0.5, roles: [web, db], a.b: true, id: 9007199254740993}
  master: {create: true, gitfs: [url: "https://example.com/states.git"]}
muster:rancher:
  rke2Version: v1.34.9+rke2r1
  rancher: {enabled: false}
  agents: {web: {count: 2, labels: {example.com/tier: web}, taints: ["a=b:NoSchedule"]}}
muster:icp:
  datacenter: dal10
  master: {count: 3, fileStorageIds: [12]}
  proxy: {count: 1}
  worker: {count: 0}
  registryShare: {iops: 0.25}`)
	preview := func() map[string]planned { return plan(t, mustOutput(t, s.command("preview", "--json"))) }
	stepValues := func() string {
		return mustOutput(t, s.shell("for key in salt.grains salt.version salt.master.gitfs rancher.agents.web.labels; do pulumi config get --path $key; done"))
	}
	typed, forSteps := preview(), stepValues()

	s.setConfig("aws:region: us-east-1")
	mustOutput(t, s.shell(`set_() { pulumi config set --path "$@"; }
		set_ 'adminCidrs[0]' 198.51.100.7
		set_ 'adminCidrs[1]' 203.0.113.0/24
		set_ salt.count 2
		set_ salt.version 3008.10
		set_ salt.spot true
		set_ salt.timeouts.boot 90s
		set_ 'salt.tags["example.com/team"]' web
		set_ salt.tags.costCenter 1234 --type string
		set_ salt.grains.python 3.10
		set_ salt.grains.zip 010
		set_ salt.grains.open no
		set_ salt.grains.port 80
		set_ salt.grains.ratio 0.5 --type float
		set_ 'salt.grains.roles[0]' web
		set_ 'salt.grains.roles[1]' db
		set_ 'salt.grains["a.b"]' true
		set_ salt.grains.id 9007199254740993
		set_ salt.master.create true
		set_ 'salt.master.gitfs[0].url' https://example.com/states.git
		set_ rancher.rke2Version 1.34.9+rke2r1
		set_ rancher.rancher.enabled false
		set_ rancher.agents.web.count 2
		set_ 'rancher.agents.web.labels["example.com/tier"]' web
		set_ rancher.agents.web.taints a=b:NoSchedule
		set_ icp.datacenter dal10
		set_ icp.master.count 3
		set_ 'icp.master.fileStorageIds[0]' 12
		set_ icp.proxy.count 1
		set_ icp.worker.count 0
		set_ icp.registryShare.iops 0.25`))
	set := preview()

	assert.Len(t, set, len(typed))
	for urn, want := range typed {
		assert.Equal(t, want, set[urn])
	}
	// A preview does not know the steps' values, which hold these.
	assert.Equal(t, forSteps, stepValues())
}

func TestSecretsFromConfigSetReachTheHostsAndNothingElse(t *testing.T) {
	t.Parallel()
	s := newStack(t, saltConfig("master: {}\ngrains: {id: 9007199254740993, unset: null, ratio: 0.5}\n%s", saltMirror("http")))
	secrets := map[string]string{
		"grains.token": "grain-hunter2", `minionConfig["db.pass"]`: "config-hunter2", "grains.nested[0].pin": "0073519",
		"sshPublicKeys[0]": operatorKey,
	}
	for path, value := range secrets {
		s.setSecret("salt."+path, value)
	}
	for path, value := range map[string]string{"count": "1", "master.create": "true", "timeouts.ready": "170s", "namePrefix": "web", "tags.owner": "me"} {
		s.setSecret("salt."+path, value)
	}
	s.upFails(t, "muster:salt.namePrefix: cannot be kept secret", "muster:salt.tags.owner: cannot be kept secret")
	s.mustPulumi("config", "set", "--path", "salt.tags.owner", "me")
	s.mustPulumi("config", "set", "--path", "salt.namePrefix", "web")

	output := s.mustUp()

	minion := s.saltFleet().id("web00")
	config := onHost(t, minion, "cat /etc/salt/minion.d/*")
	for _, line := range []string{`"token": "grain-hunter2"`, `"db.pass": "config-hunter2"`, `"pin": "0073519"`,
		`"id": 9007199254740993`, `"unset": null`, `"ratio": 0.5`} {
		assert.Contains(t, config, line)
	}
	assert.Contains(t, onHost(t, minion, "cat ~muster/.ssh/authorized_keys"), operatorKey)
	assertNoSecrets(t, slices.Collect(maps.Values(secrets)), map[string]string{
		"the output": output, "the state": s.mustPulumi("stack", "export"), "the stack file": mustOutput(t, s.shell("cat Pulumi.*.yaml")),
	})

	t.Run("a long step shows its progress", func(t *testing.T) {
		assert.Regexp(t, `(?s)salt-web00-boot [^\n]*waiting for cloud-init.*salt-web00-install [^\n]*starting salt-minion`, output)
	})
	t.Run("the login checks host keys and writes down no private key", func(t *testing.T) {
		s.assertLoginIsSafe(t, "web00")
	})
}
