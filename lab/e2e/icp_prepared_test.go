package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/lab/internal/ibm"
)

// dockerPackage behaves as IBM's does: it installs Docker when it is run with --install.
// The first time, it fails as that does when another job holds apt's lock.
const dockerPackage = `#!/bin/sh -e
[ "$*" = --install ]
if mkdir /var/tmp/tried; then exit 100; fi
DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends docker.io docker-cli
echo installed >>/var/log/docker-package
`

// One stack lives through these in order.
func TestICPWithThreeMastersOnThePrivateNetwork(t *testing.T) {
	t.Parallel()
	config := func(more ...string) string {
		return icpConfig(append(more,
			"deployment: shop", "domain: icp.example.com", "privateNetworkOnly: true",
			"privateVlan: {router: bcr01a, number: 1201}", "sshKeyLabels: [alice]", "docker: {package: {path: docker.bin}}",
			"mgmt: {count: 0}", "proxy: {count: 1}")...)
	}
	const admins, workers = "adminCidrs: [192.168.255.7]", "worker: {count: 1}"
	s := newStack(t, config(admins, workers))
	s.writeFile("docker.bin", dockerPackage)
	output := s.mustPulumi("up", "--yes", "--parallel", "64")
	cluster := s.icpCluster()
	master := cluster.node("master01").ID

	t.Run("every node is prepared, on the VLAN, with the user's Docker and key", func(t *testing.T) {
		require.Len(t, cluster.Nodes, 6)
		cluster.assertPrepared(t)
		for _, node := range cluster.Nodes {
			assert.Empty(t, node.PublicIP)
			assert.True(t, strings.HasPrefix(node.PrivateIP, "10.177."), node.PrivateIP)
			assert.Equal(t, "installed", onHost(t, node.ID, "grep -q alice /root/.ssh/authorized_keys && cat /var/log/docker-package"))
		}
		assert.Equal(t, cluster.node("boot").PrivateIP, cluster.Bastion)
	})

	t.Run("a worker pulls what boot pushed, under the domain that was set", func(t *testing.T) {
		assert.Equal(t, "shop-boot-"+cluster.ClusterID+".icp.example.com", cluster.RegistryAddress)
		cluster.assertRegistryServes(t)
	})

	t.Run("a second up changes nothing, with a refresh or without", func(*testing.T) {
		s.mustPulumi("up", "--yes", "--expect-no-changes")
		s.mustUp("--refresh", "--expect-no-changes", "--diff")
	})

	t.Run("snapshot space from IBM's console costs no share its data", func(t *testing.T) {
		require.NoError(t, ibmAccount(t).Change(func(account *ibm.Account) error {
			for _, share := range account.Shares {
				share.Snapshots = 20
			}
			return nil
		}))
		assert.NotContains(t, s.mustUp("--refresh"), "replace")
		assert.Regexp(t, `"snapshotCapacity": 20`, s.mustPulumi("stack", "export"))
	})

	t.Run("no secret is in the output, the state, user metadata or a log", func(t *testing.T) {
		cluster.assertKeepsSecrets(t, s, output)
	})

	t.Run("SSH reaches a node through boot, and not directly", func(t *testing.T) {
		ssh := func(options string) (string, error) {
			return combinedOutput(s.login(cluster.node("worker01").Name, options+" whoami"))
		}
		user, err := ssh("")
		require.NoError(t, err)
		assert.Equal(t, "icpdeploy\n", user)
		_, err = ssh("-o ProxyJump=none -o ConnectTimeout=2")
		assert.ErrorContains(t, err, "timed out")
	})

	onAll := func(t *testing.T, script string) (answers []string) {
		for _, node := range cluster.Nodes {
			answers = append(answers, onHost(t, node.ID, script))
		}
		return answers
	}

	t.Run("a new release and an operator's key restart nothing, and a new CA one master at a time", func(t *testing.T) {
		const starts = "systemctl show --value -p InvocationID docker"
		before := onAll(t, starts)
		s.useNextRelease()
		s.setConfig(config(admins, workers, "hosts: {sshPublicKeys: ["+quoted(operatorKey)+"]}"))
		assert.NotContains(t, s.mustUp(), "ComputeVmInstance")
		onAll(t, "test -e /run/next-release && grep -q laptop ~icpdeploy/.ssh/authorized_keys")
		assert.Equal(t, before, onAll(t, starts))

		ca, err := os.ReadFile(labCA)
		require.NoError(t, err)
		s.setConfig(config(admins, workers, "hosts: {trustedCas: ["+quoted(string(ca))+"]}"))
		s.mustUp()
		onAll(t, "! grep -q laptop ~icpdeploy/.ssh/authorized_keys")
		assertOneAtATime(t, "docker", cluster.node("master01").ID, cluster.node("master02").ID, cluster.node("master03").ID)
	})

	t.Run("a certificate near expiry is renewed, and masters are resized one at a time", func(t *testing.T) {
		served := "openssl s_client -connect " + cluster.RegistryAddress + ":443 </dev/null 2>/dev/null | openssl x509 -noout -serial"
		before := onHost(t, master, served)
		require.Equal(t, 1, s.ageCertificates(t))
		s.setConfig(config(admins, workers, "master: {cores: 16}"))
		assert.Equal(t, 1, mostStoppedDuring(t, cluster.machineIDs(), func() {
			assertInOrder(t, s.mustUp(), "master01-prepare updated", "master02 updating", "master02-prepare updated", "master03 updating")
		}))
		assert.NotEqual(t, before, onHost(t, master, served))
		assert.Equal(t, cluster.RegistryCertificate, s.icpCluster().RegistryCertificate)
	})

	t.Run("after every host has rebooted all comes back, and up changes nothing", func(t *testing.T) {
		for _, node := range cluster.Nodes {
			ctl(t, "reboot", node.ID)
		}
		onAll(t, "timeout 90 bash -c 'until systemctl is-active -q docker; do sleep 0.5; done'")
		cluster.assertRegistryServes(t)
		s.mustUp("--refresh", "--expect-no-changes")
	})

	t.Run("a master has its shares and Docker's data after a reboot", func(t *testing.T) {
		onHost(t, cluster.node("master02").ID, "echo layer >/var/lib/registry/file; echo entry >/var/lib/icp/audit/file")
		onHost(t, master, "docker volume create kept")
		ctl(t, "reboot", master)
		assert.Equal(t, "kept\nlayer\nentry\n2\n2", onHost(t, master, `
			timeout 120 bash -c 'until systemctl is-active --quiet docker; do sleep 0.2; done' 2>/dev/null
			docker volume ls --quiet
			cat /var/lib/registry/file /var/lib/icp/audit/file
			grep -c -e ' /var/lib/registry ' -e ' /var/lib/icp/audit ' -h /etc/fstab /proc/mounts`))
	})

	t.Run("when a share cannot be mounted, nothing writes in its place, and Docker starts once it can", func(t *testing.T) {
		onHost(t, master, `sed -i '/ \/var\/lib\/registry /s/data01/gone/' /etc/fstab`)
		ctl(t, "reboot", master)
		onHost(t, master, "timeout 120 bash -c 'until systemctl is-failed --quiet var-lib-registry.mount; do sleep 0.2; done' 2>/dev/null")
		_, err := tryOnHost(master, "systemctl start docker")
		assert.ErrorContains(t, err, "A dependency job for docker.service failed")
		_, err = tryOnHost(master, "touch /var/lib/registry/file")
		assert.ErrorContains(t, err, "Operation not permitted")
		onHost(t, master, `
			sed -i s/gone/data01/ /etc/fstab && systemctl daemon-reload
			timeout 120 bash -c 'until systemctl is-active --quiet docker; do sleep 0.2; done'`)
	})

	t.Run("a change that would replace a machine is refused at preview", func(t *testing.T) {
		s.setConfig(config(admins, "worker: {count: 1, localDisk: true}"))
		s.previewFails(t, "worker01 has localDisk false, and the settings now ask for true")
	})

	t.Run("so is one that IBM cannot make, or that would leave shares or balancers behind", func(t *testing.T) {
		for cause, settings := range map[string]string{
			"worker01 has dockerDiskSize 100, which cannot shrink to 50":   config(admins, "worker: {count: 1, dockerDiskSize: 50}"),
			"registry-share has size 50, which cannot shrink to 40":        config(admins, workers, "registryShare: {size: 40}"),
			"audit-share has iops 0.25, and IBM cannot change that to 2":   config(admins, workers, "auditShare: {iops: 2}"),
			"the balancers are on the VLAN with ID 2001":                   strings.Replace(config(admins, workers), "bcr01a, number: 1201", "bcr02a, number: 1200", 1),
			"the cluster is in datacenter dal10, and cannot move to dal12": strings.NewReplacer("dal10", "dal12", "privateVlan:", "# ").Replace(config(admins, workers)),
		} {
			s.setConfig(settings)
			s.previewFails(t, cause)
		}
	})

	const oneMaster = "master: {count: 1}"
	t.Run("a master that is left alone gives up the shares", func(t *testing.T) {
		// For the next test, which reads this run's output.
		onHost(t, cluster.node("proxy01").ID, `cd /etc/ssh && rm ssh_host_ed25519_key* && ssh-keygen -qt ed25519 -N '' -f ssh_host_ed25519_key && systemctl reload ssh`)
		s.setConfig(config(admins, workers, oneMaster))
		output = s.mustUp()
		assert.Empty(t, onHost(t, master, "grep -e /var/lib/registry -e /var/lib/icp/audit /etc/fstab /proc/mounts || true"))
	})

	t.Run("boot does not log in to a node whose host key has changed", func(t *testing.T) {
		assert.Contains(t, diagnostics(output), "proxy01 does not answer")
		assert.Contains(t, onHost(t, cluster.node("boot").ID, "cat /var/log/muster/roster.log"), "Host key verification failed")
	})

	t.Run("new adminCidrs and cloud-config replace no machine, and a disk with data is not formatted", func(t *testing.T) {
		before := s.icpCluster().machineIDs()
		s.setConfig(config("adminCidrs: [192.168.255.0/29]", oneMaster, fmt.Sprintf("worker: {count: 2, cloudConfig: %s}",
			quoted(`runcmd: ["mkfs.ext4 -q -L precious /dev/xvdc"]`))))
		s.upFails(t, "worker02: step prepare failed", "/dev/xvdc holds data")
		assert.Equal(t, "precious", onHost(t, "shop-worker02-"+cluster.ClusterID, "blkid -p -o value -s LABEL /dev/xvdc"))
		for _, id := range before {
			assert.Contains(t, ctl(t, "hosts"), id)
		}
	})

	t.Run("destroy does not wait for a hung boot node", func(t *testing.T) {
		ctl(t, "stop", cluster.node("boot").ID)
		s.mustPulumi("destroy", "--yes", "--skip-preview", "--parallel", "64")
		assert.NotContains(t, ctl(t, "hosts"), cluster.ClusterID)
	})
}
