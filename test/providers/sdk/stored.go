package main

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"tfmux.test/providers/remote"
)

type record = map[string]any

// hooks let one type depart from the common behaviour.
type hooks struct {
	// saving may change the object that is about to be written.
	saving func(d *schema.ResourceData, object record)
	// loaded may change the object that was read.
	loaded func(d *schema.ResourceData, object record) error
}

// plain turns what ResourceData.Get returns into JSON data, and gives each unset `chosen` field a value.
func plain(value any, revision int) any {
	switch v := value.(type) {
	case *schema.Set:
		return plain(v.List(), revision)
	case []any:
		items := []any{}
		for _, item := range v {
			items = append(items, plain(item, revision))
		}
		return items
	case record:
		object := record{}
		for key, item := range v {
			object[key] = plain(item, revision)
		}
		if object["chosen"] == "" {
			object["chosen"] = fmt.Sprintf("computed-%d", revision)
		}
		return object
	}
	return value
}

// stored makes a resource that, like most built on this SDK, sends every field and sets every field back.
// So it turns nulls into zero values, and relies on Terraform's leniency.
func stored(own fields, hooks hooks) *schema.Resource {
	own["name"] = &schema.Schema{Type: schema.TypeString, Required: true, ForceNew: true}
	own["revision"] = &schema.Schema{Type: schema.TypeInt, Computed: true}

	read := func(_ context.Context, d *schema.ResourceData, store any) diag.Diagnostics {
		text, err := store.(remote.Store).Get(d.Id())
		if text == nil {
			d.SetId("")
			return diag.FromErr(err)
		}
		object := record{}
		err = json.Unmarshal(text, &object)
		if err == nil && hooks.loaded != nil {
			err = hooks.loaded(d, object)
		}
		for key, field := range own {
			if err == nil && !field.WriteOnly {
				err = d.Set(key, object[key])
			}
		}
		return diag.FromErr(err)
	}
	save := func(ctx context.Context, d *schema.ResourceData, store any) diag.Diagnostics {
		revision := d.Get("revision").(int) + 1
		object := record{}
		for key := range own {
			object[key] = d.Get(key)
		}
		object = plain(object, revision).(record)
		object["revision"] = revision
		if hooks.saving != nil {
			hooks.saving(d, object)
		}
		operation := map[bool]string{true: "create", false: "update"}[d.IsNewResource()]
		d.SetId(d.Get("name").(string))
		if err := store.(remote.Store).Put(d.Id(), object); err != nil {
			return diag.FromErr(err)
		}
		diags := read(ctx, d, store)
		if object["fail"] == operation {
			return diag.Errorf("The %s was done, and then failed.", operation)
		}
		return diags
	}
	return &schema.Resource{
		Schema:        own,
		CreateContext: save,
		ReadContext:   read,
		UpdateContext: save,
		DeleteContext: func(_ context.Context, d *schema.ResourceData, store any) diag.Diagnostics {
			return diag.FromErr(store.(remote.Store).Delete(d.Id()))
		},
		Importer: &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
	}
}
