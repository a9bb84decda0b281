package scope

import (
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// A Record is a text in the state that is written once, when some work has
// succeeded, and that later runs can read before they start any.
//
// A Stash cannot do that: it is read and written in one operation. A component
// keeps its last outputs until it registers new ones, so a Record is a component.
type Record struct {
	// Earlier is what an earlier run kept, or else empty. It is known at preview.
	Earlier pulumi.StringOutput

	ctx       *pulumi.Context
	component pulumi.ResourceState
	once      sync.Once
}

// NewRecord registers a record, and reads it.
func (s Scope) NewRecord(name string) (*Record, error) {
	r := &Record{ctx: s.Ctx}
	if err := s.Ctx.RegisterComponentResource("muster:index:Record", s.Name(name), &r.component, s.Parent()); err != nil {
		return nil, fmt.Errorf("record %s: %w", name, err)
	}
	r.Earlier = r.component.URN().ApplyT(func(urn pulumi.URN) (string, error) {
		var found struct {
			State map[string]any `pulumi:"state"`
		}
		err := s.Ctx.Invoke("pulumi:pulumi:getResource", map[string]any{"urn": string(urn)}, &found)
		text, _ := found.State["text"].(string)
		return text, err
	}).(pulumi.StringOutput)
	return r, nil
}

// Keep records the text once it is known, unless this run or an earlier one has kept another.
func (r *Record) Keep(text pulumi.StringInput) (err error) {
	r.once.Do(func() {
		kept := r.Earlier.ApplyT(func(earlier string) pulumi.StringOutput {
			if earlier != "" {
				return pulumi.String(earlier).ToStringOutput()
			}
			return text.ToStringOutput()
		})
		err = r.ctx.RegisterResourceOutputs(&r.component, pulumi.Map{"text": kept})
	})
	return err
}

// Later returns the resource, for another to depend on, if an earlier run kept a text.
func (r *Record) Later(resource pulumi.Resource) pulumi.ResourceArrayInput {
	return r.Earlier.ApplyT(func(earlier string) []pulumi.Resource {
		if earlier == "" {
			return nil
		}
		return []pulumi.Resource{resource}
	}).(pulumi.ResourceArrayOutput)
}
