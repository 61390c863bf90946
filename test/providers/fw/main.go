// Command fw is a protocol 6 test provider built on terraform-plugin-framework.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/metaschema"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"tfmux.test/providers/remote"
)

// release is "1" or "2", set by the linker. Only fw_disk differs.
var release = "1"

var store remote.Store

type fw struct{}

func (fw) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "fw"
}

func (fw) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"dir":    schema.StringAttribute{Optional: true, Description: "The folder that holds the objects."},
		"token":  schema.StringAttribute{Optional: true, Sensitive: true},
		"labels": schema.MapAttribute{Optional: true, ElementType: types.StringType},
	}
}

func (fw) MetaSchema(_ context.Context, _ provider.MetaSchemaRequest, resp *provider.MetaSchemaResponse) {
	resp.Schema.Attributes = map[string]metaschema.Attribute{"module": metaschema.StringAttribute{Optional: true}}
}

func (fw) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var dir types.String
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("dir"), &dir)...)
	store = remote.At(dir.ValueString())
}

func (fw) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{newAttributes, newNested, newBlocks, newObject, newDisk, newVolume}
}

func (fw) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource { return objectData{} }}
}

func (fw) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return join{} }}
}

func (fw) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return lease{} }}
}

func (fw) ListResources(context.Context) []func() list.ListResource {
	return []func() list.ListResource{func() list.ListResource { return newObject().(object) }}
}

func (fw) Actions(context.Context) []func() action.Action {
	return []func() action.Action{func() action.Action { return touch{} }}
}

func main() {
	options := providerserver.ServeOpts{Address: "registry.terraform.io/hashicorp/fw"}
	if err := providerserver.Serve(context.Background(), func() provider.Provider { return fw{} }, options); err != nil {
		log.Fatal(err)
	}
}
