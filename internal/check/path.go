package check

import (
	"fmt"
	"os"
	"path/filepath"
)

// Rooted makes a path absolute, from the project's folder. An inline program of the
// Automation API has none, and its working directory is not Pulumi's.
func Rooted(projectFolder string) Rule {
	return func(path string) (string, error) {
		switch {
		case filepath.IsAbs(path):
			return path, nil
		case projectFolder == "":
			return "", fmt.Errorf("must be an absolute path in an inline program, and %q is not", path)
		}
		return filepath.Abs(filepath.Join(projectFolder, path))
	}
}

// LocalFile is Rooted for a file that must exist.
func LocalFile(projectFolder string) Rule {
	return func(path string) (string, error) {
		path, err := Rooted(projectFolder)(path)
		if err != nil {
			return "", err
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return "", fmt.Errorf("must be the path of a file, from the folder that holds Pulumi.yaml, and %q is none", path)
		}
		return path, nil
	}
}
