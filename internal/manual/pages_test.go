package manual_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func matches(t *testing.T, path, pattern string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(read(t, filepath.Join(root, path)), -1) {
		found = append(found, match[1])
	}
	require.NotEmpty(t, found, "%s has no %s", path, pattern)
	return found
}

func TestTheREADMEsProgramCompiles(t *testing.T) {
	program := filepath.Join(t.TempDir(), "main.go")
	require.NoError(t, os.WriteFile(program, []byte(matches(t, "README.md", "(?s)```go\n(.*?)```")[0]), 0o644))
	output, err := exec.CommandContext(t.Context(), "go", "vet", program).CombinedOutput()
	assert.NoError(t, err, "%s", output)
}

func TestTheTerraformPageNamesOnlySettingsThatExist(t *testing.T) {
	source, settings := readSource(t), map[string]bool{}
	var list func(name, prefix string)
	list = func(name, prefix string) {
		for _, f := range source[name].fields {
			settings[prefix+f.key] = true
			list(f.of, prefix+f.below())
		}
	}
	list("SaltMinionFleetArgs", "salt.")
	list("RancherClusterArgs", "rancher.")
	list("ICPClusterArgs", "icp.")

	for _, path := range matches(t, "docs/terraform.md", "`((?:salt|rancher|icp)\\.[\\w.]+)") {
		assert.True(t, settings[path], "%s is not a setting", path)
	}
}

// A new kind of resource makes new calls, which the policy then has to allow.
func TestTheDeployersPolicyWasDerivedFromEveryKindOfAWSResource(t *testing.T) {
	named := matches(t, "docs/security.md", "`([A-Z]\\w+)`")
	assert.Subset(t, named, matches(t, "components/testdata/names.txt", `(?m) aws:\S+:(\w+)$`))
}
