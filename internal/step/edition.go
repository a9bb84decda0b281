package step

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// An Edition numbers one attempt to apply a script and its values.
//
// After a failed update Pulumi keeps a step's old inputs, though the host may be
// half changed. Going back to those inputs would then look like no change, and
// leave a broken host behind a green `up`. An edition is stored before its steps
// run, and gets a new ID for every change, a change back included.
type Edition struct{ id pulumi.StringOutput }

// NewEdition returns an edition for many steps, given the values that they share.
func (c *Crew) NewEdition(name string, script Script, values ...Value) (*Edition, error) {
	functions, err := script.bundle.Text()
	if err != nil {
		return nil, err
	}
	// The private key salts the digest, which is public, against guesses at secret values.
	digest := Digest(c.deployKey.Private, pulumi.String(functions), Join(values...).assignment)
	stash, err := pulumi.NewStash(c.in.Ctx, c.in.Name(name+"-edition"), &pulumi.StashArgs{Input: digest},
		c.in.Parent(), pulumi.ReplaceOnChanges([]string{"input"}))
	if err != nil {
		return nil, fmt.Errorf("edition of %s: %w", name, err)
	}
	return &Edition{stash.ID().ToStringOutput()}, nil
}
