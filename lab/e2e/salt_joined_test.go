package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func inVPC(in infra, subnets []string, more string) string {
	return fmt.Sprintf("network: {vpcId: %s, subnetIds: [%s], %s}", in.VpcID, strings.Join(subnets, ", "), more)
}

func TestSaltFleetOnTheUsersMastersWithSSH(t *testing.T) {
	t.Parallel()
	in := newInfra(t, 2)
	first, second := in.Masters[0], in.Masters[1]
	finger := makeMaster(t, first.ID, "")
	makeMaster(t, second.ID, first.ID)
	onHost(t, first.ID, "cd /etc/salt/pki/master && cp -pL master.pub minions/db00")

	config := func(prefix, user, hostKey, more string) string {
		return saltConfig(`count: 2
			namePrefix: %s
			%s
			%s
			master:
			  host: %s
			  ssh: {host: %s, user: %s, hostKey: %q}
			  %s`, prefix, saltMirror("http"), inVPC(in, []string{in.PublicSubnetID}, ""), first.PrivateIP, first.PublicIP, user, hostKey, more)
	}
	configure := func(s *stack, config string) {
		s.setConfig(config)
		s.setSecret("muster:salt.master.ssh.privateKey", in.PrivateKey)
	}
	s := newStack(t, "")
	outputs := map[string]string{}

	for _, mistake := range []struct{ name, config, cause string }{
		{"a wrong host key", config("web", "ops", second.HostKey, ""), "host key mismatch"},
		{"no sudo", config("web", "guest", first.HostKey, ""), "sudo: a password is required"},
		{"an id clash", config("db", "ops", first.HostKey, ""), "id clash: the master already has a key, or another fleet's claim in /etc/salt/muster, for db00;"},
		{"an older master", strings.Replace(config("web", "ops", first.HostKey, ""), saltVersion, "3009.10", 1), "older than the minions' 3009.10"},
	} {
		t.Run(mistake.name+" is caught before any machine is ordered", func(t *testing.T) {
			configure(s, mistake.config)
			outputs[mistake.name] = s.upFails(t, "salt-master_0-claim", mistake.cause)
			assert.NotContains(t, outputs[mistake.name], "aws:ec2:Instance")
		})
	}

	failover := fmt.Sprintf("failover: [{host: %s, ssh: {host: %s, hostKey: %q}}]\nminionConfig: {master_alive_interval: 5}",
		second.PrivateIP, second.PublicIP, second.HostKey)
	configure(s, config("web", "ops", first.HostKey, failover))
	outputs["a successful up"] = s.mustPulumi("up", "--yes", "--diff")
	both := []string{"web00", "web01"}

	t.Run("every master accepts the minions, and the first has them", func(t *testing.T) {
		assert.Equal(t, finger, s.saltFleet().MasterFinger)
		assert.Equal(t, []string{"minions/db00", "minions/web00", "minions/web01"}, keysOn(t, first.ID))
		assert.Equal(t, []string{"minions/web00", "minions/web01"}, keysOn(t, second.ID))
		assert.Equal(t, "web00: True\nweb01: True", onHost(t, first.ID, "salt 'web*' test.ping --out=txt | sort"))
		s.mustPulumi("up", "--yes", "--expect-no-changes")
	})

	t.Run("the login key is in no output and not in the state", func(t *testing.T) {
		outputs["the state"] = s.mustPulumi("stack", "export")
		assertNoSecrets(t, []string{keyLine(in.PrivateKey)}, outputs)
	})

	t.Run("another fleet shares the master, but cannot take the same ids", func(t *testing.T) {
		rival := newStack(t, "")
		configure(rival, config("web", "ops", first.HostKey, ""))
		rival.upFails(t, "id clash", "web00 web01")
		configure(rival, strings.Replace(config("app", "ops", first.HostKey, ""), "count: 2", "count: 1", 1))
		rival.mustUp()
		assert.Contains(t, keysOn(t, first.ID), "minions/app00")
		rival.mustPulumi("destroy", "--yes", "--skip-preview")
		assert.Equal(t, []string{"minions/db00", "minions/web00", "minions/web01"}, keysOn(t, first.ID))
	})

	t.Run("minions fail over, and an up then finds them there", func(t *testing.T) {
		onHost(t, first.ID, "systemctl stop salt-master")
		require.EventuallyWithT(t, func(c *assert.CollectT) { assert.Equal(c, both, answering(t, second.ID)) }, 3*time.Minute, time.Second)
		onHost(t, first.ID, "systemctl start salt-master")
		configure(s, config("web", "ops", first.HostKey, failover+"\nretired: [web01]"))
		assert.NotContains(t, diagnostics(s.mustUp()), "does not answer")
		assert.Equal(t, []string{"minions/web00"}, keysOn(t, second.ID))
	})

	t.Run("destroy deletes this fleet's keys and no other, with the minion hung", func(t *testing.T) {
		ctl(t, "stop", s.saltFleet().id("web00"))
		s.mustPulumi("destroy", "--yes", "--skip-preview")
		assert.Equal(t, []string{"minions/db00"}, keysOn(t, first.ID))
		assert.Empty(t, keysOn(t, second.ID))
		assert.Empty(t, onHost(t, first.ID, "ls /etc/salt/muster"))
	})
}

// bootstrapStandIn stands in for salt-bootstrap, and takes only the arguments that a minion's install has.
const bootstrapStandIn = `#!/bin/sh
set -eu
touch /bootstrap-ran
[ "$1 $2 $3 $#" = "-R mirror.lab/salt stable 4" ]
curl -fsS -o /etc/apt/keyrings/salt.asc "http://$2/key.asc"
echo "deb [signed-by=/etc/apt/keyrings/salt.asc] http://$2/saltproject-deb stable main" >/etc/apt/sources.list.d/salt.list
apt-get update
apt-get install -y --no-install-recommends -o DPkg::Options::=--force-confold "salt-common=$4" "salt-minion=$4"
`

func TestSaltFleetOnAMasterKnownOnlyByAddress(t *testing.T) {
	t.Parallel()
	in := newInfra(t, 1)
	master := in.Masters[0]
	finger := makeMaster(t, master.ID, "")
	require.NoError(t, os.WriteFile(filepath.Join(labWWW, "bootstrap-salt.sh"), []byte(bootstrapStandIn), 0o644))
	bootstrap := func(digest string) string {
		return fmt.Sprintf(`bootstrap: {url: "http://mirror.lab/files/bootstrap-salt.sh", sha256: %q, args: [-R, mirror.lab/salt]}`, digest)
	}
	right, wrong := fmt.Sprintf("%x", sha256.Sum256([]byte(bootstrapStandIn))), strings.Repeat("a", 64)
	config := func(source, host string) string {
		// Private machines, dialled directly from the operator's VPN address.
		return saltConfig("namePrefix: lone\n%s\n%s\nadminPrefixListIds: [%s]\nmaster: {host: %s, finger: %q}\ntimeouts: {ready: 8s}",
			source, inVPC(in, in.PrivateSubnetIDs, "private: true"), in.OperatorPrefixListID, host, strings.ToUpper(finger))
	}
	s := newStack(t, config(strings.Replace(saltMirror("http"), saltFingerprint, wrong[:40], 1), master.PrivateIP))

	t.Run("a wrong signing key installs nothing", func(t *testing.T) {
		s.upFails(t, "lone00: step install failed", "wrong signing key", "required signer: AAAA")
		onHost(t, "lone00", "test ! -e /usr/bin/salt-minion")
		assert.Equal(t, "lone00", mustOutput(t, s.login("lone00", "'sudo test -e /var/log/muster/install.log && hostname'")),
			"the log can be read, although the stack has no outputs yet")
	})

	t.Run("a wrong digest runs nothing", func(t *testing.T) {
		s.setConfig(config(bootstrap(wrong), master.PrivateIP))
		s.upFails(t, "lone00: step install failed", "wrong digest", right)
		onHost(t, "lone00", "test ! -e /bootstrap-ran")
	})

	t.Run("a master behind a firewall is named as unreachable", func(t *testing.T) {
		s.setConfig(config(bootstrap(right), in.Bastion.PrivateIP))
		s.upFails(t, "lone00: step install failed", "the Salt master "+in.Bastion.PrivateIP+" is unreachable on ports 4505 and 4506")
	})

	t.Run("the operator accepts the key whose fingerprint is output", func(t *testing.T) {
		s.setConfig(config(bootstrap(right), master.PrivateIP))
		s.mustUp()
		require.Eventually(t, func() bool { return len(keysOn(t, master.ID)) > 0 }, time.Minute, time.Second)
		assert.Equal(t, []string{"minions_pre/lone00"}, keysOn(t, master.ID))
		fleet := s.saltFleet()
		assert.Empty(t, fleet.Nodes[0].PublicIP)
		assert.Contains(t, onHost(t, master.ID, "salt-key -f lone00"), "lone00:  "+fleet.MinionFingerprints["lone00"])
		onHost(t, master.ID, "salt-key -y -a lone00")
		require.Eventually(t, func() bool { return len(answering(t, master.ID)) == 1 }, 2*time.Minute, time.Second)
		assert.Equal(t, "salt-common\nsalt-minion", onHost(t, "lone00", "apt-mark showhold"))
	})

	t.Run("the running fleet moves to the repository, and to SSH once its keys are handed over", func(t *testing.T) {
		s.setConfig(strings.NewReplacer("finger:", fmt.Sprintf("ssh: {host: %s, user: ops, hostKey: %q}, finger:", master.PublicIP, master.HostKey),
			"ready: 8s", "ready: 1m").Replace(config(saltMirror("http"), master.PrivateIP)))
		s.setSecret("muster:salt.master.ssh.privateKey", in.PrivateKey)
		advice := regexp.MustCompile(`such as '(.*)' in (\S+)`).FindStringSubmatch(s.upFails(t, "id clash"))
		require.NotNil(t, advice)
		onHost(t, master.ID, fmt.Sprintf("echo %s >>%s", advice[1], advice[2]))
		s.mustUp()
		assert.Equal(t, []string{"lone00"}, answering(t, master.ID))
		onHost(t, "lone00", "apt-get update")
	})
}
