package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"
	actionschema "github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	dataschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	ephemeralschema "github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"tfmux.test/providers/values"
)

// objectData reads the value of an object.
type objectData struct{}

func (objectData) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "fw_object"
}

func (objectData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Attributes = map[string]dataschema.Attribute{
		"name":  dataschema.StringAttribute{Required: true},
		"value": dataschema.StringAttribute{Computed: true},
	}
}

func (objectData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	object, err := store.Get(text(req.Config.Raw, "name"))
	if object == nil && err == nil {
		resp.Diagnostics.AddAttributeError(path.Root("name"), "No such object", "The store has no object of that name.")
	} else if !failed(&resp.Diagnostics, err) {
		resp.State.Raw, err = values.Parse(object, req.Config.Raw.Type())
		failed(&resp.Diagnostics, err)
	}
}

// join is the function join(separator, parts...), which refuses an empty part.
type join struct{}

func (join) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "join"
}

func (join) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary:           "Joins the parts with a separator.",
		Parameters:        []function.Parameter{function.StringParameter{Name: "separator"}},
		VariadicParameter: function.StringParameter{Name: "parts"},
		Return:            function.StringReturn{},
	}
}

func (join) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var separator string
	var parts []string
	if resp.Error = req.Arguments.Get(ctx, &separator, &parts); resp.Error != nil {
		return
	}
	for index, part := range parts {
		if part == "" {
			resp.Error = function.NewArgumentFuncError(int64(index+1), "A part cannot be empty.")
			return
		}
	}
	resp.Error = resp.Result.Set(ctx, strings.Join(parts, separator))
}

// lease is an ephemeral resource that asks for renewal every 200 ms. Its remote object says what happened to it.
type lease struct{}

type leaseRecord struct {
	Name     string `json:"name"`
	Renewals int    `json:"renewals"`
	Closed   bool   `json:"closed"`
}

const leaseTime = 200 * time.Millisecond

func (lease) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = "fw_lease"
}

func (lease) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema.Attributes = map[string]ephemeralschema.Attribute{
		"name":  ephemeralschema.StringAttribute{Required: true},
		"token": ephemeralschema.StringAttribute{Computed: true},
	}
}

func (lease) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	name := text(req.Config.Raw, "name")
	failed(&resp.Diagnostics, store.Put(name, leaseRecord{Name: name}))
	resp.Diagnostics.Append(resp.Result.SetAttribute(ctx, path.Root("token"), "token-for-"+name)...)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, "name", fmt.Appendf(nil, "%q", name))...)
	resp.RenewAt = time.Now().Add(leaseTime)
}

func changeLease(ctx context.Context, private privateState, change func(*leaseRecord)) error {
	var record leaseRecord
	name, _ := private.GetKey(ctx, "name")
	if err := json.Unmarshal(name, &record.Name); err != nil {
		return fmt.Errorf("the lease's private state was lost: %w", err)
	}
	object, err := store.Get(record.Name)
	if err == nil {
		err = json.Unmarshal(object, &record)
	}
	if err != nil {
		return err
	}
	change(&record)
	return store.Put(record.Name, record)
}

func (lease) Renew(ctx context.Context, req ephemeral.RenewRequest, resp *ephemeral.RenewResponse) {
	failed(&resp.Diagnostics, changeLease(ctx, req.Private, func(record *leaseRecord) { record.Renewals++ }))
	resp.RenewAt = time.Now().Add(leaseTime)
}

func (lease) Close(ctx context.Context, req ephemeral.CloseRequest, resp *ephemeral.CloseResponse) {
	failed(&resp.Diagnostics, changeLease(ctx, req.Private, func(record *leaseRecord) { record.Closed = true }))
}

// touch is an action that writes an object and reports progress.
type touch struct{}

func (touch) Metadata(_ context.Context, _ action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = "fw_touch"
}

func (touch) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema.Attributes = map[string]actionschema.Attribute{"name": actionschema.StringAttribute{Required: true}}
}

func (touch) Invoke(_ context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	name := text(req.Config.Raw, "name")
	resp.SendProgress(action.InvokeProgressEvent{Message: "Touching " + name})
	failed(&resp.Diagnostics, store.Put(name, map[string]bool{"touched": true}))
}
