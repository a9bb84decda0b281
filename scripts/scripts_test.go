package scripts_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/scripts"
)

// shell runs a program that may call the named function as a step would, and
// returns all that it printed. The program may define its own helpers on top.
func shell(t *testing.T, system, function, program string) (string, error) {
	t.Helper()
	if exec.Command("bash", "-c", "shopt -s inherit_errexit && sort -V </dev/null && sha256sum </dev/null").Run() != nil {
		t.Skip("hosts run bash 4.4 or later with GNU's tools, and this machine does not")
	}
	bundle, err := scripts.Pack(system, function).Text()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), "bash", "-c", "set -euo pipefail; shopt -s extglob inherit_errexit; exec 8>/dev/null\n"+bundle+"\n"+program)
	cmd.Dir = t.TempDir()
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func mustShell(t *testing.T, system, function, program string) string {
	t.Helper()
	output, err := shell(t, system, function, program)
	require.NoError(t, err, output)
	return output
}

func TestAStepGetsOnlyTheFunctionsThatItCalls(t *testing.T) {
	source, err := scripts.Source("salt", "install_minion")
	require.NoError(t, err)
	assert.Contains(t, source, "apt_get(){", "called through others")
	assert.Contains(t, source, "listens(){", "passed as an argument")
	assert.NotContains(t, source, "install_master")
	assert.NotContains(t, source, "reconcile_roster")
	assert.NotContains(t, source, "# ", "editing a comment must not run a step again")
}

func TestALibraryAndWhatIsBeyondItDefineTheWholeBundle(t *testing.T) {
	for system, entry := range map[string][2]string{
		"salt": {"prefetch_salt", "install_minion"}, "rancher": {"prefetch_rke2", "install_agent"}, "icp": {"prefetch_packages", "prepare_node"},
	} {
		bundle := scripts.Pack(system, entry[1])
		whole, err := bundle.Text()
		require.NoError(t, err)
		rest, err := bundle.Beyond(scripts.Pack(system, entry[0]))
		require.NoError(t, err)
		assert.Less(t, len(rest), len(whole), system)

		// As the boot step saves them, and a later one reads them.
		restored := `library=$(declare -f); unset -f $(compgen -A function); eval "$library"` + "\n"
		assert.Equal(t, mustShell(t, system, entry[0], whole+"\ndeclare -f"), mustShell(t, system, entry[0], restored+rest+"\ndeclare -f"))
	}
}

func TestAnUnknownFunctionIsAnError(t *testing.T) {
	_, err := scripts.Pack("salt", "install_nothing").Text()
	assert.ErrorContains(t, err, "salt defines no function install_nothing")
}
