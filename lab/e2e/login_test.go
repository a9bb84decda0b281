package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// documentedLogin returns the command that docs/hosts.md gives, without its node.
func (s *stack) documentedLogin() string {
	s.t.Helper()
	docs, err := os.ReadFile(filepath.Join(checkout, "docs/hosts.md"))
	require.NoError(s.t, err)
	command := regexp.MustCompile("(?s)## Logging in.*?```sh\n([^\n]+) minion00\n```").FindSubmatch(docs)
	require.NotNil(s.t, command, "the docs give one command")
	// This stands for the go.mod of a project that has Muster.
	s.writeFile("go.work", "go "+mustOutput(s.t, exec.CommandContext(s.t.Context(), "go", "list", "-C", checkout, "-m", "-f", "{{.GoVersion}}"))+"\nuse "+checkout+"\n")
	return string(command[1])
}

// shell prepares a script that runs in the lab, in the stack's folder.
func (s *stack) shell(script string) *exec.Cmd {
	cmd := labCommand("run", "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir = s.dir
	return cmd
}

// login prepares the documented login. words are ssh's options and command, as a shell reads them.
func (s *stack) login(node, words string) *exec.Cmd {
	return s.shell(s.documentedLogin() + " " + node + " " + words)
}

// loginByOutputs saves a fleet's outputs as the docs say, and runs a command on a node with plain ssh.
func (s *stack) loginByOutputs(t *testing.T, fleet saltFleet, node, command string) string {
	t.Helper()
	for name, text := range map[string]string{"salt.ssh": fleet.SSHConfig, "salt.known_hosts": fleet.KnownHosts, "salt.key": fleet.SSHPrivateKey} {
		require.NoError(t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
	}
	return mustOutput(t, s.shell("ssh -F salt.ssh -o BatchMode=yes "+node+" "+command))
}

// assertLoginIsSafe needs a node that is up.
func (s *stack) assertLoginIsSafe(t *testing.T, node string) {
	t.Helper()
	temporary := t.TempDir()
	// ssh runs LocalCommand once it has logged in.
	look := s.shell("TMPDIR=" + temporary + " " + s.documentedLogin() + " " + node +
		` -o PermitLocalCommand=yes -o 'LocalCommand=grep -rh "" .' cat`)
	look.Stdin = strings.NewReader("for the node")
	files := mustOutput(t, look)
	assert.Contains(t, files, "StrictHostKeyChecking yes")
	assert.NotContains(t, files, "PRIVATE KEY")
	assert.Contains(t, files, "for the node")
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)

	output, err := combinedOutput(s.login(node, "-o HostKeyAlias=saltmaster true"))
	require.Error(t, err, "another node's host key")
	assert.Contains(t, output, "Host key verification failed")
}
