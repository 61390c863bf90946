package main

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

var forcesReplacement = schema.StringAttribute{
	Optional:      true,
	PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()},
}

// newAttributes has an attribute of every type, and of every way to get a value.
func newAttributes() resource.Resource {
	point := map[string]attr.Type{"label_text": types.StringType, "size": types.NumberType}
	return newStored("fw_attributes", schema.Schema{Attributes: attributes{
		"text":      schema.StringAttribute{Optional: true},
		"number":    schema.NumberAttribute{Optional: true},
		"integer":   schema.Int64Attribute{Optional: true},
		"fraction":  schema.Float64Attribute{Optional: true},
		"flag":      schema.BoolAttribute{Optional: true},
		"list_item": schema.ListAttribute{Optional: true, ElementType: types.StringType},
		"set_item":  schema.SetAttribute{Optional: true, ElementType: types.NumberType},
		"tags":      schema.MapAttribute{Optional: true, ElementType: types.StringType},
		"point":     schema.ObjectAttribute{Optional: true, AttributeTypes: point},
		"rows":      schema.ListAttribute{Optional: true, ElementType: types.ListType{ElemType: types.NumberType}},
		"point_map": schema.MapAttribute{Optional: true, ElementType: types.ObjectType{AttrTypes: point}},
		"point_set": schema.SetAttribute{Optional: true, ElementType: types.ObjectType{AttrTypes: point}},
		"anything":  schema.DynamicAttribute{Optional: true},
		"password":  schema.StringAttribute{Optional: true, Sensitive: true},
		"legacy":    schema.StringAttribute{Optional: true, DeprecationMessage: "Use text instead."},
		"zone":      forcesReplacement,
		"port":      schema.Int64Attribute{Optional: true, Computed: true, Default: int64default.StaticInt64(80)},
		"chosen":    schema.StringAttribute{Optional: true, Computed: true},
		"etag":      schema.StringAttribute{Computed: true},
		"addresses": schema.ListAttribute{Computed: true, ElementType: types.StringType},
	}})
}

func member() attributes {
	return attributes{
		"value":  schema.StringAttribute{Optional: true},
		"zone":   forcesReplacement,
		"chosen": schema.StringAttribute{Optional: true, Computed: true},
	}
}

// withDefault is kept out of sets, where the framework cannot tell which member a default belongs to.
func withDefault(of attributes) attributes {
	of["mode"] = schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString("auto")}
	return of
}

// newNested has a nested attribute of every mode, each with a list inside.
func newNested() resource.Resource {
	outer := func() attributes {
		of := member()
		of["inner"] = schema.ListNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: member()}}
		return of
	}
	ordered := schema.NestedAttributeObject{Attributes: withDefault(outer())}
	return newStored("fw_nested", schema.Schema{Attributes: attributes{
		"single": schema.SingleNestedAttribute{Optional: true, Attributes: withDefault(outer())},
		"list":   schema.ListNestedAttribute{Optional: true, NestedObject: ordered},
		"set":    schema.SetNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: outer()}},
		"map":    schema.MapNestedAttribute{Optional: true, NestedObject: ordered},
		"chosen": schema.SingleNestedAttribute{Optional: true, Computed: true, Attributes: attributes{
			"value":  schema.StringAttribute{Optional: true, Computed: true},
			"chosen": schema.StringAttribute{Optional: true, Computed: true},
		}},
	}})
}

// newBlocks has a block of every mode that the framework offers, each with a list inside.
func newBlocks() resource.Resource {
	inner := map[string]schema.Block{"inner": schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: member()}}}
	return newStored("fw_blocks", schema.Schema{Attributes: attributes{}, Blocks: map[string]schema.Block{
		"single": schema.SingleNestedBlock{Attributes: withDefault(member()), Blocks: inner},
		"list":   schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: withDefault(member()), Blocks: inner}},
		"set":    schema.SetNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: member(), Blocks: inner}},
	}})
}
