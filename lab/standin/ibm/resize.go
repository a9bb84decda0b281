package main

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/muster/muster/lab/internal/ibm"
)

// resizeTakes is long enough to be seen. IBM takes minutes.
const resizeTakes = 3 * time.Second

// restartedToResize has a guest switched off for a change of its cores or memory.
func restartedToResize(c cloud, guest *schema.Resource) *schema.Resource {
	update := guest.UpdateContext
	guest.UpdateContext = func(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
		if problems := update(ctx, d, meta); problems != nil || !d.HasChanges("cores", "memory") {
			return problems
		}
		setOff := func(off bool) error {
			return errors.Join(c.Change(func(a *ibm.Account) error {
				_, found, err := guests.find(a, d)
				if err == nil {
					found.Off = off
				}
				return err
			}), c.settle(ctx))
		}
		err := setOff(true)
		time.Sleep(resizeTakes)
		return diag.FromErr(errors.Join(err, setOff(false)))
	}
	return guest
}
