package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"tfmux.test/providers/values"
)

// sized holds `gigabytes = 10` where release 1 of a disk held `size = "10GB"`.
type sized struct{ stored }

func newSized(typeName string, version int64) sized {
	return sized{newStored(typeName, schema.Schema{
		Version:    version,
		Attributes: attributes{"gigabytes": schema.Int64Attribute{Required: true}},
	})}
}

// convert reads a disk of either release.
func (r sized) convert(ctx context.Context, text []byte, diags *diag.Diagnostics) tftypes.Value {
	object := map[string]any{}
	failed(diags, json.Unmarshal(text, &object))
	object["id"] = object["name"]
	if size, ok := object["size"].(string); ok {
		object["gigabytes"] = json.Number(strings.TrimSuffix(size, "GB"))
	}
	if object["gigabytes"] == nil {
		diags.AddError("The disk has no size", fmt.Sprintf("%s was given state with neither size nor gigabytes.", r.typeName))
	}
	text, err := json.Marshal(object)
	failed(diags, err)
	state, err := values.Parse(text, r.schema.Type().TerraformType(ctx))
	failed(diags, err)
	return state
}

func (r sized) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	object, err := store.Get(text(req.State.Raw, "id"))
	if failed(&resp.Diagnostics, err) {
		return
	}
	if object == nil {
		resp.State.RemoveResource(ctx)
		return
	}
	resp.State.Raw = r.convert(ctx, object, &resp.Diagnostics)
}

type disk struct{ sized }

func newDisk() resource.Resource {
	if release == "1" {
		return newStored("fw_disk", schema.Schema{Attributes: attributes{"size": schema.StringAttribute{Required: true}}})
	}
	return disk{newSized("fw_disk", 1)}
}

func (r disk) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	upgrade := func(ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
		resp.State.Raw = r.convert(ctx, req.RawState.JSON, &resp.Diagnostics)
	}
	return map[int64]resource.StateUpgrader{0: {StateUpgrader: upgrade}}
}

// volume accepts a move from any provider's disk.
type volume struct{ sized }

func newVolume() resource.Resource { return volume{newSized("fw_volume", 0)} }

func (r volume) MoveState(context.Context) []resource.StateMover {
	move := func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		if strings.HasSuffix(req.SourceTypeName, "_disk") {
			resp.TargetState.Raw = r.convert(ctx, req.SourceRawState.JSON, &resp.Diagnostics)
		}
	}
	return []resource.StateMover{{StateMover: move}}
}
