package scripts

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"sync"

	// Unlike the standard library's, this gzip's output does not vary with the
	// Go toolchain, and a different byte would run every step again.
	"github.com/klauspost/compress/gzip"
	"mvdan.cc/sh/v3/syntax"
)

// A Bundle is some functions and all that they call. Pulumi stores a step's script twice
// and rewrites its state often, so a bundle's text is minified and compressed.
type Bundle struct {
	functions func() (definitions, error)

	mu    sync.Mutex
	texts map[*Bundle]string
}

// Pack returns the bundle of the named functions, built on first use.
func Pack(system string, functions ...string) *Bundle {
	return &Bundle{
		functions: sync.OnceValues(func() (definitions, error) { return reach(system, functions) }),
		texts:     map[*Bundle]string{},
	}
}

// Text returns a line of shell that defines the functions.
func (b *Bundle) Text() (string, error) { return b.Beyond(nothing) }

var nothing = Pack("host")

// Beyond is Text for a shell that has another bundle's functions already.
func (b *Bundle) Beyond(other *Bundle) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if text, made := b.texts[other]; made {
		return text, nil
	}
	all, err := b.functions()
	known, otherErr := other.functions()
	if err := errors.Join(err, otherErr); err != nil {
		return "", err
	}
	rest := maps.Clone(all)
	maps.DeleteFunc(rest, func(name string, _ *syntax.FuncDecl) bool { return known[name] != nil })
	text, err := compress(rest)
	if err == nil {
		b.texts[other] = text
	}
	return text, err
}

func compress(functions definitions) (string, error) {
	source, err := minify(functions)
	if err != nil {
		return "", err
	}
	var packed bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		return "", err
	}
	if _, err := zipper.Write([]byte(source)); err != nil {
		return "", err
	}
	if err := zipper.Close(); err != nil {
		return "", err
	}
	return fmt.Sprintf(`eval "$(echo %s | base64 -d | gunzip)"`, base64.StdEncoding.EncodeToString(packed.Bytes())), nil
}
