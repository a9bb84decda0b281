package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// One stack lives through these in order.
func TestSaltFleetWithItsOwnMaster(t *testing.T) {
	t.Parallel()
	const (
		pillarSecret = "pillar-secret-4f1c"
		motto        = `it's "$(touch /pwned)": #no é`
		goodState    = "password:\n  file.managed:\n    - name: /etc/password\n    - contents_pillar: password\n"
	)
	config := func(more string) string {
		return saltConfig("count: 3\nhighstate: true\ngrains: {motto: %s}\n%s\n%s", quoted(motto), saltMirror("http"), more)
	}
	const master = "master: {create: true, states: states, pillar: pillar}\n"
	s := newStack(t, config(master))
	s.writeFile("states/top.sls", "base:\n  '*': [app]\n")
	s.writeFile("states/app.sls", goodState+"database is up:\n  test.fail_without_changes: []\n")
	s.writeFile("pillar/top.sls", "base:\n  '*': [app]\n")
	s.writeFile("pillar/app.sls", "password: "+pillarSecret+"\n")

	failed := s.upFails(t, "saltmaster: step roster failed", "minion00", "state database is up (test.fail_without_changes)")
	s.writeFile("states/app.sls", goodState)
	succeeded := s.mustPulumi("up", "--yes", "--diff")
	fleet := s.saltFleet()
	masterID := fleet.id("saltmaster")

	t.Run("every minion answers, under one id, with its grains and states", func(t *testing.T) {
		assert.Equal(t, []string{"minion00", "minion01", "minion02"}, answering(t, masterID))
		assert.Equal(t, []string{"minions/minion00", "minions/minion01", "minions/minion02"}, keysOn(t, masterID))
		assert.Equal(t, "minion01: "+motto, onHost(t, masterID, "salt minion01 grains.get motto --out=txt"))
		assert.Equal(t, pillarSecret, onHost(t, fleet.id("minion02"), "test ! -e /pwned && cat /etc/password"))
		assert.Contains(t, onHost(t, masterID, "salt-key -f minion00"), fleet.MinionFingerprints["minion00"])
		assert.Contains(t, onHost(t, fleet.id("minion00"), "cat /etc/salt/minion.d/muster.conf"), fleet.MasterFinger)
		assert.Equal(t, "hold "+saltVersion+"\nhold "+saltVersion,
			onHost(t, fleet.id("minion00"), `dpkg-query -W -f '${db:Status-Want} ${Version}\n' salt-common salt-minion`))
	})

	t.Run("a second up changes nothing, with a refresh or without", func(*testing.T) {
		s.mustPulumi("up", "--yes", "--expect-no-changes")
		s.mustUp("--refresh", "--expect-no-changes", "--diff")
	})

	t.Run("no secret is in the output, the state, user data or a log", func(t *testing.T) {
		minionKey := keyLine(onHost(t, fleet.id("minion00"), "cat /etc/salt/pki/minion/minion.pem"))
		secrets := []string{pillarSecret, minionKey, keyLine(fleet.SSHPrivateKey), keyLine(onHost(t, masterID, "cat /etc/salt/pki/master/master.pem"))}
		userData := onHost(t, masterID, "cat /var/lib/cloud/instance/user-data.txt")
		assert.Equal(t, 1, strings.Count(userData, "-----BEGIN"))
		assertNoSecrets(t, secrets, map[string]string{
			"a failed up":     failed,
			"a successful up": succeeded,
			"the state":       s.mustPulumi("stack", "export"),
			"user data":       regexp.MustCompile(`"ecdsa_private": .*`).ReplaceAllString(userData, ""),
			"the logs":        onHost(t, masterID, "cat /var/log/muster/*; journalctl --no-pager"),
		})
		assert.False(t, strings.Contains(s.mustPulumi("stack", "export", "--show-secrets"), minionKey), "a minion's key never leaves it")
	})

	t.Run("the documented command logs in to a node by name, and so does ssh with the outputs", func(t *testing.T) {
		assert.Equal(t, "minion01", s.loginByOutputs(t, fleet, "minion01", "sudo hostname"))
		assert.Equal(t, "minion01", mustOutput(t, s.login("minion01", "sudo hostname")))
	})

	t.Run("name and service survive a reboot", func(t *testing.T) {
		ctl(t, "reboot", fleet.id("minion00"))
		require.Eventually(t, func() bool { return len(answering(t, masterID)) == 3 }, 2*time.Minute, time.Second)
		assert.Equal(t, "minion00\nminion00\nlocalhost", onHost(t, fleet.id("minion00"),
			"cloud-init status --wait >/dev/null; hostname; hostname -f; getent hosts 127.0.0.1 | awk '{print $2}'"))
	})

	t.Run("a new image or first-boot setting replaces nothing unasked", func(t *testing.T) {
		s.setConfig(config(master + "cloudConfig: 'runcmd: [date]'"))
		s.mustPulumi("preview", "--expect-no-changes")
		s.setConfig(config("master: {create: true, states: states, pillar: pillar, ami: ami-12c6146b}"))
		output, err := s.pulumi("preview")
		require.Error(t, err)
		assert.Regexp(t, `saltmaster has ami ami-\w+, and the setting is now ami-12c6146b.*--replace 'urn:pulumi:.*::salt-saltmaster'`, output)

		s.setConfig(config(master + "instanceType: m6g.large"))
		output, err = s.pulumi("preview")
		require.Error(t, err)
		consent := regexp.MustCompile(`saltmaster is amd64, and instanceType is now m6g.large.*--replace '(.*)'`).FindStringSubmatch(output)
		require.NotNil(t, consent, output)
		assert.Regexp(t, `Instance salt-saltmaster replace`, s.mustPulumi("preview", "--replace", consent[1]))
	})

	t.Run("undoing an edit that failed mends what it broke", func(t *testing.T) {
		const quick = "timeouts: {ready: 20s}\n"
		s.setConfig(config(master + quick))
		s.mustUp()
		s.setConfig(config(quick + "master: {create: true, states: states, pillar: pillar, config: {sock_dir: /proc/nowhere}}"))
		s.upFails(t, "saltmaster: step install failed", "salt-master does not start")
		s.setConfig(config(master + quick))
		s.mustUp()
		require.Eventually(t, func() bool { return len(answering(t, masterID)) == 3 }, time.Minute, time.Second)
		s.setConfig(config(master))
		s.mustUp()
	})

	t.Run("a retired minion loses its key, a hung one is a warning, and no other restarts", func(t *testing.T) {
		started := minionStart(t, fleet.id("minion00"))
		ctl(t, "stop", fleet.id("minion02"))
		s.setConfig(config(master + "retired: [minion01]"))
		assert.Regexp(t, `warning: saltmaster: minion02 does not answer`, diagnostics(s.mustUp()))
		assert.Equal(t, []string{"minions/minion00", "minions/minion02"}, keysOn(t, masterID))
		assert.NotContains(t, ctl(t, "hosts"), fleet.id("minion01"))

		s.setConfig(config(master + "retired: [minion01, minion02]"))
		s.mustUp()
		assert.Equal(t, []string{"minions/minion00"}, keysOn(t, masterID))
		assert.Equal(t, started, minionStart(t, fleet.id("minion00")))
	})

	t.Run("a replaced minion swaps its key", func(t *testing.T) {
		s.mustUp("--replace", "**Instance::salt-minion00")
		assert.NotEqual(t, fleet.MinionFingerprints["minion00"], s.saltFleet().MinionFingerprints["minion00"])
		assert.Equal(t, []string{"minions/minion00"}, keysOn(t, masterID))
		assert.Equal(t, []string{"minion00"}, answering(t, masterID))
	})

	t.Run("minions come back to a rebuilt master", func(t *testing.T) {
		ctl(t, "terminate", masterID)
		s.mustUp("--refresh")
		assert.Equal(t, fleet.MasterFinger, s.saltFleet().MasterFinger)
		fleet = s.saltFleet()
		assert.Equal(t, []string{"minion00"}, answering(t, fleet.id("saltmaster")))
	})

	t.Run("a host with another key is not logged in to", func(t *testing.T) {
		onHost(t, fleet.id("minion00"), "cd /etc/ssh; rm ssh_host_ed25519_key*; ssh-keygen -q -t ed25519 -N '' -f ssh_host_ed25519_key; systemctl restart ssh")
		s.setConfig(config(master + "retired: [minion01, minion02]\ntimeouts: {ready: 10s}"))
		s.upFails(t, "salt-minion00-install", "host key mismatch")
	})

	t.Run("destroy does not wait for hung hosts, and leaves none", func(t *testing.T) {
		ctl(t, "stop", fleet.id("saltmaster"))
		s.mustPulumi("destroy", "--yes", "--skip-preview")
		for _, node := range fleet.Nodes {
			assert.NotContains(t, ctl(t, "hosts"), node.ID)
		}
	})
}

func TestAMasterServesStatesAndPillarFromGit(t *testing.T) {
	if os.Getenv("LAB_PACKAGES") == "" {
		t.Skip("the Salt stand-in has no gitfs; set LAB_PACKAGES to real Salt")
	}
	t.Parallel()
	ca, err := os.ReadFile(labCA)
	require.NoError(t, err)
	config := func(branch string) string {
		return saltConfig(`highstate: true
			trustedCas: [%s]
			timeouts: {ready: 45s}
			%s
			master:
			  create: true
			  gitfs: [{url: "https://mirror.lab/files/salt.git", branch: %[3]s, root: states}]
			  gitPillar: [{url: "https://mirror.lab/files/salt.git", branch: %[3]s, root: pillar}]`, quoted(string(ca)), saltMirror("http"), branch)
	}
	s := newStack(t, config("nowhere"))
	s.writeFile("repo/states/top.sls", "base:\n  '*': [app]\n")
	s.writeFile("repo/states/app.sls", "/etc/greeting:\n  file.managed:\n    - contents_pillar: greeting\n")
	s.writeFile("repo/pillar/top.sls", "base:\n  '*': [app]\n")
	s.writeFile("repo/pillar/app.sls", "greeting: hello from git\n")
	mustOutput(t, exec.CommandContext(t.Context(), "bash", "-euc", `cd "$0"
		git init -q -b live && git add . && git -c user.name=test -c user.email=test@example.com commit -qm states
		git clone -q --bare . "$1" && git -C "$1" update-server-info`, filepath.Join(s.dir, "repo"), filepath.Join(labWWW, "salt.git")))

	s.upFails(t, "cannot read branch nowhere of https://mirror.lab/files/salt.git")
	s.setConfig(config("live"))
	s.mustUp()
	assert.Equal(t, "hello from git", onHost(t, s.saltFleet().id("minion00"), "cat /etc/greeting"))
}
