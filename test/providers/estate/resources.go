package main

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"
)

type attributes = map[string]*schema.Schema

// resource has a fixed name, a note that is updated in place, a key that forces a replacement, and a computed ref.
// After each read, `finish` may change what was read.
func resource(more attributes, finish func(*schema.ResourceData)) *schema.Resource {
	all := attributes{
		"name": {Type: schema.TypeString, Required: true, ForceNew: true},
		"note": {Type: schema.TypeString, Optional: true},
		"key":  {Type: schema.TypeString, Optional: true, ForceNew: true},
		"ref":  {Type: schema.TypeString, Computed: true},
	}
	for name, attribute := range more {
		all[name] = attribute
	}
	read := func(_ context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
		found := meta.(account).read(d.Id())
		if found == nil {
			d.SetId("")
			return nil
		}
		for name, value := range found {
			if all[name] != nil {
				_ = d.Set(name, value)
			}
		}
		_ = d.Set("ref", "ref-"+d.Id())
		if finish != nil {
			finish(d)
		}
		return nil
	}
	write := func(call string) func(context.Context, *schema.ResourceData, any) diag.Diagnostics {
		return func(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
			values := object{}
			for name, attribute := range all {
				if value, isSet := d.GetOk(name); isSet && attribute.Optional {
					values[name] = value
				}
			}
			d.SetId(d.Get("name").(string))
			if err := meta.(account).write(call, d.Id(), values); err != nil {
				return diag.FromErr(err)
			}
			defer d.SetId(d.Id())
			return read(ctx, d, meta)
		}
	}
	return &schema.Resource{
		Schema:        all,
		CreateContext: write("create"),
		ReadContext:   read,
		UpdateContext: write("update"),
		DeleteContext: func(_ context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
			return diag.FromErr(meta.(account).write("delete", d.Id(), nil))
		},
	}
}

func resources(isNew bool) map[string]*schema.Resource {
	text := func() *schema.Schema { return &schema.Schema{Type: schema.TypeString, Optional: true} }
	computed := func() *schema.Schema { return &schema.Schema{Type: schema.TypeString, Computed: true} }
	endpoint := func(fields attributes, values object) *schema.Resource {
		list := &schema.Schema{Type: schema.TypeList, Computed: true, Elem: &schema.Resource{Schema: fields}}
		return resource(attributes{"endpoints": list}, func(d *schema.ResourceData) {
			_ = d.Set("endpoints", []any{map[string]any(values)})
		})
	}
	if !isNew {
		all := map[string]*schema.Resource{
			"estate_plain":   resource(attributes{"label": text()}, nil),
			"estate_strict":  resource(attributes{"size": text(), "legacy": text()}, nil),
			"estate_grown":   endpoint(attributes{"host": computed()}, object{"host": "h"}),
			"estate_blanked": resource(attributes{"limit": computed()}, func(d *schema.ResourceData) { _ = d.Set("limit", "") }),
		}
		for _, name := range []string{"upgraded", "guarded", "tiered", "respelled", "lost", "cased", "hidden"} {
			all["estate_"+name] = resource(nil, nil)
		}
		return all
	}

	label, size, note, ref := text(), text(), text(), computed()
	label.Deprecated = "label is deprecated. Use note."
	size.ValidateFunc = validation.StringInSlice([]string{"small", "large"}, false)
	note.StateFunc = func(value any) string { return strings.ToUpper(value.(string)) }
	ref.Sensitive = true
	upgraded := resource(attributes{"region": computed()}, func(d *schema.ResourceData) { _ = d.Set("region", "north") })
	upgraded.SchemaVersion = 1
	upgraded.StateUpgraders = []schema.StateUpgrader{{
		Type: resource(nil, nil).CoreConfigSchema().ImpliedType(),
		Upgrade: func(_ context.Context, state map[string]any, _ any) (map[string]any, error) {
			return state, nil
		},
	}}
	blanked := resource(attributes{"limit": {Type: schema.TypeInt, Computed: true}}, nil)
	blanked.SchemaVersion = 1
	blanked.StateUpgraders = []schema.StateUpgrader{{
		Type: resource(attributes{"limit": computed()}, nil).CoreConfigSchema().ImpliedType(),
		Upgrade: func(_ context.Context, state map[string]any, _ any) (map[string]any, error) {
			delete(state, "limit")
			return state, nil
		},
	}}
	return map[string]*schema.Resource{
		// These three change nothing: an argument is deprecated, the state is upgraded, and "" becomes a null number.
		"estate_plain":    resource(attributes{"label": label}, nil),
		"estate_upgraded": upgraded,
		"estate_blanked":  blanked,
		// A new default is written in place, or forces a replacement.
		"estate_guarded": resource(attributes{"guarded": {Type: schema.TypeBool, Optional: true, Default: true}}, nil),
		"estate_tiered":  resource(attributes{"tier": {Type: schema.TypeString, Optional: true, ForceNew: true, Default: "gold"}}, nil),
		// These matter only to what depends on them.
		"estate_respelled": resource(nil, func(d *schema.ResourceData) { _ = d.Set("ref", "ref/"+d.Id()) }),
		"estate_grown":     endpoint(attributes{"host": computed(), "port": computed()}, object{"host": "h", "port": "443"}),
		"estate_hidden":    resource(attributes{"ref": ref}, nil),
		// These matter only with some arguments: `legacy` is now `modern`, sizes are checked, and a note is in capitals.
		"estate_strict": resource(attributes{"size": size, "modern": text()}, nil),
		"estate_cased":  resource(attributes{"note": note}, nil),
		"estate_lost":   resource(nil, func(d *schema.ResourceData) { d.SetId("") }),
	}
}

func dataSources(isNew bool) map[string]*schema.Resource {
	lookup := func(separator string) *schema.Resource {
		return &schema.Resource{
			Schema: attributes{
				"name": {Type: schema.TypeString, Required: true},
				"ref":  {Type: schema.TypeString, Computed: true},
			},
			ReadContext: func(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
				d.SetId(d.Get("name").(string))
				return diag.FromErr(d.Set("ref", "found"+separator+d.Id()))
			},
		}
	}
	moving := lookup("-")
	if isNew {
		moving = lookup("/")
	}
	return map[string]*schema.Resource{"estate_steady": lookup("-"), "estate_moving": moving}
}
