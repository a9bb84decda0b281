package components_test

import (
	"os"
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
	assert.Empty(t, stack.Resources)

	absolute, err := filepath.Abs("testdata/names.txt")
	require.NoError(t, err)
	_, err = inline(absolute)
	assert.NoError(t, err)
}

func TestAPathStartsAtTheProjectsFolder(t *testing.T) {
	file := &spec.File{Path: "docker.bin"}
	program := icpProgram(func(args *icpArgs) { args.Docker.Package = file })
	root := t.TempDir()
	_, err := componentstest.Try(program, componentstest.Folder(root))
	require.ErrorContains(t, err, "docker.package.path: must be the path of a file")

	require.NoError(t, os.WriteFile(filepath.Join(root, "docker.bin"), []byte("docker"), 0o644))
	uploads := componentstest.Run(t, program, componentstest.Folder(root)).OfType("command:remote:CopyToRemote")
	require.Len(t, uploads, 1)
	assert.Equal(t, filepath.Join(root, "docker.bin"), uploads[0].Inputs["source"].AssetValue().Path)
	assert.Equal(t, "docker.bin", file.Path, "the caller's arguments are left alone")
}
