package components_test

import (
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/components"
	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/components/spec"
)

func TestAnInlineProgramTakesNoPathFromItsWorkingDirectory(t *testing.T) {
	inline := func(path string) (*componentstest.Stack, error) {
		return componentstest.Try(func(ctx *pulumi.Context) error {
			_, err := components.NewICPCluster(ctx, "icp", &components.ICPClusterArgs{
				Installer: &spec.ICPInstaller{Image: "ibmcom/icp-inception:3.1.2", AcceptLicense: true, Archive: &spec.File{Path: path}},
				Docker:    spec.ICPDocker{Package: &spec.File{Path: path}},
				IBM:       spec.IBM{AdminCidrs: []string{"198.51.100.7"}, Datacenter: "dal10", ImageID: 1804},
			})
			return err
		}, componentstest.Folder(""))
	}

	stack, err := inline("testdata/names.txt")
	assert.ErrorContains(t, err, "docker.package.path: must be an absolute path")
	assert.ErrorContains(t, err, "installer.archive.path: must be an absolute path")
	assert.Empty(t, stack.Machines())

	absolute, err := filepath.Abs("testdata/names.txt")
	require.NoError(t, err)
	_, err = inline(absolute)
	assert.NoError(t, err)
}
