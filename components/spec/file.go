package spec

import (
	"path/filepath"

	"github.com/muster/muster/internal/check"
)

// File is a large file that boot needs. Give Path or URL.
type File struct {
	// Path is a local file, from the folder that holds Pulumi.yaml. Required without `url`. A
	// change uploads it again if the contents differ, as does an edit of the file.
	Path string `config:"path"`
	// URL is where boot downloads it from. A `file://` URL is a path on boot. A query, such as
	// a presigned URL has, is kept secret. Required without `path`. A change downloads nothing
	// unless `sha256` changes too.
	URL string `config:"url"`
	// SHA256 is its digest; any other file is not used. Required with `url`. A change fetches
	// the file again.
	SHA256 string `config:"sha256"`
}

var (
	fileURL      = check.URL("https", "http", "file")
	sha256Digest = check.Hex(64, "a SHA-256 digest")
)

func (f *File) resolve(at check.Field) *File {
	if f == nil || !at.Require((f.Path == "") != (f.URL == ""), "needs either path or url") {
		return f
	}
	r := *f
	if r.URL != "" {
		r.URL = at.At("url").Text(r.URL, fileURL)
		at.At("sha256").Require(r.SHA256 != "", "is required with url, so that the download can be checked")
	} else if filepath.IsAbs(r.Path) { // any other waits until the project's folder is known
		at.At("path").Text(r.Path, check.LocalFile(""))
	}
	if r.SHA256 != "" {
		r.SHA256 = at.At("sha256").Text(r.SHA256, sha256Digest)
	}
	return &r
}
