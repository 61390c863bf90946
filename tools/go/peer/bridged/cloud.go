package main

import (
	"context"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	shim "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfshim"
	sdkv2 "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfshim/sdk-v2"
)

// pick gives the value for this release.
func pick[T any](first, second T) T {
	if isNew {
		return second
	}
	return first
}

func forcing(kind schema.ValueType) *schema.Schema {
	return &schema.Schema{Type: kind, Optional: true, ForceNew: true}
}

func block(most int, own fields) *schema.Schema {
	return &schema.Schema{Type: schema.TypeList, Optional: true, MaxItems: most, Elem: &schema.Resource{Schema: own}}
}

func textMap(computed bool) *schema.Schema {
	return &schema.Schema{Type: schema.TypeMap, Optional: true, Computed: computed, Elem: &schema.Schema{Type: schema.TypeString}}
}

// inAccount is a type that journals each call with its kind, and the account that the provider's role is in.
func inAccount(kind string, own fields) *schema.Resource {
	own["name"] = &schema.Schema{Type: schema.TypeString, Required: true, ForceNew: true}
	own["note"] = text()
	call := func(what string) func(context.Context, *schema.ResourceData, any) diag.Diagnostics {
		return func(_ context.Context, d *schema.ResourceData, account any) diag.Diagnostics {
			d.SetId(d.Get("name").(string))
			note(what, kind, d.Id(), "in", account.(string))
			if own["fingerprint"] != nil {
				must(0, d.Set("fingerprint", pick("md5:", "sha256:")+d.Id()))
			}
			return nil
		}
	}
	return &schema.Resource{
		Schema:        own,
		CreateContext: call("create"),
		ReadContext:   call("read"),
		UpdateContext: call("update"),
		DeleteContext: call("delete"),
	}
}

// addTagsAll puts the provider's default tags and the resource's own into the checked inputs.
func addTagsAll(_ context.Context, inputs, settings resource.PropertyMap) (resource.PropertyMap, error) {
	all := resource.PropertyMap{}
	for _, holder := range []resource.PropertyValue{settings["defaultTags"], resource.NewProperty(inputs)} {
		if holder.IsObject() && holder.ObjectValue()["tags"].IsObject() {
			maps.Copy(all, holder.ObjectValue()["tags"].ObjectValue())
		}
	}
	result := inputs.Copy()
	if len(all) > 0 {
		result["tagsAll"] = resource.NewProperty(all)
	}
	return result, nil
}

// cloud changes between its releases in the ways that @pulumi/aws does between 6 and 7.
func cloud() tfbridge.ProviderInfo {
	bucket := func() *schema.Resource { return inAccount("bucket", fields{"policy": text()}) }
	address := fields{"domain": text()}
	storage := fields{"size": text()}
	if isNew {
		storage["encrypted"] = &schema.Schema{Type: schema.TypeBool, Optional: true, ForceNew: true, Default: true}
	} else {
		address["pool"] = forcing(schema.TypeString)
	}
	resources := map[string]*schema.Resource{
		"cloud_bucket": bucket(),
		// In the second release this name is only the deprecated token of cloud_bucket.
		"cloud_bucket_legacy": pick(inAccount("legacy-bucket", fields{"acl": text()}), bucket()),
		"cloud_queue":         inAccount("queue", fields{"tags": textMap(false), "tags_all": textMap(true)}),
		"cloud_address":       inAccount("address", address),
		"cloud_database":      inAccount("database", fields{"storage": block(1, storage)}),
		"cloud_disk":          inAccount("disk", fields{"tier": forcing(schema.TypeString)}),
		"cloud_key":           inAccount("key", fields{"fingerprint": {Type: schema.TypeString, Computed: true}}),
	}
	type overrides = map[string]*tfbridge.SchemaInfo
	infos := map[string]*tfbridge.ResourceInfo{
		pick("cloud_bucket_legacy", "cloud_bucket"): {Tok: "cloud:index/bucket:Bucket"},
		pick("cloud_bucket", "cloud_bucket_legacy"): {Tok: "cloud:index/bucketV2:BucketV2"},
		"cloud_queue": {
			Tok:              "cloud:index/queue:Queue",
			PreCheckCallback: addTagsAll,
			Fields:           overrides{"tags_all": {MarkAsComputedOnly: tfbridge.True(), MarkAsOptional: tfbridge.False()}},
		},
		"cloud_address":  {Tok: "cloud:index/address:Address"},
		"cloud_database": {Tok: "cloud:index/database:Database"},
		// This default is in the Pulumi schema, so an SDK sends it as if the program had written it.
		"cloud_disk": {
			Tok:    "cloud:index/disk:Disk",
			Fields: overrides{"tier": {Default: &tfbridge.DefaultInfo{Value: pick("silver", "gold")}}},
		},
		"cloud_key": {Tok: "cloud:index/key:Key"},
	}
	if !isNew {
		resources["cloud_vault"] = inAccount("vault", fields{})
		infos["cloud_vault"] = &tfbridge.ResourceInfo{Tok: "cloud:index/vault:Vault"}
	}
	provider := &schema.Provider{
		Schema: fields{
			// Pulumi names one block assumeRole, and a list of them assumeRoles.
			"assume_role":  block(pick(1, 0), fields{"role_arn": text(), "session_name": text()}),
			"default_tags": block(1, fields{"tags": textMap(false)}),
			"region":       text(),
			"site":         text(),
		},
		ConfigureContextFunc: func(_ context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
			account := "ambient"
			for _, role := range d.Get("assume_role").([]any) {
				account = role.(map[string]any)["role_arn"].(string)
			}
			return account, nil
		},
		ResourcesMap: resources,
	}
	replaces := func() *tfbridge.SchemaInfo { return &tfbridge.SchemaInfo{ForcesProviderReplace: tfbridge.True()} }
	return tfbridge.ProviderInfo{
		P:         sdkv2.NewProvider(provider),
		Resources: infos,
		Config:    overrides{"region": replaces(), "site": replaces()},
		// Each release writes the site in its own way, and a changed site replaces the provider.
		PreConfigureCallback: func(settings resource.PropertyMap, _ shim.ResourceConfig) error {
			if site := settings["site"]; site.IsString() {
				settings["site"] = resource.NewProperty(pick(strings.ToLower, strings.ToUpper)(site.StringValue()))
			}
			return nil
		},
	}
}
