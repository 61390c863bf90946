// Command raw is a protocol 6 test provider whose resource types come from the JSON file named by
// RAW_PROVIDER_SCHEMAS. It speaks the protocol directly, so it can have shapes that neither SDK offers:
// map and group blocks, and tuples. It plans what was proposed, and has no remote objects.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	proto "github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"tfmux.test/providers/values"
)

type ctx = context.Context

// raw leaves the calls that it has no use for to the nil interface.
type raw struct {
	proto.ProviderServer
	blocks map[string]*block
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r raw) valueType(name string) tftypes.Type { return r.blocks[name].proto().ValueType() }

func encode(of tftypes.Type, value tftypes.Value) *proto.DynamicValue {
	encoded := must(proto.NewDynamicValue(of, value))
	return &encoded
}

func (r raw) GetProviderSchema(ctx, *proto.GetProviderSchemaRequest) (*proto.GetProviderSchemaResponse, error) {
	schemas := map[string]*proto.Schema{}
	for name, block := range r.blocks {
		schemas[name] = &proto.Schema{Block: block.proto()}
	}
	return &proto.GetProviderSchemaResponse{Provider: &proto.Schema{Block: &proto.SchemaBlock{}}, ResourceSchemas: schemas}, nil
}

func (raw) GetResourceIdentitySchemas(ctx, *proto.GetResourceIdentitySchemasRequest) (*proto.GetResourceIdentitySchemasResponse, error) {
	return &proto.GetResourceIdentitySchemasResponse{}, nil
}

func (raw) ValidateProviderConfig(ctx, *proto.ValidateProviderConfigRequest) (*proto.ValidateProviderConfigResponse, error) {
	return &proto.ValidateProviderConfigResponse{}, nil
}

func (raw) ConfigureProvider(ctx, *proto.ConfigureProviderRequest) (*proto.ConfigureProviderResponse, error) {
	return &proto.ConfigureProviderResponse{}, nil
}

func (raw) StopProvider(ctx, *proto.StopProviderRequest) (*proto.StopProviderResponse, error) {
	return &proto.StopProviderResponse{}, nil
}

func (r raw) ValidateResourceConfig(_ ctx, req *proto.ValidateResourceConfigRequest) (*proto.ValidateResourceConfigResponse, error) {
	_, err := req.Config.Unmarshal(r.valueType(req.TypeName))
	return &proto.ValidateResourceConfigResponse{}, err
}

func (r raw) UpgradeResourceState(_ ctx, req *proto.UpgradeResourceStateRequest) (*proto.UpgradeResourceStateResponse, error) {
	of := r.valueType(req.TypeName)
	return &proto.UpgradeResourceStateResponse{UpgradedState: encode(of, must(req.RawState.Unmarshal(of)))}, nil
}

func (raw) ReadResource(_ ctx, req *proto.ReadResourceRequest) (*proto.ReadResourceResponse, error) {
	return &proto.ReadResourceResponse{NewState: req.CurrentState, Private: req.Private}, nil
}

func (r raw) PlanResourceChange(_ ctx, req *proto.PlanResourceChangeRequest) (*proto.PlanResourceChangeResponse, error) {
	of := r.valueType(req.TypeName)
	planned := r.blocks[req.TypeName].markComputed(must(req.ProposedNewState.Unmarshal(of)))
	return &proto.PlanResourceChangeResponse{PlannedState: encode(of, planned), PlannedPrivate: []byte("planned")}, nil
}

func (r raw) ApplyResourceChange(_ ctx, req *proto.ApplyResourceChangeRequest) (*proto.ApplyResourceChangeResponse, error) {
	of := r.valueType(req.TypeName)
	state := must(values.Fill(must(req.PlannedState.Unmarshal(of)), 1))
	return &proto.ApplyResourceChangeResponse{NewState: encode(of, state), Private: []byte{0xff, 0x00, 0xfe}}, nil
}

func main() {
	var provider raw
	if err := json.Unmarshal(must(os.ReadFile(os.Getenv("RAW_PROVIDER_SCHEMAS"))), &provider.blocks); err != nil {
		log.Fatal(err)
	}
	if err := tf6server.Serve("registry.terraform.io/hashicorp/raw", func() proto.ProviderServer { return provider }); err != nil {
		log.Fatal(err)
	}
}
