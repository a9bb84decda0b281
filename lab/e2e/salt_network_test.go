package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTwentyMinionsBehindAStockBastion(t *testing.T) {
	t.Parallel()
	in := newInfra(t, 0)
	require.Equal(t, "maxstartups 10:30:100", onHost(t, in.Bastion.ID, "cloud-init status --wait >/dev/null; sshd -T | grep ^maxstartups"))
	s := newStack(t, saltConfig("count: 20\nmaster: {create: true}\nadminSecurityGroupIds: [%s]\n%s\n%s", in.BastionSecurityGroupID, saltMirror("http"),
		inVPC(in, in.PrivateSubnetIDs, fmt.Sprintf("bastion: {host: %s, user: guest, hostKey: %q}", in.Bastion.PublicIP, in.Bastion.HostKey))))
	s.setSecret("muster:salt.network.bastion.privateKey", in.PrivateKey)

	output := s.mustUp()

	fleet := s.saltFleet()
	assert.Len(t, answering(t, fleet.id("saltmaster")), 20)
	for _, node := range fleet.Nodes {
		assert.Empty(t, node.PublicIP)
	}
	assertNoSecrets(t, []string{keyLine(in.PrivateKey)}, map[string]string{"the output": output, "the state": s.mustPulumi("stack", "export")})
	assert.Equal(t, "minion19", mustOutput(t, s.login("minion19", "hostname")))
	// In the outputs, the bastion's key is the user's own to configure.
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "bastion.key"), []byte(in.PrivateKey), 0o600))
	fleet.SSHConfig += "\nHost salt-bastion\n  IdentityFile bastion.key\n"
	assert.Equal(t, "minion18", s.loginByOutputs(t, fleet, "minion18", "hostname"))
}

// holdAptLocks is cloud-config that does what unattended upgrades do on a first boot, until
// Muster has been seen to wait. Its unknown key makes cloud-init finish with warnings.
const holdAptLocks = `
not_a_key: true
write_files:
  - path: /hold.py
    content: |
      import fcntl, glob, time
      locks = [open(path, "w") for path in ("/var/lib/dpkg/lock-frontend", "/var/lib/apt/lists/lock")]
      for lock in locks:
          fcntl.lockf(lock, fcntl.LOCK_EX)
      while sum(open(log).read().count("waiting for apt") for log in glob.glob("/var/log/muster/*")) < 3:
          time.sleep(0.5)
      open("/lock-was-outwaited", "w")
runcmd:
  - systemd-run python3 /hold.py
  - until grep -q POSIX.*$(stat -c %i /var/lib/apt/lists/lock) /proc/locks; do sleep 0.1; done
`

func TestSaltFleetThatReachesTheInternetOnlyThroughAProxy(t *testing.T) {
	t.Parallel()
	const password = "lab-proxy-p@ss word"
	in := newInfra(t, 0)
	ca, err := os.ReadFile(labCA)
	require.NoError(t, err)
	s := newStack(t, "")
	configure := func(password, more string) {
		s.setConfig(saltConfig(`master: {create: true}
			adminCidrs: [192.168.255.7]
			proxy: {url: "http://192.168.255.8:3129", username: lab}
			trustedCas: [%s]
			cloudConfig: %s
			tags: {team: platform}
			spot: true
			instanceType: m6g.large
			instanceProfile: %s
			securityGroupIds: [%s]
			rootDisk: {size: 20, kmsKeyId: %q}
			%s
			%s
			%s`, quoted(string(ca)), quoted(holdAptLocks), in.InstanceProfile, in.SpareSecurityGroupID, in.KmsKeyArn,
			saltMirror("https"), inVPC(in, in.IsolatedSubnetIDs, "private: true"), more))
		s.setSecret("muster:salt.proxy.password", password)
	}

	configure("wrong-p@ssword", "timeouts: {ready: 4s}")
	failed := s.upFails(t, "step install failed", "407")
	configure(password, "sshPublicKeys: ["+quoted(operatorKey)+"]")
	succeeded := s.mustUp("--diff")
	fleet := s.saltFleet()
	minion := fleet.id("minion00")

	t.Run("the minion answers, though it has no other way out", func(t *testing.T) {
		assert.Equal(t, []string{"minion00"}, answering(t, fleet.id("saltmaster")))
		_, err := tryOnHost(minion, "curl -sS -m 2 http://mirror.lab/salt/key.asc")
		assert.Error(t, err)
		s.mustUp("--refresh", "--expect-no-changes", "--diff")
	})

	t.Run("a held apt lock is outwaited and cloud-init's warnings are passed on", func(t *testing.T) {
		onHost(t, minion, "test -e /lock-was-outwaited")
		assert.Contains(t, diagnostics(failed), "warning: minion00: cloud-init finished with warnings")
	})

	t.Run("the service has the proxy, and apt skips it for private addresses", func(t *testing.T) {
		environment := onHost(t, minion, `tr '\0' '\n' </proc/$(systemctl show --value -p MainPID salt-minion)/environ`)
		assert.Contains(t, environment, "https_proxy=http://lab:lab-proxy-p%40ss%20word@192.168.255.8:3129")
		assert.Regexp(t, `no_proxy=.*169\.254\.169\.254.*10\.0\.0\.0/8`, environment)
		assert.Equal(t, "DIRECT", onHost(t, minion, "/usr/lib/apt/apt-helper auto-detect-proxy http://10.1.2.3/ | grep -o DIRECT"))
	})

	t.Run("the proxy's password is in no output, state or user data", func(t *testing.T) {
		userData := onHost(t, minion, "grep -v ecdsa_private /var/lib/cloud/instance/user-data.txt")
		assertNoSecrets(t, []string{"p@ss", "p%40ss"}, map[string]string{
			"a failed up": failed, "a successful up": succeeded, "the state": s.mustPulumi("stack", "export"), "user data": userData,
		})
	})

	t.Run("an operator's key comes and goes in place", func(t *testing.T) {
		assert.Contains(t, strings.Split(onHost(t, minion, "cat ~muster/.ssh/authorized_keys"), "\n"), operatorKey)
		started := minionStart(t, minion)
		configure(password, "")
		s.mustUp()
		assert.NotContains(t, onHost(t, minion, "cat ~muster/.ssh/authorized_keys"), "laptop")
		assert.Equal(t, started, minionStart(t, minion))
	})

	t.Run("leaving spot or a profile is not silently ignored", func(t *testing.T) {
		s.mustPulumi("config", "rm", "--path", "salt.instanceProfile")
		output, err := s.pulumi("preview")
		require.Error(t, err)
		assert.Contains(t, output, "minion00 has instance profile "+in.InstanceProfile)
		s.mustPulumi("config", "rm", "--path", "salt.spot")
		assert.Contains(t, s.mustPulumi("preview"), "Instance salt-minion00 replace")
	})
}

func TestAFirstBootThatFailsFailsUp(t *testing.T) {
	t.Parallel()
	s := newStack(t, saltConfig("count: 0\nmaster: {create: true, cloudConfig: 'runcmd: [exit 3]'}\n%s", saltMirror("http")))
	s.upFails(t, "saltmaster: step boot failed", "runcmd", "cloud-init failed")
}
