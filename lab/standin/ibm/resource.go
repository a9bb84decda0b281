package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/muster/muster/lab/internal/ibm"
	"github.com/muster/muster/lab/internal/profile"
)

// cloud is the account, and the way to make the lab follow it.
type cloud struct {
	ibm.Store
	settle func(context.Context) error
}

// kind describes a resource that the account keeps as a T, whose JSON names are the attributes'.
// Attributes that T lacks live only in the state.
type kind[T any] struct {
	schema     attributes
	leftOut    string // the original's other inputs, which the bridge would drop without a word if they were unknown
	idFormat   string
	table      func(*ibm.Account) map[int]*T
	neverSent  []string      // by an update
	orderTakes time.Duration // in a lab with latency
	mayBeGone  bool          // at deletion; the other kinds fail until a refresh

	// check completes a new or changed object, or refuses it. The object is in its table already.
	check func(a *ibm.Account, id int, object *T, d *schema.ResourceData) error
	// adopts, if set, says whether to take over an existing object instead of making the wanted one.
	adopts func(existing, wanted *T) bool
	// release, if set, deletes what goes with an object, or refuses its deletion.
	release func(a *ibm.Account, id int) error
}

func (k kind[T]) resource(c cloud) *schema.Resource {
	type step = func(*ibm.Account, *schema.ResourceData) error
	change := func(do step, takes time.Duration) func(context.Context, *schema.ResourceData, any) diag.Diagnostics {
		return func(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
			delivery := time.Now().Add(takes)
			if err := c.Change(func(a *ibm.Account) error { return do(a, d) }); err != nil {
				return diag.FromErr(err)
			}
			err := c.settle(ctx)
			if err == nil && profile.Latency.On() {
				time.Sleep(time.Until(delivery))
			}
			return diag.FromErr(err)
		}
	}
	all := maps.Clone(k.schema)
	for name := range strings.FieldsSeq(k.leftOut) {
		all[name] = text(optional, valid(refuse))
	}
	return &schema.Resource{
		Schema: all, CreateContext: change(k.create, k.orderTakes), UpdateContext: change(k.update, 0), DeleteContext: change(k.delete, 0),
		ReadContext: func(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
			return diag.FromErr(c.View(func(a *ibm.Account) error { return k.read(a, d) }))
		},
	}
}

func (k kind[T]) create(a *ibm.Account, d *schema.ResourceData) error {
	object := new(T)
	if err := k.send(d, object, func(string) bool { return true }); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(k.table(a))) {
		if k.adopts != nil && k.adopts(k.table(a)[id], object) {
			d.SetId(fmt.Sprintf(k.idFormat, id))
			return nil
		}
	}
	a.LastID++
	k.table(a)[a.LastID] = object
	if err := k.check(a, a.LastID, object, d); err != nil {
		return err
	}
	d.SetId(fmt.Sprintf(k.idFormat, a.LastID))
	return k.read(a, d)
}

func (k kind[T]) read(a *ibm.Account, d *schema.ResourceData) error {
	_, object, err := k.find(a, d)
	if err != nil {
		d.SetId("") // it has gone, which to a refresh is news and not a failure
		return nil  //nolint:nilerr
	}
	var values map[string]any
	errs := []error{convert(object, &values)}
	for name, value := range values {
		if k.schema[name] != nil {
			errs = append(errs, d.Set(name, value))
		}
	}
	return errors.Join(errs...)
}

func (k kind[T]) update(a *ibm.Account, d *schema.ResourceData) error {
	id, object, err := k.find(a, d)
	if err != nil {
		return err
	}
	changed := func(name string) bool { return d.HasChange(name) && !slices.Contains(k.neverSent, name) }
	if err := errors.Join(k.send(d, object, changed), k.check(a, id, object, d)); err != nil {
		return err
	}
	return k.read(a, d)
}

func (k kind[T]) delete(a *ibm.Account, d *schema.ResourceData) error {
	id, _, err := k.find(a, d)
	if err != nil && !k.mayBeGone {
		return err
	}
	delete(k.table(a), id)
	if k.release == nil {
		return nil
	}
	return k.release(a, id)
}

func (k kind[T]) find(a *ibm.Account, d *schema.ResourceData) (int, *T, error) {
	for id, object := range k.table(a) {
		if fmt.Sprintf(k.idFormat, id) == d.Id() {
			return id, object, nil
		}
	}
	return 0, nil, fmt.Errorf("SoftLayer_Exception_ObjectNotFound: Unable to find object with id of '%s'. (HTTP 404)", d.Id())
}

// send copies the chosen attributes into object.
func (k kind[T]) send(d *schema.ResourceData, object *T, chosen func(name string) bool) error {
	values := map[string]any{}
	for name := range k.schema {
		if !chosen(name) {
			continue
		}
		values[name] = d.Get(name)
		if set, ok := values[name].(*schema.Set); ok {
			values[name] = set.List()
		}
	}
	return convert(values, object)
}

func convert(from, to any) error {
	text, err := json.Marshal(from)
	return errors.Join(err, json.Unmarshal(text, to))
}

func count[T any](table map[int]*T, matches func(*T) bool) (n int) {
	for _, object := range table {
		if matches(object) {
			n++
		}
	}
	return n
}
