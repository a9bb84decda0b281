// Package spec holds the arguments and outputs of Muster's components.
//
// The same types are filled from Go and from a stack file, where a field has the
// name in its config tag. A field that shapes the resource graph is plain, one
// that may come from another resource is a Pulumi Input, and one whose zero
// differs from its default is a pointer.
//
// Each setting's comment says what it is, then "Default:" or "Required", then what
// "A change" does to a running system. A refusal comes at preview, unless the comment
// says otherwise. [Machine] and [IBM] say what happens when a change needs new machines.
// Comments call other settings by their names in a stack file, and are the source of
// the tables in docs/.
package spec
