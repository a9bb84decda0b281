package e2e

import (
	"encoding/base64"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// guardedPod runs on solo-web-2, under a budget that allows no eviction. The lab has no controller to give either a status.
const guardedPod = hostKubectl + `create serviceaccount guarded
` + hostKubectl + `run guarded --image none --overrides '{"spec": {"nodeName": "solo-web-2", "serviceAccountName": "guarded"}}'
` + hostKubectl + `patch pod guarded --subresource status -p '{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}'
` + hostKubectl + `create poddisruptionbudget guarded --selector run=guarded --min-available 1
` + hostKubectl + `patch poddisruptionbudget guarded --subresource status -p '{"status": {"observedGeneration": 1, "desiredHealthy": 1, "currentHealthy": 1}}'`

func TestRancherOnOneServerAndThreeAgents(t *testing.T) {
	t.Parallel()
	const (
		server    = "solo-server-1"
		operator  = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOZLXiiz8UKpZ902jmnXBeM4xmuLnDTbKZf6nX89rAJn ann"
		web       = `labels: {tier: web, node-role.kubernetes.io/worker: ""}, taints: ["old=yes:NoSchedule"]`
		threeOld  = "agents: {web: {count: 3, " + web + "}}"
		grown     = "agents: {web: {count: 4, " + web + "}, db: {count: 1}}"
		shrunk    = "agents: {web: {count: 4, retired: [solo-web-3], " + web + "}}"
		twoNew    = `agents: {web: {count: 2, labels: {tier: api}, taints: ["new:PreferNoSchedule"]}}`
		oneNew    = `agents: {web: {count: 1, labels: {tier: api}, taints: ["new:PreferNoSchedule"]}}`
		oldWorker = "Ready tier=web node-role.kubernetes.io/worker= old=yes:NoSchedule"
		newWorker = "Ready tier=api new=:PreferNoSchedule"
	)
	s, version, disk := newStack(t, ""), "v1.34.9+rke2r1", "rootDisk: {size: 100}"
	configure := func(settings ...string) {
		s.setConfig(rancherConfig("solo", append(settings, rke2Mirror, disk, "rke2Version: "+version)...))
	}
	configure(threeOld)
	output := s.mustPulumi("up", "--yes", "--diff", "--parallel", "64")
	cluster := s.rancherCluster()

	t.Run("the outputs alone reach every node and Rancher", func(t *testing.T) {
		assert.Equal(t, map[string]string{server: "Ready", "solo-web-1": oldWorker, "solo-web-2": oldWorker, "solo-web-3": oldWorker}, cluster.nodeStates(t))
		assert.Equal(t, []string{server}, etcdMembers(t, server))
		cluster.assertRancherAnswers(t)
		assert.Equal(t, base64.StdEncoding.EncodeToString([]byte(cluster.AdminPassword)),
			cluster.kubectl(t, "-n", "cattle-system", "get", "secret", "bootstrap-secret", "--output", "jsonpath={.data.bootstrapPassword}"))
		onHost(t, "solo-web-3", "curl -ksS -m 5 https://"+regexp.MustCompile(`[\d.]+:6443`).FindString(cluster.Kubeconfig))
	})

	t.Run("a second up changes nothing", func(*testing.T) {
		s.mustUp("--refresh", "--expect-no-changes", "--diff")
	})

	t.Run("secrets stay secret, and agents never hold the server token", func(t *testing.T) {
		_, serverPassword, _ := strings.Cut(cluster.ServerToken, "::server:")
		agentPassword := onHost(t, server, "cat /etc/rancher/rke2/agent-token")
		texts := map[string]string{"the output": output, "the state": s.mustPulumi("stack", "export")}
		for _, host := range []string{server, "solo-web-1"} {
			texts[host+"'s user data"] = onHost(t, host, "grep -v ecdsa_private /var/lib/cloud/instance/user-data.txt")
			// sudo writes each step's command line to the journal.
			texts[host+"'s logs and command lines"] = onHost(t, host, "journalctl; cat /var/log/muster/*; cat /proc/[0-9]*/cmdline || true")
		}
		assertNoSecrets(t, []string{serverPassword, agentPassword, cluster.AdminPassword}, texts)
		holders := "grep -rls " + serverPassword + " /etc /var/lib/rancher /var/lib/muster /var/lib/cloud /var/log || true"
		assert.Empty(t, onHost(t, "solo-web-1", holders))
		assert.Contains(t, onHost(t, server, holders), "/etc/rancher/rke2/token")
	})

	t.Run("what a running cluster cannot follow is refused at preview", func(t *testing.T) {
		configure(threeOld, "cni: cilium", "servers: {count: 3}")
		output, err := s.pulumi("preview")
		require.Error(t, err)
		for _, cause := range []string{"cni: was canal at creation", "loadBalancer: was false at creation"} {
			assert.Contains(t, output, cause)
		}
	})

	t.Run("a setting that would replace the only server is refused at preview", func(t *testing.T) {
		for setting, cause := range map[string]string{"ami: ami-00000000000000003": " has ami ", "instanceType: m6g.large": " is amd64"} {
			configure(threeOld, "servers: {"+setting+"}")
			output, err := s.pulumi("preview")
			require.Error(t, err)
			assert.Regexp(t, server+cause+".* Undo that", output)
			assert.Contains(t, output, "The cluster is then down")
		}
	})

	t.Run("so is one that would take a whole pool down, unless the pool is renamed", func(t *testing.T) {
		configure(strings.Replace(threeOld, "count: 3", "count: 3, instanceType: m6i.2xlarge", 1))
		s.previewFails(t, "agents.web.instanceType: was ")
		spot := strings.Replace(threeOld, "count: 3", "count: 3, spot: true", 1)
		configure(spot)
		s.previewFails(t, "takes the whole pool down at once")
		configure(strings.Replace(spot, "{web:", "{next:", 1))
		assert.Contains(t, s.mustPulumi("preview"), "solo-next-1 create")
	})

	t.Run("a skipped minor version is refused before any node is touched", func(t *testing.T) {
		s.setConfig(rancherConfig("solo", rke2Mirror, threeOld, "rke2Version: v1.36.3+rke2r1", `rancherVersion: "2.15.0"`))
		before := rke2Starts(t, cluster.names()...)
		s.upFails(t, server+" runs RKE2 v1.34.9+rke2r1, and v1.36.3+rke2r1 would skip a minor version")
		assert.Equal(t, before, rke2Starts(t, cluster.names()...))
	})

	stage(t, "more agents and an operator's key restart nothing", func(t *testing.T) {
		before := rke2Starts(t, cluster.names()...)
		configure(grown, "sshPublicKeys: ["+quoted(operator)+"]")
		s.mustUp()
		assert.Equal(t, before, rke2Starts(t, cluster.names()...))
		assert.Equal(t, map[string]string{
			server: "Ready", "solo-web-1": oldWorker, "solo-web-2": oldWorker, "solo-web-3": oldWorker, "solo-web-4": oldWorker, "solo-db-1": "Ready",
		}, cluster.nodeStates(t))
		for _, host := range []string{server, "solo-web-1", "solo-db-1"} {
			assert.Contains(t, onHost(t, host, "cat ~muster/.ssh/authorized_keys"), operator, host)
		}
	})

	version = "v1.35.7+rke2r1"
	stage(t, "an upgrade stops at the first batch of agents that does not turn Ready", func(t *testing.T) {
		// An agent tries the server's ports when it starts, so this shows only after a restart.
		onHost(t, server, "ip rule add sport 10250 blackhole")
		configure(grown, "maxUnavailable: 2", "timeouts: {ready: 25s}")
		s.upFails(t, "rke2-agent is not ready after 25s", "Node is not ready")
		assert.Equal(t, map[string]int{version: 1 + 2, "v1.34.9+rke2r1": 3}, cluster.versions(t))
		for _, node := range cluster.names() {
			assert.Equal(t, version, onHost(t, node, "tar -xzOf /var/lib/muster/rke2.tar.gz bin/rke2 | tail -n 1"), "%s has had its head start", node)
		}
	})

	stage(t, "mended, the upgrade goes on from there", func(t *testing.T) {
		onHost(t, server, "ip rule del sport 10250 blackhole")
		started := rke2Start(t, server)
		configure(grown, "maxUnavailable: 2", "sshPublicKeys: ["+quoted(operator)+"]")
		s.mustUp()
		assert.Equal(t, map[string]int{version: 6}, cluster.versions(t))
		assert.Equal(t, started, rke2Start(t, server))
	})

	stage(t, "a pool, an agent from the middle and an operator's key go, and nothing else changes", func(t *testing.T) {
		staying := []string{server, "solo-web-1", "solo-web-2", "solo-web-4"}
		before := rke2Starts(t, staying...)
		configure(shrunk)
		output := s.mustUp()
		for _, name := range []string{"solo-db-1", "solo-web-3"} {
			assertInOrder(t, output, "draining "+name, "deleting the Node "+name, "rancher-"+name+" deleting")
			assert.NotContains(t, ctl(t, "hosts"), name)
		}
		assert.Equal(t, map[string]string{server: "Ready", "solo-web-1": oldWorker, "solo-web-2": oldWorker, "solo-web-4": oldWorker}, cluster.nodeStates(t))
		assert.Equal(t, before, rke2Starts(t, staying...))
		for _, host := range staying {
			assert.NotContains(t, onHost(t, host, "cat ~muster/.ssh/authorized_keys"), operator, host)
		}
	})

	stage(t, "an edited script, other user data, a larger disk and other admins replace and restart nothing", func(t *testing.T) {
		old := s.rancherCluster()
		before := rke2Starts(t, old.names()...)
		s.switchTo(musterWithout(t, "scripts/rancher/package.sh", `  progress "downloading.*\n`))
		defer s.switchTo(musterProgram)
		disk = "rootDisk: {size: 120}"
		configure(shrunk, `cloudConfig: "timezone: Europe/Oslo"`, "adminCidrs: [198.51.100.0/24]")
		output := s.mustUp("--diff")
		assert.Regexp(t, `volumeSize *: 100 => 120`, output)
		assert.Contains(t, output, "198.51.100.0/24")
		assert.Equal(t, old.Nodes, s.rancherCluster().Nodes)
		assert.Equal(t, before, rke2Starts(t, old.names()...))
	})

	stage(t, "marks change in place while a hung agent leaves and a lost one is rebuilt", func(t *testing.T) {
		started := rke2Start(t, server) + rke2Start(t, "solo-web-1")
		cluster.kubectl(t, "label", "node", "solo-web-1", "by-hand=yes")
		ctl(t, "stop", "solo-web-4")
		ctl(t, "terminate", "solo-web-2")
		configure(twoNew)
		s.mustUp("--refresh")
		assert.Equal(t, map[string]string{
			server: "Ready", "solo-web-1": "Ready tier=api by-hand=yes new=:PreferNoSchedule", "solo-web-2": newWorker,
		}, cluster.nodeStates(t))
		assert.Equal(t, started, rke2Start(t, server)+rke2Start(t, "solo-web-1"))
		assert.NotContains(t, ctl(t, "hosts"), "solo-web-4")
	})

	t.Run("a blocked drain fails up and keeps the machine", func(t *testing.T) {
		onHost(t, server, guardedPod)
		configure(oneNew, "timeouts: {ready: 10s}")
		s.upFails(t, "solo-web-2 is not drained after 10s", "guarded", "disruption budget")
		assert.Equal(t, newWorker, cluster.nodeStates(t)["solo-web-2"])
		assert.Contains(t, ctl(t, "hosts"), "solo-web-2")
	})

	t.Run("a downgrade is refused before any node is touched", func(t *testing.T) {
		started := rke2Start(t, server)
		s.setConfig(rancherConfig("solo", rke2Mirror, oneNew, disk, "rke2Version: v1.34.9+rke2r1"))
		s.upFails(t, server+" runs RKE2 v1.35.7+rke2r1, and v1.34.9+rke2r1 would be a downgrade")
		assert.Equal(t, started, rke2Start(t, server))
		assert.Contains(t, onHost(t, server, "/usr/local/bin/rke2 --version"), "v1.35.7")
	})

	t.Run("so is an older Rancher, before its chart is", func(t *testing.T) {
		configure(twoNew, `rancherVersion: "2.14.3"`)
		s.upFails(t, "the cluster has run Rancher 2.14.4, and 2.14.3 would be a downgrade")
		assert.Equal(t, "2.14.4", cluster.kubectl(t, "-n", "kube-system", "get", "helmchart", "rancher", "--output", "jsonpath={.spec.version}"))
	})

	t.Run("with the only server gone, a new cluster takes consent", func(t *testing.T) {
		ctl(t, "terminate", server)
		configure(oneNew)
		output, err := s.pulumi("up", "--yes", "--skip-preview", "--refresh", "--parallel", "64")
		require.Error(t, err)
		consent := regexp.MustCompile(`it is the only server.* set servers.startEmptyOn to (i-\w+)`).FindStringSubmatch(output)
		require.NotNil(t, consent, output)
		onHost(t, server, "test ! -e /var/lib/rancher/rke2")

		configure(oneNew, "servers: {startEmptyOn: "+consent[1]+"}")
		s.mustUp()
		assert.Equal(t, map[string]string{server: "Ready", "solo-web-1": newWorker}, cluster.nodeStates(t))
		cluster.assertRancherAnswers(t)
	})

	t.Run("destroy does not wait for hung hosts", func(t *testing.T) {
		ctl(t, "stop", server)
		ctl(t, "stop", "solo-web-1")
		start := time.Now()
		s.mustPulumi("destroy", "--yes", "--skip-preview", "--parallel", "64")
		assert.Less(t, time.Since(start), 5*time.Minute, "a step would dial for ten")
		assert.NotContains(t, ctl(t, "hosts"), "solo-")
	})
}
