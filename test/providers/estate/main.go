// A provider in two releases for rehearsals. Each of its types meets the second release in one way, and it logs every
// write, so that a test can ask what an upgrade really did.
package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
)

// Set by the linker.
var release = "1"

func main() {
	plugin.Serve(&plugin.ServeOpts{ProviderFunc: func() *schema.Provider {
		return &schema.Provider{
			Schema: map[string]*schema.Schema{
				"account": {Type: schema.TypeString, Optional: true, DefaultFunc: schema.EnvDefaultFunc("ESTATE_ACCOUNT", "main")},
			},
			ConfigureContextFunc: func(_ context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
				return account(d.Get("account").(string)), nil
			},
			ResourcesMap:   resources(release != "1"),
			DataSourcesMap: dataSources(release != "1"),
		}
	}})
}
