package main

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	listschema "github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"tfmux.test/providers/values"
)

// object insists on getting its private state back, and has an identity, a write-only attribute and timeouts.
type object struct{ stored }

func newObject() resource.Resource {
	duration := schema.StringAttribute{Optional: true}
	return object{newStored("fw_object", schema.Schema{
		Attributes: attributes{
			"value":         schema.StringAttribute{Optional: true},
			"zone":          forcesReplacement,
			"fail":          schema.StringAttribute{Optional: true, Description: "`create` or `update`: does it, then reports an error."},
			"secret":        schema.StringAttribute{Optional: true, WriteOnly: true},
			"secret_length": schema.Int64Attribute{Computed: true},
			"serial":        schema.Int64Attribute{Computed: true, Description: "Always 2^53 + 1."},
		},
		Blocks: map[string]schema.Block{
			"timeouts": schema.SingleNestedBlock{Attributes: attributes{"create": duration, "update": duration, "delete": duration}},
		},
	})}
}

func (object) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true},
	}
}

func identify(ctx context.Context, identity *tfsdk.ResourceIdentity, state tftypes.Value) diag.Diagnostics {
	return identity.SetAttribute(ctx, path.Root("name"), text(state, "id"))
}

type privateState interface {
	GetKey(context.Context, string) ([]byte, diag.Diagnostics)
}

func requireReceipt(ctx context.Context, private privateState, diags *diag.Diagnostics) bool {
	if receipt, _ := private.GetKey(ctx, "receipt"); receipt == nil {
		diags.AddError("Private state was lost", "fw_object did not get back the private state that it returned.")
	}
	return !diags.HasError()
}

func complete(planned tftypes.Value, config tfsdk.Config) tftypes.Value {
	object := values.Attributes(planned)
	object["secret_length"] = tftypes.NewValue(tftypes.Number, len(text(config.Raw, "secret")))
	object["serial"] = tftypes.NewValue(tftypes.Number, int64(1<<53+1))
	return tftypes.NewValue(planned.Type(), object)
}

func failOnRequest(planned tftypes.Value, operation string, diags *diag.Diagnostics) {
	if text(planned, "fail") == operation {
		diags.AddError("Failed on request", fmt.Sprintf("The %s was done, and then failed.", operation))
	}
}

func (r object) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	req.Plan.Raw = complete(req.Plan.Raw, req.Config)
	r.stored.Create(ctx, req, resp)
	resp.Diagnostics.Append(identify(ctx, resp.Identity, resp.State.Raw)...)
	failOnRequest(req.Plan.Raw, "create", &resp.Diagnostics)
}

func (r object) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if requireReceipt(ctx, req.Private, &resp.Diagnostics) {
		r.stored.Read(ctx, req, resp)
		resp.Diagnostics.Append(identify(ctx, resp.Identity, req.State.Raw)...)
	}
}

func (r object) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	if requireReceipt(ctx, req.Private, &resp.Diagnostics) {
		req.Plan.Raw = complete(req.Plan.Raw, req.Config)
		r.stored.Update(ctx, req, resp)
		resp.Diagnostics.Append(identify(ctx, resp.Identity, resp.State.Raw)...)
		failOnRequest(req.Plan.Raw, "update", &resp.Diagnostics)
	}
}

func (r object) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if requireReceipt(ctx, req.Private, &resp.Diagnostics) {
		r.stored.Delete(ctx, req, resp)
	}
}

func (object) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughWithIdentity(ctx, path.Root("id"), path.Root("name"), req, resp)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, "receipt", []byte(`"imported"`))...)
}

func (object) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema.Attributes = map[string]listschema.Attribute{"prefix": listschema.StringAttribute{Optional: true}}
}

func (r object) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	stream.Results = func(push func(list.ListResult) bool) {
		for _, name := range store.Names(text(req.Config.Raw, "prefix")) {
			result := req.NewListResult(ctx)
			result.DisplayName = name
			if state, err := r.load(ctx, name); !failed(&result.Diagnostics, err) {
				result.Diagnostics.Append(identify(ctx, result.Identity, state)...)
				if req.IncludeResource {
					result.Resource.Raw = state
				}
			}
			if !push(result) {
				return
			}
		}
	}
}
