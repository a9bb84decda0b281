package stack

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/check"
)

// A system is a key of the stack file, and the output of the same name.
type system struct {
	key string
	// load returns what will build the system, or nil if its key is absent.
	load func(c config, admins []string) (build func() error, mistakes check.Errors)
}

type arguments[Args any] interface {
	*Args
	Validate() error
}

func systemOf[Args any, Pointer arguments[Args], Component interface{ Outputs() pulumi.Map }](
	key string, construct func(*pulumi.Context, string, Pointer, ...pulumi.ResourceOption) (Component, error),
) system {
	return system{key, func(c config, admins []string) (func() error, check.Errors) {
		section := c.section(key, reflect.TypeFor[Args]())
		if section == nil {
			return nil, nil
		}
		// A secret Input cannot be looked at until later, so the copy that is validated
		// has none.
		var open, args Args
		section.report(section.decode(&open, false))
		_ = section.decode(&args, section.anySecret)
		inherited := !section.has(adminCidrs)
		if inherited {
			inherit(&args, admins)
			inherit(&open, admins)
		}
		section.report(locate(check.List(Pointer(&open).Validate()), key, inherited))

		build := func() error {
			built, err := construct(c.ctx, key, &args)
			if err == nil {
				c.ctx.Export(key, built.Outputs())
			}
			return err
		}
		return build, section.mistakes
	}}
}

// inherit gives a system the stack's adminCidrs.
func inherit[Args any](args *Args, admins []string) {
	reflect.ValueOf(args).Elem().FieldByName("AdminCidrs").Set(reflect.ValueOf(admins))
}

// locate gives a system's mistakes their paths in the stack file.
func locate(mistakes check.Errors, key string, inherited bool) check.Errors {
	for i, mistake := range mistakes {
		if inherited && within(mistake.Path, adminCidrs) {
			mistakes[i].Path = namespace + mistake.Path
		} else {
			mistakes[i].Path = namespace + key + "." + mistake.Path
		}
	}
	return mistakes
}
