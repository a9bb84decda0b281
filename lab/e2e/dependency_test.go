package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

const musterModule = "github.com/muster/muster"

func TestAnotherModuleGetsMusterAndBringsItUp(t *testing.T) {
	t.Parallel()
	s := &stack{t: t, name: "dependency", dir: filepath.Join(scratch, "dependency")}
	require.NoError(t, os.CopyFS(s.dir, os.DirFS(filepath.Join(checkout, "examples/fleet"))))
	goGetMuster(t, s.dir)

	// The example's own test needs no lab.
	mustOutput(t, exec.CommandContext(t.Context(), "go", "test", "-C", s.dir, "-vet=off", "."))

	s.mustPulumi("stack", "init", s.name)
	s.setConfig(fmt.Sprintf("aws:region: us-east-1\nfleet:adminCidr: 198.51.100.7/32\nfleet:saltVersion: %q\nfleet:%s",
		saltVersion, strings.Replace(saltMirror("http"), "repository", "saltRepository", 1)))
	// With a preview, in which the VPC and the password are unknown.
	output := s.mustPulumi("up", "--yes", "--parallel", "64")
	var outputs struct {
		Salt             saltFleet
		DatabasePassword string
	}
	s.outputs(&outputs)

	fleet := outputs.Salt
	assert.Equal(t, []string{"minion00"}, answering(t, fleet.id("saltmaster")))
	for _, node := range fleet.Nodes {
		assert.True(t, strings.HasPrefix(node.PrivateIP, "10.20.0."), "%s is at %s", node.Name, node.PrivateIP)
	}
	assertNoSecrets(t, []string{outputs.DatabasePassword}, map[string]string{"the display": output, "the state": s.mustPulumi("stack", "export")})
	assert.Equal(t, outputs.DatabasePassword, minionSetting(t, fleet.id("minion00"), "postgres.pass"))
	assert.Equal(t, fleet.SecurityGroupID, s.resourceOutput(t, "database-clients", "referencedSecurityGroupId"))

	s.mustPulumi("destroy", "--yes", "--skip-preview", "--parallel", "64")
	assert.NotContains(t, machinesNamed(t, ""), fleet.id("minion00"))
}

// goGetMuster makes the folder a module that requires the working tree, uncommitted
// work included, which Go fetches from a git repository on this machine.
func goGetMuster(t *testing.T, dir string) {
	t.Helper()
	origin := t.TempDir()
	run := func(command ...string) string {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "GOPRIVATE="+musterModule, "GONOPROXY="+musterModule, "GONOSUMDB="+musterModule, "GIT_ALLOW_PROTOCOL=file",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+origin+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+musterModule)
		return mustOutput(t, cmd)
	}
	copyCheckout(t, origin)
	// The message makes the commit, and so the version, this run's alone.
	run("git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false", "commit", "-q", "-m", origin)
	commit := run("git", "-C", origin, "rev-parse", "HEAD")

	run("go", "mod", "init", "example.com/fleet")
	run("go", "get", musterModule+"@"+commit)
	var got struct {
		Version, Dir, GoMod string
		Replace             any
	}
	require.NoError(t, json.Unmarshal([]byte(run("go", "list", "-m", "-json", musterModule)), &got))
	require.Contains(t, got.Version, commit[:12])
	require.Nil(t, got.Replace)
	// The test shares the module cache, because with its own it would compile the AWS SDK again.
	t.Cleanup(func() {
		mustOutput(t, exec.Command("bash", "-euc", `chmod -R u+w "$0" && rm -r "$0" "${1%.mod}".*`, got.Dir, got.GoMod))
	})
	run("go", "get", "-t", ".")
}

// minionSetting reads a top-level key from a minion's configuration files.
func minionSetting(t *testing.T, id, key string) string {
	t.Helper()
	var settings map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(onHost(t, id, "grep -hF "+key+" /etc/salt/minion.d/*.conf")), &settings))
	return fmt.Sprint(settings[key])
}

// resourceOutput reads one output of the resource with that name from the state.
func (s *stack) resourceOutput(t *testing.T, name, output string) any {
	t.Helper()
	var state struct {
		Deployment struct {
			Resources []struct {
				URN     string
				Outputs map[string]any
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(mustOutput(t, s.command("stack", "export"))), &state))
	for _, resource := range state.Deployment.Resources {
		if strings.HasSuffix(resource.URN, "::"+name) {
			return resource.Outputs[output]
		}
	}
	return nil
}
