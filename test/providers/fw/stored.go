package main

import (
	"context"
	"fmt"
	"math/big"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"tfmux.test/providers/values"
)

type attributes = map[string]schema.Attribute

// stored is a resource of any schema whose remote object is its whole state.
// Computed values depend on the revision, which each update raises.
type stored struct {
	typeName string
	schema   schema.Schema
}

func newStored(typeName string, s schema.Schema) stored {
	s.Attributes["name"] = schema.StringAttribute{
		Required:      true,
		PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()},
	}
	s.Attributes["id"] = schema.StringAttribute{
		Computed:      true,
		PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()},
	}
	s.Attributes["revision"] = schema.Int64Attribute{Computed: true}
	return stored{typeName, s}
}

func failed(diags *diag.Diagnostics, err error) bool {
	if err != nil {
		diags.AddError("The store failed", err.Error())
	}
	return err != nil
}

func text(object tftypes.Value, name string) string {
	return values.As[string](values.Attributes(object)[name])
}

func revision(state tftypes.Value) int64 {
	n, _ := values.As[*big.Float](values.Attributes(state)["revision"]).Int64()
	return n
}

func receipt(state tftypes.Value) []byte { return fmt.Appendf(nil, `"revision-%d"`, revision(state)) }

func (r stored) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.typeName
}

func (r stored) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.schema
}

func (r stored) save(ctx context.Context, planned tftypes.Value, revision int64, state *tfsdk.State, diags *diag.Diagnostics) {
	object := values.Attributes(planned)
	object["id"] = object["name"]
	filled, err := values.Fill(tftypes.NewValue(planned.Type(), object), revision)
	if failed(diags, err) {
		return
	}
	state.Raw = filled
	failed(diags, store.Put(text(filled, "id"), values.Plain(filled, r.schema.Type().TerraformType(ctx))))
}

func (r stored) load(ctx context.Context, id string) (tftypes.Value, error) {
	of := r.schema.Type().TerraformType(ctx)
	object, err := store.Get(id)
	if object == nil {
		return tftypes.NewValue(of, nil), err
	}
	return values.Parse(object, of)
}

func (r stored) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.save(ctx, req.Plan.Raw, 1, &resp.State, &resp.Diagnostics)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, "receipt", receipt(resp.State.Raw))...)
}

func (r stored) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if state, err := r.load(ctx, text(req.State.Raw, "id")); !failed(&resp.Diagnostics, err) {
		resp.State.Raw = state
	}
}

func (r stored) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.save(ctx, req.Plan.Raw, revision(req.State.Raw)+1, &resp.State, &resp.Diagnostics)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, "receipt", receipt(resp.State.Raw))...)
}

func (r stored) Delete(_ context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	failed(&resp.Diagnostics, store.Delete(text(req.State.Raw, "id")))
}

func (r stored) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("id"), req, resp)
}
