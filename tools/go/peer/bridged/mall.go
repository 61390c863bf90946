package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"

	pfbridge "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/pf/tfbridge"
	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
)

type mallProvider struct{}

func (mallProvider) Metadata(_ context.Context, _ provider.MetadataRequest, r *provider.MetadataResponse) {
	r.TypeName = "mall"
}
func (mallProvider) Schema(context.Context, provider.SchemaRequest, *provider.SchemaResponse) {}
func (mallProvider) Configure(context.Context, provider.ConfigureRequest, *provider.ConfigureResponse) {
}
func (mallProvider) DataSources(context.Context) []func() datasource.DataSource { return nil }
func (mallProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return item{} },
		func() resource.Resource { return shelf{} },
	}
}

// item's default size changes with the second release.
type item struct{}

type itemState struct {
	ID   types.String `tfsdk:"id"`
	Name types.String `tfsdk:"item_name"`
	Size types.Int64  `tfsdk:"size"`
	Note types.String `tfsdk:"note"`
}

func (item) Metadata(_ context.Context, _ resource.MetadataRequest, r *resource.MetadataResponse) {
	r.TypeName = "mall_item"
}

func (item) Schema(_ context.Context, _ resource.SchemaRequest, r *resource.SchemaResponse) {
	size := int64(1)
	if isNew {
		size = 2
	}
	r.Schema.Attributes = map[string]schema.Attribute{
		"id":        schema.StringAttribute{Computed: true, PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()}},
		"item_name": schema.StringAttribute{Required: true, PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()}},
		"size":      schema.Int64Attribute{Optional: true, Computed: true, Default: int64default.StaticInt64(size)},
		"note":      schema.StringAttribute{Optional: true},
	}
}

func (item) Create(ctx context.Context, q resource.CreateRequest, r *resource.CreateResponse) {
	var state itemState
	r.Diagnostics.Append(q.Plan.Get(ctx, &state)...)
	state.ID = state.Name
	note("create", state.ID.ValueString())
	r.Diagnostics.Append(r.State.Set(ctx, state)...)
}

func (item) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (item) Update(_ context.Context, q resource.UpdateRequest, r *resource.UpdateResponse) {
	note("update")
	r.State.Raw = q.Plan.Raw
}

func (item) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) { note("delete") }

func mall() tfbridge.ProviderInfo {
	return tfbridge.ProviderInfo{
		P: pfbridge.ShimProvider(mallProvider{}),
		Resources: map[string]*tfbridge.ResourceInfo{
			"mall_item": {
				Tok:    "mall:index/item:Item",
				Fields: map[string]*tfbridge.SchemaInfo{"item_name": tfbridge.AutoName("name", 64, "-")},
			},
			"mall_shelf": {Tok: "mall:index/shelf:Shelf"},
		},
	}
}
