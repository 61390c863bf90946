package main

import (
	"context"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	sdkv2 "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfshim/sdk-v2"
)

type fields = map[string]*schema.Schema

func text() *schema.Schema { return &schema.Schema{Type: schema.TypeString, Optional: true} }

// journaled is a type whose objects exist only as lines of the journal. Its ID is the attribute key.
func journaled(key string, own fields) *schema.Resource {
	own[key] = &schema.Schema{Type: schema.TypeString, Required: true, ForceNew: true}
	write := func(what string) func(context.Context, *schema.ResourceData, any) diag.Diagnostics {
		return func(_ context.Context, d *schema.ResourceData, role any) diag.Diagnostics {
			d.SetId(d.Get(key).(string))
			line := []string{what, d.Id(), "as", role.(string)}
			if path, ok := d.GetOk("filename"); ok && what == "create" {
				line = append(line, "with", string(must(os.ReadFile(path.(string)))))
			}
			note(line...)
			if own["region"] != nil && what != "delete" {
				must(0, d.Set("region", "north"))
			}
			if _, fails := d.GetOk("fail"); fails && what == "create" {
				must(0, d.Set("report", strings.Repeat("Some 100% of it. ", 20_000)))
				return diag.Errorf("it never became ready")
			}
			return nil
		}
	}
	return &schema.Resource{
		Schema:        own,
		CreateContext: write("create"),
		ReadContext:   write("read"),
		UpdateContext: write("update"),
		DeleteContext: write("delete"),
		Importer:      &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
	}
}

func shop() tfbridge.ProviderInfo {
	secret := &schema.Schema{Type: schema.TypeString, Optional: true, Sensitive: true}
	bucket := journaled("name", fields{"description": text(), "password": secret, "fail": text()})
	bucket.Schema["report"] = &schema.Schema{Type: schema.TypeString, Computed: true}
	server := journaled("server_name", fields{"filename": text(), "size": text()})
	queue := journaled("name", fields{"label": text()})
	topic := journaled("name", fields{"title": text()})
	role, bucketName, recase := "role", "BucketV2", strings.ToLower
	if isNew {
		role, bucketName, recase = "login", "Bucket", strings.ToUpper
		// As AWS 6 did, it adds an attribute that only a read fills in.
		bucket.Schema["region"] = &schema.Schema{Type: schema.TypeString, Optional: true, Computed: true}
		bucket.CustomizeDiff = func(_ context.Context, d *schema.ResourceDiff, _ any) error { return d.SetNew("region", "north") }
		server.Schema["tier"] = &schema.Schema{Type: schema.TypeString, Optional: true, ForceNew: true, Default: "gold"}
		server.Schema["spot"] = text()
	} else {
		topic.Schema["fifo"] = &schema.Schema{Type: schema.TypeBool, Optional: true, Deprecated: "Every topic keeps its order now."}
	}
	provider := &schema.Provider{
		Schema: fields{role: text()},
		ConfigureContextFunc: func(_ context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
			return "[" + d.Get(role).(string) + "]", nil
		},
		ResourcesMap: map[string]*schema.Resource{"shop_bucket": bucket, "shop_server": server, "shop_queue": queue, "shop_topic": topic},
		DataSourcesMap: map[string]*schema.Resource{"shop_release": {
			Schema: fields{"number": {Type: schema.TypeString, Computed: true}},
			ReadContext: func(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
				d.SetId(version)
				return diag.FromErr(d.Set("number", version))
			},
		}},
	}
	type overrides = map[string]*tfbridge.SchemaInfo
	info := tfbridge.ProviderInfo{
		P: sdkv2.NewProvider(provider),
		Resources: map[string]*tfbridge.ResourceInfo{
			"shop_bucket": {
				Tok:    tfbridge.MakeResource("shop", "index", bucketName),
				Fields: overrides{"description": {Default: &tfbridge.DefaultInfo{Value: "Managed by Pulumi"}}},
			},
			"shop_server": {Tok: "shop:index/server:Server", Fields: overrides{
				"server_name": tfbridge.AutoName("name", 64, "-"),
				"filename":    {Name: "code", Asset: &tfbridge.AssetTranslation{Kind: tfbridge.FileAsset}},
			}},
			"shop_queue": {
				Tok: "shop:index/queue:Queue",
				PreCheckCallback: func(_ context.Context, inputs, _ resource.PropertyMap) (resource.PropertyMap, error) {
					if label := inputs["label"]; label.IsString() {
						inputs["label"] = resource.NewProperty(recase(label.StringValue()))
					}
					return inputs, nil
				},
			},
			"shop_topic": {Tok: "shop:index/topic:Topic"},
		},
		DataSources: map[string]*tfbridge.DataSourceInfo{"shop_release": {Tok: "shop:index/getRelease:getRelease"}},
	}
	info.SetAutonaming(255, "-")
	return info
}
