package components

import (
	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/check"
)

// checkICPPaths is the part of validation that has to know how the program is run.
func checkICPPaths(projectFolder string, args ICPClusterArgs) error {
	at := check.Root()
	rooted := func(at check.Field, file *spec.File) {
		if file != nil && file.Path != "" {
			at.At("path").Text(file.Path, check.Rooted(projectFolder))
		}
	}
	rooted(at.At("docker").At("package"), args.Docker.Package)
	if args.Installer != nil {
		rooted(at.At("installer").At("archive"), args.Installer.Archive)
	}
	return at.Err()
}
