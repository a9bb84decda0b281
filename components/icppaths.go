package components

import (
	"path/filepath"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/check"
)

// resolveICP adds to Resolve the part that has to know how the program is run: it makes
// paths absolute. Pulumi compares an upload by its digest, so a checkout that moves
// uploads nothing.
func resolveICP(projectFolder string, given *ICPClusterArgs) (ICPClusterArgs, error) {
	args, err := given.Resolve()
	at := check.Root()
	locate := func(at check.Field, file *spec.File) *spec.File {
		if file == nil || file.Path == "" || filepath.IsAbs(file.Path) {
			return file
		}
		located := *file
		located.Path = at.At("path").Text(file.Path, check.LocalFile(projectFolder))
		return &located
	}
	args.Docker.Package = locate(at.At("docker").At("package"), args.Docker.Package)
	if args.Installer != nil {
		args.Installer.Archive = locate(at.At("installer").At("archive"), args.Installer.Archive)
	}
	if mistakes := append(check.List(err), check.List(at.Err())...); len(mistakes) > 0 {
		return args, mistakes
	}
	return args, nil
}
