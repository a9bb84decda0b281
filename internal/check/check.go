// Package check collects mistakes in a component's arguments, each under the
// path of its field.
package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Error is one mistake in one field.
type Error struct {
	Path  string
	Cause string
}

func (e Error) Error() string { return abridge(e.Path) + ": " + abridge(e.Cause) }

// Errors is every mistake found, one a line.
type Errors []Error

func (list Errors) Error() string {
	var lines []string
	for _, e := range list[:min(len(list), maxShown)] {
		lines = append(lines, e.Error())
	}
	if len(list) > maxShown {
		lines = append(lines, fmt.Sprintf("and %d more", len(list)-maxShown))
	}
	return strings.Join(lines, "\n")
}

// Field is a place in the arguments. All fields below one root share its list
// of mistakes.
type Field struct {
	path  string
	found *Errors
}

// Root starts a list of mistakes.
func Root() Field { return Field{found: &Errors{}} }

// At returns the named field below f.
func (f Field) At(name string) Field {
	return Field{strings.TrimPrefix(f.path+"."+name, "."), f.found}
}

// Index returns an element of the list f.
func (f Field) Index(i int) Field {
	return Field{fmt.Sprintf("%s[%d]", f.path, i), f.found}
}

// Path is the field as a stack file spells it.
func (f Field) Path() string { return f.path }

// Failf records a mistake, once.
func (f Field) Failf(format string, args ...any) {
	if mistake := (Error{f.path, fmt.Sprintf(format, args...)}); !slices.Contains(*f.found, mistake) {
		*f.found = append(*f.found, mistake)
	}
}

// Require records a mistake unless ok, and returns ok.
func (f Field) Require(ok bool, format string, args ...any) bool {
	if !ok {
		f.Failf(format, args...)
	}
	return ok
}

// Between requires a number within limits.
func (f Field) Between(n, least, most int) bool {
	return f.Require(least <= n && n <= most, "must be between %d and %d, not %d", least, most, n)
}

// Err returns every mistake under the root as Errors, or nil.
func (f Field) Err() error {
	if len(*f.found) == 0 {
		return nil
	}
	return *f.found
}

// A Rule returns text in its canonical form, or says what is wrong with it.
// A rule for a secret never quotes it.
type Rule func(string) (string, error)

// Text applies the rule to a plain field.
func (f Field) Text(text string, rule Rule) string {
	if !f.Require(len(text) <= maxTextBytes, "has %d bytes, and the limit is %d", len(text), maxTextBytes) {
		return text
	}
	clean, err := rule(text)
	if err != nil {
		f.Failf("%v", err)
		return text
	}
	return clean
}

// Texts applies the rule to each element, and returns a new list without repeats.
func (f Field) Texts(texts []string, rule Rule) []string {
	if !f.Entries(len(texts)) {
		return nil
	}
	var clean []string
	seen := map[string]bool{}
	for i, text := range texts {
		if text = f.Index(i).Text(text, rule); !seen[text] {
			seen[text] = true
			clean = append(clean, text)
		}
	}
	return clean
}

// Optional applies the rule to an Input that may be nil. A value from another
// resource is checked once it is known, and then fails whatever uses it.
func (f Field) Optional(input pulumi.StringInput, rule Rule) pulumi.StringInput {
	switch input := input.(type) {
	case nil:
		return nil
	case pulumi.String:
		return pulumi.String(f.Text(string(input), rule))
	default:
		return input.ToStringOutput().ApplyT(func(text string) (string, error) {
			later := Field{f.path, &Errors{}}
			return later.Text(text, rule), later.Err()
		}).(pulumi.StringOutput)
	}
}

// Required is Optional for an Input that must be set; what says what to set it to.
func (f Field) Required(input pulumi.StringInput, rule Rule, what string) pulumi.StringInput {
	f.Require(input != nil, "is required: %s", what)
	return f.Optional(input, rule)
}

// Each applies the rule to a list of Inputs, and returns a new list.
func (f Field) Each(inputs pulumi.StringArray, rule Rule) pulumi.StringArray {
	if !f.Entries(len(inputs)) {
		return nil
	}
	clean := make(pulumi.StringArray, len(inputs))
	for i, input := range inputs {
		clean[i] = f.Index(i).Required(input, rule, "a list has no empty entries")
	}
	return clean
}

// List is Each for a list that may itself come from another resource, or be nil.
func (f Field) List(input pulumi.StringArrayInput, rule Rule) pulumi.StringArrayInput {
	switch input := input.(type) {
	case nil:
		return nil
	case pulumi.StringArray:
		return f.Each(input, rule)
	default:
		return input.ToStringArrayOutput().ApplyT(func(texts []string) ([]string, error) {
			later := Field{f.path, &Errors{}}
			return later.Texts(texts, rule), later.Err()
		}).(pulumi.StringArrayOutput)
	}
}

// List returns the mistakes in err, which is nil or came from Field.Err.
func List(err error) Errors {
	list, _ := errors.AsType[Errors](err)
	return list
}
