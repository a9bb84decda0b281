package step

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/scripts"
)

// A library is the functions that a host's boot step has left on it. Its later steps leave
// those out, which makes a node's state a sixth smaller.
type library struct {
	// bundle is what this release boots a host with, and sent what the host was booted with.
	bundle *scripts.Bundle
	sent   pulumi.StringOutput
}

const sourceLibrary = `source /var/lib/muster/library.sh || { echo "to restore it, use pulumi up --replace on the step $NODE-boot"; exit 1; }` + "\n"

// supply returns the shell that defines a step's functions. It is complete in itself for a
// host without a library, or with another release's.
func (l *library) supply(needed *scripts.Bundle) (pulumi.StringInput, error) {
	whole, err := needed.Text()
	if err != nil || l == nil {
		return pulumi.String(whole), err
	}
	return l.sent.ApplyT(func(sent string) (string, error) {
		current, err := l.bundle.Text()
		if err != nil || !strings.Contains(sent, current) {
			return whole, err
		}
		rest, err := needed.Beyond(l.bundle)
		return sourceLibrary + rest, err
	}).(pulumi.StringOutput), nil
}
