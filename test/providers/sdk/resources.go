package main

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"tfmux.test/providers/remote"
)

func optionalString() *schema.Schema { return &schema.Schema{Type: schema.TypeString, Optional: true} }

func collection(kind schema.ValueType, element any) *schema.Schema {
	return &schema.Schema{Type: kind, Optional: true, Elem: element}
}

// attributes has an attribute of every type, and of every way to get a value.
func attributes() *schema.Resource {
	return stored(fields{
		"text":      optionalString(),
		"integer":   {Type: schema.TypeInt, Optional: true},
		"fraction":  {Type: schema.TypeFloat, Optional: true},
		"flag":      {Type: schema.TypeBool, Optional: true},
		"list_item": collection(schema.TypeList, &schema.Schema{Type: schema.TypeString}),
		"set_item":  collection(schema.TypeSet, &schema.Schema{Type: schema.TypeInt}),
		"tags":      collection(schema.TypeMap, &schema.Schema{Type: schema.TypeString}),
		"password":  {Type: schema.TypeString, Optional: true, Sensitive: true},
		"zone":      {Type: schema.TypeString, Optional: true, ForceNew: true},
		"port":      {Type: schema.TypeInt, Optional: true, Default: 80},
		"chosen":    {Type: schema.TypeString, Optional: true, Computed: true},
		"lowered": {Type: schema.TypeString, Optional: true, StateFunc: func(value any) string {
			return strings.ToLower(value.(string))
		}},
		"any_case": {Type: schema.TypeString, Optional: true, DiffSuppressFunc: func(_, old, new string, _ *schema.ResourceData) bool {
			return strings.EqualFold(old, new)
		}},
	}, hooks{saving: func(_ *schema.ResourceData, object record) {
		object["lowered"] = strings.ToLower(object["lowered"].(string))
	}})
}

func member(more fields) *schema.Resource {
	more["value"] = optionalString()
	more["zone"] = &schema.Schema{Type: schema.TypeString, Optional: true, ForceNew: true}
	more["mode"] = &schema.Schema{Type: schema.TypeString, Optional: true, Default: "auto"}
	return &schema.Resource{Schema: more}
}

// blocks has every kind of block that this SDK offers.
func blocks() *schema.Resource {
	outer := func() *schema.Resource {
		return member(fields{
			"chosen": {Type: schema.TypeString, Optional: true, Computed: true},
			"inner":  collection(schema.TypeList, member(fields{})),
		})
	}
	return stored(fields{
		"list":     collection(schema.TypeList, outer()),
		"set":      collection(schema.TypeSet, member(fields{"inner": collection(schema.TypeList, member(fields{}))})),
		"one":      {Type: schema.TypeList, Optional: true, MaxItems: 1, Elem: outer()},
		"one_set":  {Type: schema.TypeSet, Optional: true, MaxItems: 1, Elem: member(fields{})},
		"kept":     {Type: schema.TypeList, Optional: true, Computed: true, Elem: member(fields{})},
		"as_value": {Type: schema.TypeSet, Optional: true, Computed: true, ConfigMode: schema.SchemaConfigModeAttr, Elem: member(fields{})},
	}, hooks{})
}

// object has an identity, a write-only attribute and timeouts, and reports what it was given.
func object() *schema.Resource {
	resource := stored(fields{
		"value":         optionalString(),
		"zone":          {Type: schema.TypeString, Optional: true, ForceNew: true},
		"fail":          {Type: schema.TypeString, Optional: true, Description: "`create` or `update`: does it, then reports an error."},
		"secret":        {Type: schema.TypeString, Optional: true, WriteOnly: true},
		"secret_length": {Type: schema.TypeInt, Computed: true},
		"seen_timeout":  {Type: schema.TypeString, Computed: true, Description: "The create timeout."},
	}, hooks{
		saving: func(d *schema.ResourceData, object record) {
			object["seen_timeout"] = d.Timeout(schema.TimeoutCreate).String()
			object["secret"], object["secret_length"] = nil, 0
			if secret := d.GetRawConfig().GetAttr("secret"); !secret.IsNull() {
				object["secret_length"] = len(secret.AsString())
			}
		},
		loaded: func(d *schema.ResourceData, _ record) error {
			identity, err := d.Identity()
			if err != nil {
				return err
			}
			return identity.Set("name", d.Id())
		},
	})
	minute := schema.DefaultTimeout(time.Minute)
	resource.Timeouts = &schema.ResourceTimeout{Create: minute, Update: minute, Delete: minute}
	resource.Identity = &schema.ResourceIdentity{SchemaFunc: func() fields {
		return fields{"name": {Type: schema.TypeString, RequiredForImport: true}}
	}}
	resource.Importer.StateContext = schema.ImportStatePassthroughWithIdentity("name")
	return resource
}

func objectData() *schema.Resource {
	return &schema.Resource{
		Schema: fields{
			"name":  {Type: schema.TypeString, Required: true},
			"value": {Type: schema.TypeString, Computed: true},
		},
		ReadContext: func(_ context.Context, d *schema.ResourceData, store any) diag.Diagnostics {
			d.SetId(d.Get("name").(string))
			text, err := store.(remote.Store).Get(d.Id())
			if text == nil {
				return diag.FromErr(errors.Join(errors.New("the store has no object of that name"), err))
			}
			object := record{}
			if err := json.Unmarshal(text, &object); err != nil {
				return diag.FromErr(err)
			}
			return diag.FromErr(d.Set("value", object["value"]))
		},
	}
}

// toGigabytes turns release 1's `size = "10GB"` into release 2's `gigabytes = 10`.
func toGigabytes(object record) (err error) {
	if size, ok := object["size"].(string); ok {
		object["gigabytes"], err = strconv.Atoi(strings.TrimSuffix(size, "GB"))
		delete(object, "size")
	}
	if object["gigabytes"] == nil {
		return errors.New("sdk_disk was given state with neither size nor gigabytes")
	}
	return err
}

func disk() *schema.Resource {
	first := stored(fields{"size": {Type: schema.TypeString, Required: true}}, hooks{})
	if release == "1" {
		return first
	}
	second := stored(fields{"gigabytes": {Type: schema.TypeInt, Required: true}}, hooks{
		loaded: func(_ *schema.ResourceData, object record) error { return toGigabytes(object) },
	})
	second.SchemaVersion = 1
	second.StateUpgraders = []schema.StateUpgrader{{
		Version: 0,
		Type:    first.CoreConfigSchema().ImpliedType(),
		Upgrade: func(_ context.Context, state record, _ any) (record, error) { return state, toGigabytes(state) },
	}}
	return second
}
