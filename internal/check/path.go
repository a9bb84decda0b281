package check

import (
	"fmt"
	"path/filepath"
)

// Rooted refuses a relative path if the program has no project folder. An inline
// program of the Automation API has none, and its working directory is not Pulumi's.
func Rooted(projectFolder string) Rule {
	return func(path string) (string, error) {
		if projectFolder == "" && !filepath.IsAbs(path) {
			return "", fmt.Errorf("must be an absolute path in an inline program, and %q is not", path)
		}
		return path, nil
	}
}
