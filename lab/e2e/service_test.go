package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAServiceRunsTwoStacksAtOnceWithoutARace(t *testing.T) {
	t.Parallel()
	s := startService(t)
	var blue, green serviceAnswer

	// Green is cancelled while AWS is starting its server, and asked for again.
	var both sync.WaitGroup
	both.Go(func() { blue = s.call(t.Context(), "PUT", "blue", `{"agents": 0}`, nil) })
	both.Go(func() {
		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		s.call(ctx, "PUT", "green", `{"agents": 0}`, func(news serviceProgress) {
			if news == (serviceProgress{"rancher-green-server-1", "started", "create"}) {
				assert.Equal(t, http.StatusConflict, s.call(ctx, "DELETE", "green", "", nil).status)
				hangUp()
			}
		})
		assert.Error(t, ctx.Err(), "green's server was never ordered")
		for green.status = http.StatusConflict; green.status == http.StatusConflict; time.Sleep(time.Second) {
			green = s.call(t.Context(), "PUT", "green", `{"agents": 0}`, nil)
		}
	})
	both.Wait()
	require.Empty(t, blue.Error)
	require.Empty(t, green.Error)
	assert.Contains(t, s.log(), "PUT /clusters/green: context canceled")
	assert.Contains(t, green.progress, serviceProgress{"rancher-green-server-1-install", "done", "create"})
	assert.NotContains(t, fmt.Sprint(green.progress), "pending operations")
	assert.Equal(t, []string{green.Cluster.Nodes[0].ID}, machinesNamed(t, "green-"), "the cancelled order is neither lost nor repeated")
	assert.Equal(t, "[secret]", green.Cluster.Kubeconfig)
	assert.NotEqual(t, blue.Cluster.URL, green.Cluster.URL)
	assert.Equal(t, map[string]string{"green-server-1": "Ready"}, s.nodeStates(t, "green"))

	server := blue.Cluster.Nodes[0]
	both.Go(func() { blue = s.call(t.Context(), "PUT", "blue", `{"agents": 1}`, nil) })
	both.Go(func() { green = s.call(t.Context(), "DELETE", "green", "", nil) })
	both.Wait()
	require.Empty(t, blue.Error)
	require.Len(t, blue.Cluster.Nodes, 2)
	assert.Contains(t, blue.Cluster.Nodes, server)
	assert.Equal(t, map[string]string{"blue-server-1": "Ready", "blue-agent-1": "Ready"}, s.nodeStates(t, "blue"))
	assert.Equal(t, blue.Cluster, s.call(t.Context(), "GET", "blue", "", nil).Cluster)
	require.Empty(t, green.Error)
	assert.Empty(t, machinesNamed(t, "green-"))
	assert.Equal(t, http.StatusNotFound, s.call(t.Context(), "GET", "green", "", nil).status)

	refused := s.call(t.Context(), "PUT", "blue", `{"agents": -1}`, nil)
	assert.Equal(t, http.StatusBadRequest, refused.status)
	assert.Contains(t, refused.Error, "agents.agent.count")

	require.Empty(t, s.call(t.Context(), "DELETE", "blue", "", nil).Error)
	assert.Empty(t, machinesNamed(t, "blue-"))
}

// service is examples/service, built with the race detector and running in the lab.
type service struct {
	dir    string
	client *http.Client
}

// startService has the test fail if the service meets a race, or leaves anything in its working directory.
func startService(t *testing.T) service {
	t.Helper()
	s := service{dir: filepath.Join(scratch, "service")}
	binary, cwd, socket := filepath.Join(s.dir, "service"), t.TempDir(), filepath.Join(s.dir, "socket")
	// Leaving the AWS SDK unoptimised saves compile time. Leaving it uninstrumented gives false reports in reflect.
	mustOutput(t, exec.CommandContext(t.Context(), "go", "build", "-C", checkout, "-o", binary, "-race",
		"-gcflags=github.com/pulumi/pulumi-aws/...=-N -l -dwarf=false", "-gcflags="+musterModule+"/...=-N -l -dwarf=false", "./examples/service"))

	log, err := os.Create(filepath.Join(s.dir, "log"))
	require.NoError(t, err)
	cmd := labCommand("run", binary, "-dir", s.dir, "-admin-cidr", "198.51.100.7", "-rke2-mirror", "http://mirror.lab/rke2")
	cmd.Dir, cmd.Stdout, cmd.Stderr = cwd, log, log
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		defer log.Close()
		assert.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
		assert.NoError(t, cmd.Wait(), s.log()) // a race makes the status 66
		left, err := os.ReadDir(cwd)
		assert.NoError(t, err)
		assert.Empty(t, left)
	})
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Contains(t, s.log(), "listening") }, 5*time.Minute, 100*time.Millisecond)

	s.client = &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}}
	return s
}

func (s service) log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return string(text)
}

type serviceProgress struct{ Resource, Status, Text string }

// serviceAnswer gathers the lines of one answer.
type serviceAnswer struct {
	Cluster struct {
		URL, Kubeconfig string
		Nodes           []machine
	}
	Error    string
	status   int
	progress []serviceProgress
}

// call shows progress to watch, unless that is nil, as it arrives.
func (s service) call(ctx context.Context, method, name, body string, watch func(serviceProgress)) (answer serviceAnswer) {
	response, err := s.request(ctx, method, name, body)
	if err != nil {
		return serviceAnswer{Error: err.Error()}
	}
	defer response.Body.Close()
	answer.status = response.StatusCode
	for lines := json.NewDecoder(response.Body); ; {
		line := struct {
			*serviceAnswer
			Progress *serviceProgress
		}{serviceAnswer: &answer}
		if err := lines.Decode(&line); err != nil {
			answer.Error = err.Error()
		}
		if line.Progress == nil {
			return answer
		}
		if answer.progress = append(answer.progress, *line.Progress); watch != nil {
			watch(*line.Progress)
		}
	}
}

func (s service) request(ctx context.Context, method, path, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://localhost/clusters/"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	return s.client.Do(request)
}

// nodeStates asks Kubernetes, with the kubeconfig that the service hands out.
func (s service) nodeStates(t *testing.T, name string) map[string]string {
	t.Helper()
	response, err := s.request(t.Context(), "GET", name+"/kubeconfig", "")
	require.NoError(t, err)
	defer response.Body.Close()
	kubeconfig, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	cluster := rancherCluster{dir: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(cluster.dir, "kubeconfig"), kubeconfig, 0o600))
	return cluster.nodeStates(t)
}
