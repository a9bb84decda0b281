package ibm

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// beforeOrder has the veto asked, at preview too, before a resource is made or replaced.
func (s *Site) beforeOrder(name string, veto func() error) (pulumi.ResourceOption, error) {
	if veto == nil {
		return pulumi.Composite(), nil
	}
	hook, err := s.in.Ctx.RegisterResourceHook(s.in.HookName(name+"-order"),
		func(*pulumi.ResourceHookArgs) error { return veto() }, &pulumi.ResourceHookOptions{OnDryRun: true})
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{hook}}), err
}
