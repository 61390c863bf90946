package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
)

// shelf has two sets of objects. The default finish of its boards changes with the second release, and that of its
// hooks does not.
type shelf struct{ item }

func (shelf) Metadata(_ context.Context, _ resource.MetadataRequest, r *resource.MetadataResponse) {
	r.TypeName = "mall_shelf"
}

func partsIn(finish string) schema.Attribute {
	return schema.SetNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
		"label":  schema.StringAttribute{Required: true},
		"finish": schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString(finish)},
	}}}
}

func (shelf) Schema(_ context.Context, _ resource.SchemaRequest, r *resource.SchemaResponse) {
	finish := "oak"
	if isNew {
		finish = "pine"
	}
	r.Schema.Attributes = map[string]schema.Attribute{
		"id":     schema.StringAttribute{Computed: true, PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()}},
		"boards": partsIn(finish),
		"hooks":  partsIn("brass"),
	}
}

func (shelf) Create(ctx context.Context, q resource.CreateRequest, r *resource.CreateResponse) {
	note("create", "shelf")
	r.State.Raw = q.Plan.Raw
	r.Diagnostics.Append(r.State.SetAttribute(ctx, path.Root("id"), "shelf")...)
}
