package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/lab/internal/ibm"
)

// icpConfig returns a stack's config, which names no AWS region, with these lines under muster:icp.
func icpConfig(lines ...string) string {
	return "muster:icp:\n  datacenter: dal10\n  " + strings.Join(lines, "\n  ")
}

type icpCluster struct {
	Nodes                                                                    []struct{ Name, Role, ID, PrivateIP, PublicIP string }
	SSHConfig, KnownHosts, SSHPrivateKey                                     string
	ClusterID, Bastion                                                       string
	RegistryAddress, RegistryCertificate, RegistryUsername, RegistryPassword string
	MasterBalancer, ProxyBalancer                                            string
	ConsoleURL, AdminPassword                                                string
}

func (s *stack) icpCluster() icpCluster {
	s.t.Helper()
	var outputs struct{ ICP icpCluster }
	s.outputs(&outputs)
	return outputs.ICP
}

// node returns the one that is known as boot, master01 and so on.
func (c icpCluster) node(name string) machine {
	for _, node := range c.Nodes {
		if strings.HasSuffix(node.Name, "-"+name+"-"+c.ClusterID) {
			return machine{Name: node.Name, ID: node.ID, PrivateIP: node.PrivateIP, PublicIP: node.PublicIP}
		}
	}
	return machine{ID: "no-" + name}
}

func (c icpCluster) machineIDs() []string {
	var ids []string
	for _, node := range c.Nodes {
		ids = append(ids, node.ID)
	}
	return ids
}

// icpMachineURN returns the URN of one of the cluster's machines.
func (s *stack) icpMachineURN(name string) string {
	return "urn:pulumi:" + s.name + "::muster::muster:index:ICPCluster$ibm:index/computeVmInstance:ComputeVmInstance::icp-" + name
}

func (c icpCluster) assertPrepared(t *testing.T) {
	t.Helper()
	for _, node := range c.Nodes {
		assert.Equal(t, []string{node.Name, "/var/lib/docker", "overlay2", "muster-docker", c.node("boot").PrivateIP},
			strings.Fields(onHost(t, node.ID, `
				hostname
				runuser -u icpdeploy -- docker info --format '{{.DockerRootDir}} {{.Driver}}'
				[ "$(stat -c %d /var/lib/docker)" = "$((0x$(stat -Lc '%t * 256 + 0x%T' /dev/xvdc)))" ] && blkid -p -o value -s LABEL /dev/xvdc
				getent hosts `+c.RegistryAddress+` | cut -d ' ' -f 1`)))
	}
}

// assertRegistryServes pushes an image from boot and pulls it on a worker.
func (c icpCluster) assertRegistryServes(t *testing.T) {
	t.Helper()
	image, worker := c.RegistryAddress+"/test/greeting:1", c.node("worker01").ID
	login := fmt.Sprintf("export DOCKER_CONFIG=$(mktemp -d); docker login -u %s --password-stdin %s <<<%s >/dev/null\n",
		c.RegistryUsername, c.RegistryAddress, c.RegistryPassword)
	pushed := onHost(t, c.node("boot").ID, login+fmt.Sprintf(
		"tar -cC /etc hostname | docker import - %[1]s && docker push %[1]s >/dev/null", image))

	output, err := tryOnHost(worker, "DOCKER_CONFIG=$(mktemp -d) docker pull "+image)
	require.Error(t, err)
	assert.Contains(t, output, "no basic auth credentials")
	assert.Equal(t, pushed, onHost(t, worker, login+fmt.Sprintf("docker pull %[1]s >/dev/null && docker inspect --format '{{.Id}}' %[1]s", image)))
	output, err = tryOnHost(worker, "mv /etc/docker/certs.d{,.away}; trap 'mv /etc/docker/certs.d{.away,}' EXIT; "+login)
	require.Error(t, err)
	assert.Contains(t, output, "certificate signed by unknown authority", "it is the certificate that Docker checks")
}

func (c icpCluster) assertKeepsSecrets(t *testing.T, s *stack, upOutput string, secrets ...string) {
	t.Helper()
	boot := c.node("boot").ID
	secrets = append(secrets, c.RegistryPassword, keyLine(c.SSHPrivateKey), keyLine(onHost(t, boot, "cat /etc/docker/registry/tls.key")))
	assertNoSecrets(t, secrets, map[string]string{
		"the output":    upOutput,
		"the state":     s.mustPulumi("stack", "export"),
		"user metadata": regexp.MustCompile(`"ecdsa_private": .*`).ReplaceAllString(onHost(t, boot, "cat /var/lib/cloud/instance/user-data.txt"), ""),
		"the logs":      onHost(t, boot, "cat /var/log/muster/*; journalctl --no-pager"),
	})
}

// previewFails requires a preview to fail, and to say the cause.
func (s *stack) previewFails(t *testing.T, cause string) string {
	t.Helper()
	output, err := s.pulumi("preview")
	require.Error(t, err, output)
	assert.Contains(t, diagnostics(output), cause)
	return output
}

// ibmAccount is the lab's, as IBM's console would reach it.
func ibmAccount(t *testing.T) ibm.Store {
	t.Helper()
	return ibm.Store(mustOutput(t, labCommand("run", "printenv", "LAB_IBM")))
}

// upChangesNothing requires an up without a preview to fail before it has touched any resource.
func (s *stack) upChangesNothing(t *testing.T, cause string, flags ...string) {
	t.Helper()
	output, err := s.pulumi(append([]string{"up", "--yes", "--skip-preview", "--parallel", "64"}, flags...)...)
	require.Error(t, err, output)
	assert.Contains(t, diagnostics(output), cause)
	assert.NotRegexp(t, `(?m)ibm:\S+ \S+ (created|updated|deleted)`, output)
}
