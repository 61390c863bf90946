// Command static is a Pulumi provider on the classic bridge, as pulumi-aws is. It serves early forms of
// three types of the sdk test provider, so that tests can start from state that this bridge really wrote.
package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	sdkv2 "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfshim/sdk-v2"
)

type fields = map[string]*schema.Schema

const packageSchema = `{
  "name": "sdk",
  "meta": {"moduleFormat": "(.*)(?:/[^/]*)"},
  "config": {"variables": {"dir": {"type": "string"}}},
  "provider": {"inputProperties": {"dir": {"type": "string"}}},
  "resources": {
    "sdk:storage/disk:Disk": {"inputProperties": {"name": {"type": "string"}, "size": {"type": "string"}}},
    "sdk:storage/bucketObject:BucketObject": {
      "inputProperties": {"name": {"type": "string"}, "value": {"type": "string"}}
    },
    "sdk:index/blocks:Blocks": {
      "inputProperties": {"name": {"type": "string"}, "one": {"$ref": "pulumi.json#/Any"}, "lists": {"$ref": "pulumi.json#/Any"}}
    }
  }
}`

// stored writes an object where the sdk test provider will find it.
func stored(own fields) *schema.Resource {
	own["name"] = &schema.Schema{Type: schema.TypeString, Required: true, ForceNew: true}
	own["revision"] = &schema.Schema{Type: schema.TypeInt, Computed: true}
	nothing := func(context.Context, *schema.ResourceData, any) diag.Diagnostics { return nil }
	create := func(_ context.Context, d *schema.ResourceData, dir any) diag.Diagnostics {
		d.SetId(d.Get("name").(string))
		if err := d.Set("revision", 1); err != nil {
			return diag.FromErr(err)
		}
		object := map[string]any{}
		for name := range own {
			object[name] = d.Get(name)
		}
		text, err := json.Marshal(object)
		if err != nil {
			return diag.FromErr(err)
		}
		return diag.FromErr(os.WriteFile(filepath.Join(dir.(string), d.Id()+".json"), text, 0o644))
	}
	return &schema.Resource{Schema: own, CreateContext: create, ReadContext: nothing, UpdateContext: nothing, DeleteContext: nothing}
}

func main() {
	text := func() *schema.Schema { return &schema.Schema{Type: schema.TypeString, Optional: true} }
	member := &schema.Resource{Schema: fields{
		"value": text(),
		"mode":  {Type: schema.TypeString, Optional: true, Default: "auto"},
	}}
	object := stored(fields{"value": text()})
	object.Timeouts = &schema.ResourceTimeout{Delete: schema.DefaultTimeout(7 * time.Minute)}
	provider := &schema.Provider{
		Schema: fields{"dir": text()},
		ConfigureContextFunc: func(_ context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
			return d.Get("dir"), nil
		},
		ResourcesMap: map[string]*schema.Resource{
			"sdk_disk":   stored(fields{"size": {Type: schema.TypeString, Required: true}}),
			"sdk_object": object,
			"sdk_blocks": stored(fields{
				"one":  {Type: schema.TypeList, Optional: true, MaxItems: 1, Elem: member},
				"list": {Type: schema.TypeList, Optional: true, Elem: member},
			}),
		},
	}
	info := tfbridge.ProviderInfo{
		P:                   sdkv2.NewProvider(provider),
		Name:                "sdk",
		Version:             "1.0.0",
		EnableRawStateDelta: true,
		Resources: map[string]*tfbridge.ResourceInfo{
			"sdk_disk":   {Tok: "sdk:storage/disk:Disk"},
			"sdk_object": {Tok: "sdk:storage/bucketObject:BucketObject"},
			"sdk_blocks": {Tok: "sdk:index/blocks:Blocks"},
		},
	}
	info.SetAutonaming(255, "-")
	tfbridge.Main("sdk", "1.0.0", info, []byte(packageSchema))
}
