package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// One stack lives through these in order.
func TestICPInstalledOnOneMaster(t *testing.T) {
	t.Parallel()
	const archive = "icp/ibm-cloud-private-x86_64-3.1.2.tar.gz"
	const signature = "presigned0123456789"
	content, err := os.ReadFile(filepath.Join(filepath.Dir(labWWW), archive))
	require.NoError(t, err)
	ca, err := os.ReadFile(labCA)
	require.NoError(t, err)
	installer := fmt.Sprintf(`installer: {acceptLicense: true, image: "ibmcom/icp-inception-amd64:3.1.2-ee", `+
		`archive: {url: "https://mirror.lab/%s?X-Amz-Signature=%s", sha256: "%x"}, config: {network_cidr: 172.30.0.0/16, motto: "no"}}`, archive, signature, sha256.Sum256(content))
	config := func(more ...string) string {
		return icpConfig(append(more, "adminCidrs: [198.51.100.7]", "imageId: 1804", "master: {count: 1}", "mgmt: {count: 0}",
			`hosts: {proxy: {url: "http://192.168.255.8:3128"}, trustedCas: [`+quoted(string(ca))+`]}`)...)
	}
	const oneProxy, oneWorker = "proxy: {count: 1}", "worker: {count: 1}"
	s := newStack(t, config(oneProxy, oneWorker))
	s.mustUp()
	cluster := s.icpCluster()
	calls := func(t *testing.T) []string {
		return strings.Split(onHost(t, cluster.node("boot").ID, "cat /opt/ibm/cluster/logs/calls"), "\n")
	}
	deletions := func(t *testing.T) string {
		return onHost(t, cluster.node("master01").ID, "docker logs icp-8001 2>/dev/null")
	}

	t.Run("without an installer every node is prepared, and one master has no shares", func(t *testing.T) {
		require.Len(t, cluster.Nodes, 4)
		cluster.assertPrepared(t)
		assert.Empty(t, cluster.ConsoleURL)
		assert.Equal(t, cluster.node("boot").PublicIP, cluster.Bastion)
		assert.NotContains(t, onHost(t, cluster.node("master01").ID, "cat /etc/fstab"), "nfs")
	})

	t.Run("a worker pulls what boot pushed, with the domain left empty", func(t *testing.T) {
		assert.Equal(t, "icp-boot-"+cluster.ClusterID+".icp.icp", cluster.RegistryAddress)
		cluster.assertRegistryServes(t)
	})

	t.Run("Docker goes through the proxy, and trusts the user's CA", func(t *testing.T) {
		worker := cluster.node("worker01").ID
		assert.Equal(t, "http://192.168.255.8:3128", onHost(t, worker, "docker info --format '{{.HTTPSProxy}}'"))
		// The mirror is no registry, but only a client that trusts it finds that out.
		_, err := tryOnHost(worker, "docker pull mirror.lab/none:1")
		assert.ErrorContains(t, err, "404")
	})

	t.Run("taking imageId away is refused at preview", func(t *testing.T) {
		s.setConfig(strings.Replace(config(oneProxy, oneWorker), "imageId: 1804", "", 1))
		s.previewFails(t, `imageId: was "set" and is now "unset"`)
	})

	prepared := cluster.machineIDs()
	// An install that failed fixes no setting, so the next one may name another image.
	s.setConfig(config(oneProxy, oneWorker, strings.Replace(installer, "3.1.2-ee", "9.9.9-ee", 1)))
	output := s.upFails(t, "is not in the archive")
	s.setConfig(config(oneProxy, oneWorker, installer))
	output += s.mustPulumi("up", "--yes")
	cluster = s.icpCluster()

	t.Run("the installer runs once, on the same machines, and both balancers answer", func(t *testing.T) {
		assert.Equal(t, prepared, cluster.machineIDs())
		assert.Equal(t, []string{"install"}, calls(t))
		boot := cluster.node("boot").ID
		assert.Contains(t, onHost(t, boot, "curl -sSk "+cluster.ConsoleURL), cluster.node("master01").Name)
		assert.Contains(t, onHost(t, boot, "curl -sSk https://"+cluster.ProxyBalancer), cluster.node("proxy01").Name)
		written := onHost(t, boot, "cat /opt/ibm/cluster/config.yaml")
		for _, line := range []string{"network_cidr: 172.30.0.0/16", "motto: 'no'", "default_admin_password: " + cluster.AdminPassword} {
			assert.Contains(t, written, line)
		}
		cluster.assertKeepsSecrets(t, s, output, cluster.AdminPassword, signature)
		s.mustPulumi("up", "--yes", "--expect-no-changes")
	})

	t.Run("a change of the proxies' count is refused at preview", func(t *testing.T) {
		s.setConfig(config("proxy: {count: 2}", oneWorker, installer))
		s.previewFails(t, "ICP was installed with proxy.count=1, which cannot change afterwards")
	})

	t.Run("so is taking the installer away", func(t *testing.T) {
		s.setConfig(config(oneProxy, oneWorker))
		s.previewFails(t, "ICP was installed with installer.image=ibmcom/icp-inception-amd64:3.1.2-ee")
	})

	t.Run("without a preview, a refused change orders and edits nothing", func(t *testing.T) {
		s.setConfig(config("proxy: {count: 2}", "worker: {count: 2}", installer, "domain: example.com", "balancers: {publicMaster: true}"))
		s.upChangesNothing(t, "ICP was installed with proxy.count=1 and balancers.publicMaster=false and domain=icp.icp")
	})

	t.Run("the master, which could not rejoin, is not replaced, and nothing advises it", func(t *testing.T) {
		s.setConfig(strings.Replace(config(oneProxy, oneWorker, installer), "master: {count: 1}", "master: {count: 1, hourlyBilling: false}", 1))
		assert.NotContains(t, s.previewFails(t, "master01 has hourlyBilling true"), "--replace")
		s.setConfig(config(oneProxy, oneWorker, installer))
		s.upChangesNothing(t, "its only master cannot be replaced", "--replace", s.icpMachineURN("master01"))
	})

	t.Run("after every host has rebooted the console is back, and a node's name is still its private address", func(t *testing.T) {
		for _, node := range cluster.Nodes {
			ctl(t, "reboot", node.ID)
		}
		worker := cluster.node("worker01")
		assert.Equal(t, worker.PrivateIP, onHost(t, worker.ID, `cloud-init status --wait >/dev/null || true
			getent ahostsv4 "$(hostname)" | cut -d ' ' -f 1 | sort -u`))
		onHost(t, worker.ID, "curl -sSk --retry 60 --retry-delay 1 --retry-all-errors "+cluster.ConsoleURL)
		s.mustPulumi("preview", "--refresh", "--expect-no-changes")
	})

	t.Run("a resized master has to bring its API back", func(t *testing.T) {
		master := cluster.node("master01").ID
		onHost(t, master, "docker update --restart no icp-8001")
		s.setConfig(strings.NewReplacer("master: {count: 1}", "master: {count: 1, cores: 16}", "hosts: {", "hosts: {timeouts: {ready: 20s}, ").
			Replace(config(oneProxy, oneWorker, installer)))
		s.upFails(t, "the Kubernetes API is not back on port 8001")
		onHost(t, master, "docker update --restart always icp-8001 && docker start icp-8001")
		s.setConfig(config(oneProxy, oneWorker, installer))
		s.mustUp()
	})

	t.Run("boot, a proxy and a worker that were deleted by hand are rebuilt and rejoin, and their old Nodes go", func(t *testing.T) {
		old := cluster
		for _, name := range []string{"boot", "proxy01", "worker01"} {
			ctl(t, "terminate", old.node(name).ID)
		}
		s.mustUp("--refresh")
		cluster = s.icpCluster()
		prepared = cluster.machineIDs()
		assert.Equal(t, []string{"proxy -l " + cluster.node("proxy01").PrivateIP, "worker -l " + cluster.node("worker01").PrivateIP}, calls(t))
		assert.Equal(t, "deleted "+old.node("proxy01").PrivateIP+"\ndeleted "+old.node("worker01").PrivateIP, deletions(t))
		assert.Contains(t, onHost(t, cluster.node("boot").ID, "curl -sSk https://"+cluster.ProxyBalancer), cluster.node("proxy01").Name)
	})

	t.Run("a new boot node replaces no other, and adds workers to the same cluster", func(t *testing.T) {
		s.setConfig(config(oneProxy, "worker: {count: 3}", installer))
		s.mustUp("--replace", s.icpMachineURN("boot"))
		cluster = s.icpCluster()
		assert.NotEqual(t, prepared[0], cluster.node("boot").ID)
		assert.Equal(t, prepared[1:], cluster.machineIDs()[1:4])
		assert.Equal(t, []string{"worker -l " + cluster.node("worker02").PrivateIP + "," + cluster.node("worker03").PrivateIP}, calls(t))
		cluster.assertRegistryServes(t)
	})

	t.Run("a leaving worker is uninstalled, and a hung one does not hold that up", func(t *testing.T) {
		ctl(t, "stop", cluster.node("worker03").ID)
		s.setConfig(config(oneProxy, "worker: {count: 2}", "retired: [worker01]", installer))
		s.mustUp()
		assert.Regexp(t, "deleted "+cluster.node("worker03").PrivateIP+"$", deletions(t))
		assert.Equal(t, []string{"uninstall -l " + cluster.node("worker01").PrivateIP}, calls(t)[1:])
		assert.Contains(t, onHost(t, cluster.node("boot").ID, "cat /opt/ibm/cluster/hosts"), "[worker]\n"+cluster.node("worker02").PrivateIP+"\n\n")
		assert.Len(t, s.icpCluster().Nodes, 4)
	})

	t.Run("when neither boot nor a master has the record, ICP is not installed over the old nodes", func(t *testing.T) {
		onHost(t, cluster.node("master01").ID, "rm /var/lib/muster/icp-cluster.tgz")
		onHost(t, cluster.node("boot").ID, "rm -r /opt/ibm/cluster/muster")
		s.setConfig(config(oneProxy, "worker: {count: 2}", "retired: [worker01]", strings.Replace(installer, `"no"`, "other", 1)))
		s.upFails(t, "ICP was installed on ", cluster.node("worker02").PrivateIP)
		assert.Len(t, calls(t), 2)
	})
}
