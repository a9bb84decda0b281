package e2e

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheREADMEsFirstCommandWorksInAFreshClone(t *testing.T) {
	t.Parallel()
	clone := filepath.Join(scratch, "clone")
	run := func(command ...string) string {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = clone
		return mustOutput(t, cmd)
	}
	copyCheckout(t, clone)
	tracked := run("git", "status", "--porcelain")

	run("lab/run", "pulumi", "up", "--yes")

	var outputs struct {
		Salt         saltFleet
		Rancher, ICP struct{ Nodes []machine }
	}
	require.NoError(t, json.Unmarshal([]byte(run("lab/run", "pulumi", "stack", "output", "--json")), &outputs))
	assert.Equal(t, []string{"minion00", "minion01"}, answering(t, outputs.Salt.id("saltmaster")))
	onHost(t, outputs.Rancher.Nodes[0].ID, "systemctl is-active rke2-server")
	onHost(t, outputs.ICP.Nodes[0].ID, "systemctl is-active docker-registry")
	run("lab/run", "pulumi", "up", "--yes", "--expect-no-changes")
	run("lab/run", "pulumi", "destroy", "--yes")
	for _, node := range outputs.Salt.Nodes {
		assert.NotContains(t, run("lab/ctl", "hosts"), node.ID)
	}
	for _, node := range append(outputs.Rancher.Nodes, outputs.ICP.Nodes...) {
		assert.NotContains(t, run("lab/ctl", "hosts"), node.ID)
	}
	assert.Equal(t, tracked, run("git", "status", "--porcelain"))
}

// copyCheckout makes a git repository with the working tree's files staged. Unlike
// `git clone`, it takes uncommitted work too.
func copyCheckout(t *testing.T, dir string) {
	t.Helper()
	mustOutput(t, exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", `
		mkdir -p "$1"
		git -C "$0" ls-files -z --cached --others --exclude-standard | tar -c -C "$0" --null --ignore-failed-read -T - | tar -x -C "$1"
		git -C "$1" init -q && git -C "$1" add -A`, checkout, dir))
}
