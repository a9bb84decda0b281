package scope

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Hold remembers settings, by field path, whose change has a cost. What depends on
// the result fails on such a change until the user asks for it. An empty setting is
// no change.
func (s Scope) Hold(name string, settings pulumi.StringMap, cost string, opts ...pulumi.ResourceOption) (pulumi.ResourceArrayOutput, error) {
	held, err := pulumi.NewStash(s.Ctx, s.Name(name), &pulumi.StashArgs{Input: settings}, append(opts, s.Parent())...)
	if err != nil {
		return pulumi.ResourceArrayOutput{}, fmt.Errorf("%s: %w", name, err)
	}
	return pulumi.All(held.Output, settings, held.URN()).ApplyT(func(known []any) ([]pulumi.Resource, error) {
		first, _ := known[0].(map[string]any)
		now := known[1].(map[string]string)
		for _, path := range slices.Sorted(maps.Keys(now)) {
			if was, recorded := first[path]; recorded && now[path] != "" && was != now[path] {
				return nil, fmt.Errorf("%s: was %q and is now %q, which %s. Undo that, or go ahead with pulumi up --replace '%s'",
					path, was, now[path], cost, known[2])
			}
		}
		return nil, nil
	}).(pulumi.ResourceArrayOutput), nil
}

// Follow remembers a list from one run to the next. The resource fails, at preview
// too, on a change that allow refuses.
func (s Scope) Follow(name string, words pulumi.StringArrayInput, allow func(before, now []string) error) (pulumi.Resource, error) {
	checked, err := s.BeforeUpdate(name, func(old, wanted resource.PropertyMap) error {
		before, now := old["input"], wanted["input"]
		if !before.IsString() || !now.IsString() {
			return nil
		}
		return allow(strings.Fields(before.StringValue()), strings.Fields(now.StringValue()))
	})
	if err != nil {
		return nil, err
	}
	list := words.ToStringArrayOutput().ApplyT(func(words []string) string { return strings.Join(words, " ") })
	return pulumi.NewStash(s.Ctx, s.Name(name), &pulumi.StashArgs{Input: pulumi.Unsecret(list)}, s.Parent(), checked)
}

// BeforeUpdate has a change of a resource's inputs checked, at preview too, before it is made.
func (s Scope) BeforeUpdate(hookName string, check func(old, wanted resource.PropertyMap) error) (pulumi.ResourceOption, error) {
	hook, err := s.Ctx.RegisterResourceHook(s.HookName(hookName),
		func(change *pulumi.ResourceHookArgs) error { return check(change.OldInputs, change.NewInputs) }, &pulumi.ResourceHookOptions{OnDryRun: true})
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeUpdate: []*pulumi.ResourceHook{hook}}), err
}
