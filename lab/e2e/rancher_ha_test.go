package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// assertInOrder compares where an update's output first reports each event.
func assertInOrder(t *testing.T, output string, events ...string) {
	t.Helper()
	places := []int{-1}
	for _, event := range events {
		places = append(places, strings.Index(output, event))
	}
	assert.IsIncreasing(t, places, "%q in\n%s", events, output)
}

func TestRancherOnThreeServersAndTwoPools(t *testing.T) {
	t.Parallel()
	const (
		serverState = "Ready CriticalAddonsOnly=true:NoExecute"
		newer       = "rke2Version: v1.36.3+rke2r1\n  rancherVersion: \"2.15.0\""
	)
	s, size := newStack(t, ""), "m6i.large"
	configure := func(servers string, more ...string) {
		s.setConfig(rancherConfig("trio", append(more, rke2Mirror, "loadBalancer: true",
			"servers: {"+servers+", instanceType: "+size+`, taints: ["CriticalAddonsOnly=true:NoExecute"]}`,
			`agents: {web: {labels: {tier: web}}, gpu: {spot: true, labels: {node-role.kubernetes.io/worker: "true"}, taints: ["gpu=yes:NoSchedule"]}}`,
			"snapshots: {bucket: backups}", "cloudController: {enabled: true}", "ebsCsiDriver: {enabled: true}")...))
	}
	configure("count: 3")
	creation := s.mustUp()
	cluster := s.rancherCluster()
	identity := func(t *testing.T) string {
		return cluster.kubectl(t, "get", "namespace", "kube-system", "--output", "jsonpath={.metadata.uid}")
	}
	born := identity(t)
	assertServers := func(t *testing.T, servers ...string) {
		t.Helper()
		want := map[string]string{"trio-web-1": "Ready tier=web", "trio-gpu-1": "Ready node-role.kubernetes.io/worker=true gpu=yes:NoSchedule"}
		for _, name := range servers {
			want[name] = serverState
		}
		assert.Equal(t, want, cluster.nodeStates(t))
		assert.Equal(t, servers, etcdMembers(t, servers[0]))
		assert.Equal(t, born, identity(t))
		cluster.assertRancherAnswers(t)
	}

	t.Run("the outputs alone reach every node and Rancher", func(t *testing.T) {
		assertServers(t, "trio-server-1", "trio-server-2", "trio-server-3")
		assert.Equal(t, "https://"+cluster.DNSName, cluster.URL)
		assert.NotEmpty(t, cluster.ZoneID)
		assert.Equal(t, "ok", onHost(t, "trio-web-1", "curl -kfsS -m 5 "+cluster.URL+"/healthz"), "a node reaches the public address")
	})

	t.Run("a new cluster's servers are ordered together", func(t *testing.T) {
		assertInOrder(t, creation, "rancher-trio-server-3 creating", "rancher-trio-server-1 created")
	})

	t.Run("a second up changes nothing", func(*testing.T) {
		s.mustUp("--refresh", "--expect-no-changes", "--diff")
	})

	stage(t, "a new size and version take the servers one at a time, then the agents", func(t *testing.T) {
		size = "m6i.xlarge"
		configure("count: 3", newer)
		assertInOrder(t, s.mustUp(),
			"server-1-restart updated", "server-2 updating", "server-2-restart updated", "server-3 updating", "server-3-restart updated",
			"server-1-install updating", "server-1-install updated", "server-2-install updating", "server-2-install updated",
			"server-3-install updating", "server-3-install updated", "web-1-install updating")
		versions := cluster.kubectl(t, "get", "nodes", "--output", "jsonpath={.items[*].status.nodeInfo.kubeletVersion}")
		assert.Equal(t, 5, strings.Count(versions, "v1.36.3+rke2r1"), versions)
	})

	stage(t, "the first server is rebuilt into the same cluster", func(t *testing.T) {
		ctl(t, "terminate", "trio-server-1")
		s.mustUp("--refresh")
		assertServers(t, "trio-server-1", "trio-server-2", "trio-server-3")
	})

	const (
		image = "ami-00000000000000003"
		trio  = "trio-server-1, trio-server-2, trio-server-3"
	)
	t.Run("a new image is refused at preview, with the way to move", func(t *testing.T) {
		configure("count: 3, ami: "+image, newer)
		output, err := s.pulumi("preview")
		require.Error(t, err)
		assert.Regexp(t, "trio-server-1 has ami .* the setting is now "+image+".* list it in servers.outdated", output)
	})

	t.Run("retiring every server at once is refused at preview", func(t *testing.T) {
		configure("count: 6, retired: ["+trio+"]", newer)
		s.previewFails(t, "leaves none of the servers that hold the cluster")
	})

	stage(t, "three servers become five on a new image, one member at a time and with the API up", func(t *testing.T) {
		before := rke2Starts(t, cluster.names()...)
		configure("count: 5, outdated: ["+trio+"], ami: "+image, newer)
		cluster.assertAPIAnswersDuring(t, func() {
			assertInOrder(t, s.mustUp(), "server-4-install created", "server-5-install creating")
		})
		assertServers(t, "trio-server-1", "trio-server-2", "trio-server-3", "trio-server-4", "trio-server-5")
		assert.Equal(t, before, rke2Starts(t, cluster.names()...))
	})

	stage(t, "five become three as the outdated retire, one member at a time and with the API up", func(t *testing.T) {
		configure("count: 6, retired: ["+trio+"], ami: "+image, newer)
		cluster.assertAPIAnswersDuring(t, func() {
			output := s.mustUp()
			assert.NotContains(t, output, "may still", "the balancer let go of each server, and etcd's lead moved")
			assertInOrder(t, output, "server-6-install created",
				"draining trio-server-1", "deleting the Node trio-server-1", "deleting the Node trio-server-2",
				"deleting the Node trio-server-3", "rancher-trio-server-1 deleting")
		})
		assertServers(t, "trio-server-4", "trio-server-5", "trio-server-6")
		assert.Equal(t, []any{image, image, image}, s.recorded("Instance::rancher-trio-server-", "ami"))
	})

	stage(t, "a hung first server is retired for a new one", func(t *testing.T) {
		ctl(t, "stop", "trio-server-4")
		configure("count: 7, retired: ["+trio+", trio-server-4]", newer)
		s.mustUp()
		assertServers(t, "trio-server-5", "trio-server-6", "trio-server-7")
	})

	stage(t, "three servers become one behind the same address", func(t *testing.T) {
		started := rke2Start(t, "trio-web-1")
		configure("count: 5, retired: ["+trio+", trio-server-4]", newer)
		cluster.assertAPIAnswersDuring(t, func() { s.mustUp() })
		assertServers(t, "trio-server-5")
		assert.Equal(t, started, rke2Start(t, "trio-web-1"))
	})

	stage(t, "one server becomes three under the same kubeconfig", func(t *testing.T) {
		configure("count: 7, retired: ["+trio+", trio-server-4]", newer)
		s.mustUp()
		assertServers(t, "trio-server-5", "trio-server-6", "trio-server-7")
		assert.Equal(t, cluster.Kubeconfig, s.rancherCluster().Kubeconfig)
	})

	t.Run("every host is rebooted, and up then changes nothing", func(t *testing.T) {
		s.rancherCluster().rebootAll(t)
		assertServers(t, "trio-server-5", "trio-server-6", "trio-server-7")
		s.mustUp("--refresh", "--expect-no-changes", "--diff")
	})

	t.Run("dropping a server's subnet is refused at preview", func(t *testing.T) {
		subnet := func(server string) any { return s.recorded("Instance::rancher-"+server, "subnetId")[0] }
		configure("count: 7, retired: ["+trio+", trio-server-4]", newer, fmt.Sprintf("network: {vpcId: %s, subnetIds: [%s, %s]}",
			s.recorded("Subnet::", "vpcId")[0], subnet("trio-server-6"), subnet("trio-server-7")))
		output, err := s.pulumi("preview")
		require.Error(t, err)
		// The server and the balancer both refuse, and the first to do so ends the preview.
		assert.Regexp(t, "trio-server-5 is in subnet-.* list it in servers.outdated|the load balancer would be replaced", output)
	})
}
