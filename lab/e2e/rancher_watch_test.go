package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (c rancherCluster) names() []string {
	var names []string
	for _, node := range c.Nodes {
		names = append(names, node.Name)
	}
	return names
}

func rke2Starts(t *testing.T, hosts ...string) map[string]string {
	t.Helper()
	starts := map[string]string{}
	for _, host := range hosts {
		starts[host] = rke2Start(t, host)
	}
	return starts
}

// versions counts the Nodes at each version.
func (c rancherCluster) versions(t *testing.T) map[string]int {
	t.Helper()
	counts := map[string]int{}
	for version := range strings.FieldsSeq(c.kubectl(t, "get", "nodes", "--output", "jsonpath={.items[*].status.nodeInfo.kubeletVersion}")) {
		counts[version]++
	}
	return counts
}

// recorded returns one output of each resource whose URN has that text in it.
func (s *stack) recorded(part, output string) []any {
	s.t.Helper()
	var state struct {
		Deployment struct {
			Resources []struct {
				URN     string
				Outputs map[string]any
			}
		}
	}
	require.NoError(s.t, json.Unmarshal([]byte(mustOutput(s.t, s.command("stack", "export"))), &state))
	var values []any
	for _, resource := range state.Deployment.Resources {
		if strings.Contains(resource.URN, part) {
			values = append(values, resource.Outputs[output])
		}
	}
	return values
}

// tryKubectl is kubectl for a cluster that may not answer.
func (c rancherCluster) tryKubectl(args ...string) (string, error) {
	return combinedOutput(labCommand("run", append([]string{
		"kubectl", "--kubeconfig", filepath.Join(c.dir, "kubeconfig"), "--cache-dir", filepath.Join(c.dir, "cache"), "--request-timeout", "5s",
	}, args...)...))
}

// assertAPIAnswersDuring reads from etcd through the kubeconfig's address, once a second.
func (c rancherCluster) assertAPIAnswersDuring(t *testing.T, change func()) {
	t.Helper()
	var failures []string
	during(t, change, func() {
		if output, err := c.tryKubectl("get", "--raw", "/api/v1/namespaces/default"); err != nil {
			failures = append(failures, time.Now().Format(time.TimeOnly)+" "+output)
		}
	})
	assert.Empty(t, failures)
}

// rebootAll takes all hosts down together, and returns once each Node has said again that it is Ready.
func (c rancherCluster) rebootAll(t *testing.T) {
	t.Helper()
	var reboots sync.WaitGroup
	for _, name := range c.names() {
		ctl(t, "stop", name)
	}
	for _, name := range c.names() {
		reboots.Go(func() {
			_, err := combinedOutput(labCommand("ctl", "reboot", name))
			assert.NoError(t, err)
		})
	}
	reboots.Wait()
	rebooted := time.Now()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		reports, err := c.tryKubectl("get", "nodes", "--output", `jsonpath={.items[*].status.conditions[?(@.status=="True")].lastHeartbeatTime}`)
		require.NoError(t, err)
		require.Len(t, strings.Fields(reports), len(c.Nodes))
		for report := range strings.FieldsSeq(reports) {
			heard, err := time.Parse(time.RFC3339, report)
			require.NoError(t, err)
			assert.True(t, heard.After(rebooted))
		}
	}, 3*time.Minute, time.Second)
}
