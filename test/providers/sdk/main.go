// Command sdk is a protocol 5 test provider built on terraform-plugin-sdk/v2.
package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"

	"tfmux.test/providers/remote"
)

// release is "1" or "2", set by the linker. Only sdk_disk differs.
var release = "1"

type fields = map[string]*schema.Schema

func provider() *schema.Provider {
	return &schema.Provider{
		Schema: fields{
			"dir":     {Type: schema.TypeString, Optional: true, Description: "The folder that holds the objects."},
			"retries": {Type: schema.TypeInt, Optional: true, Default: 3},
			"proxy": {Type: schema.TypeList, Optional: true, MaxItems: 1, Elem: &schema.Resource{Schema: fields{
				"url": optionalString(),
			}}},
		},
		ProviderMetaSchema: fields{"module": optionalString()},
		ConfigureContextFunc: func(_ context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
			return remote.At(d.Get("dir").(string)), nil
		},
		ResourcesMap: map[string]*schema.Resource{
			"sdk_attributes": attributes(),
			"sdk_blocks":     blocks(),
			"sdk_object":     object(),
			"sdk_disk":       disk(),
		},
		DataSourcesMap: map[string]*schema.Resource{"sdk_object": objectData()},
	}
}

func main() { plugin.Serve(&plugin.ServeOpts{ProviderFunc: provider}) }
