package step

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// A Rollout lets only so many of its steps, or of its machines, update at once, and none
// after one has failed. It does not hold back a creation. A step's script has to wait, on
// an update, until its host works again.
//
// A machine's place is free once the cloud has started it. It cannot be kept until a step
// finds the host well: the machines in line hold the engine's slots, which that step needs.
type Rollout struct {
	take, free *pulumi.ResourceHook
	stop       *pulumi.ErrorHook
}

// MaxUnavailable returns how many of so many hosts an update may take down at once.
func (c *Crew) MaxUnavailable(hosts int) int {
	return cmp.Or(c.settings.MaxUnavailable, max(1, hosts/10))
}

// NewRollout returns a rollout with room for so many updates.
func (c *Crew) NewRollout(name string, room int) (*Rollout, error) {
	ctx, slots := c.in.Ctx, make(chan struct{}, room)
	var (
		stopped = make(chan struct{})
		stop    sync.Once
		cause   error
	)
	var r Rollout
	var err error
	r.take, err = ctx.RegisterResourceHook(c.in.HookName(name+"-take"), func(*pulumi.ResourceHookArgs) error {
		select {
		case slots <- struct{}{}:
		case <-stopped:
		case <-ctx.Context().Done(): // an inline program outlives a killed engine
			return ctx.Context().Err()
		}
		// Both may have been ready.
		select {
		case <-stopped:
			return cause
		default:
			return nil
		}
	}, nil)
	if err == nil {
		r.free, err = ctx.RegisterResourceHook(c.in.HookName(name+"-free"), func(*pulumi.ResourceHookArgs) error {
			<-slots
			return nil
		}, nil)
	}
	if err == nil {
		r.stop, err = ctx.RegisterErrorHook(c.in.HookName(name+"-stop"), func(failed *pulumi.ErrorHookArgs) (retry bool, _ error) {
			stop.Do(func() {
				cause = fmt.Errorf("left as it was, because %s failed", failed.Name)
				close(stopped)
			})
			return false, nil
		})
	}
	if err != nil {
		return nil, fmt.Errorf("rollout of %s: %w", name, err)
	}
	return &r, nil
}

// Join makes a resource's updates part of the rollout, if there is one.
func (r *Rollout) Join() pulumi.ResourceOption {
	if r == nil {
		return pulumi.Composite()
	}
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{
		BeforeUpdate: []*pulumi.ResourceHook{r.take}, AfterUpdate: []*pulumi.ResourceHook{r.free}, OnError: []*pulumi.ErrorHook{r.stop},
	})
}
