// Command native is the static Pulumi package depot, written straight on the provider protocol. It takes its version
// from the plugin folder that it is started in. Release 1.0.0 knows no handshake, secrets or previews.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

var _, version, _ = strings.Cut(filepath.Base(filepath.Dir(os.Args[0])), "-v")

var isNew = version != "1.0.0"

const schema = `{"name": "depot", "version": %q, "pluginDownloadURL": %q, "resources": {"depot:index:Crate": {
	"inputProperties": {"content": {"type": "string"}}, "properties": {"content": {"type": "string"}}}}}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// note adds a line to the journal that BRIDGED_JOURNAL names.
func note(what ...string) {
	if path := os.Getenv("BRIDGED_JOURNAL"); path != "" {
		file := must(os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644))
		defer file.Close()
		fmt.Fprintln(file, version, strings.Join(what, " "))
	}
}

// understood gives properties as this release reads them: the first one takes a secret for its plain value.
func understood(properties *structpb.Struct) *structpb.Struct {
	for key, value := range properties.GetFields() {
		if inner := value.GetStructValue().GetFields()["value"]; inner != nil && !isNew {
			properties.Fields[key] = inner
		}
	}
	return properties
}

type depot struct {
	rpc.UnimplementedResourceProviderServer
}

func (d depot) Handshake(ctx context.Context, q *rpc.ProviderHandshakeRequest) (*rpc.ProviderHandshakeResponse, error) {
	if !isNew {
		return d.UnimplementedResourceProviderServer.Handshake(ctx, q)
	}
	return &rpc.ProviderHandshakeResponse{AcceptSecrets: true, AcceptResources: true}, nil
}

func (depot) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: version}, nil
}

func (depot) GetSchema(context.Context, *rpc.GetSchemaRequest) (*rpc.GetSchemaResponse, error) {
	return &rpc.GetSchemaResponse{Schema: fmt.Sprintf(schema, version, os.Getenv("DEPOT_SERVER"))}, nil
}

func (depot) Configure(_ context.Context, q *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	if !q.SendsOldInputs || !q.SendsOldInputsToDelete {
		return nil, errors.New("depot needs an engine that sends old inputs")
	}
	return &rpc.ConfigureResponse{AcceptSecrets: isNew, AcceptResources: isNew, SupportsPreview: isNew}, nil
}

func (depot) Check(_ context.Context, q *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	return &rpc.CheckResponse{Inputs: understood(q.News)}, nil
}

// Diff leaves it to the engine, unless the second release finds state that the first one wrote.
func (depot) Diff(_ context.Context, q *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	if isNew && q.Olds.GetFields()["format"] == nil {
		return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_SOME, Diffs: []string{"format"}}, nil
	}
	if isNew && proto.Equal(q.OldInputs, q.News) {
		return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_NONE}, nil
	}
	return &rpc.DiffResponse{}, nil
}

func stateOf(properties *structpb.Struct) *structpb.Struct {
	if isNew {
		properties.Fields["format"] = structpb.NewNumberValue(2)
	}
	return understood(properties)
}

func (depot) Create(_ context.Context, q *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	if !(isNew && q.Preview) {
		note("create", q.Name)
	}
	return &rpc.CreateResponse{Id: q.Name, Properties: stateOf(q.Properties), RefreshBeforeUpdate: true}, nil
}

func (depot) Read(_ context.Context, q *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	return &rpc.ReadResponse{Id: q.Id, Properties: stateOf(q.Properties), Inputs: understood(q.Inputs), RefreshBeforeUpdate: true}, nil
}

func (depot) Update(_ context.Context, q *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	if !(isNew && q.Preview) {
		note("update", q.Id)
	}
	return &rpc.UpdateResponse{Properties: stateOf(q.News), RefreshBeforeUpdate: true}, nil
}

func (depot) Delete(_ context.Context, q *rpc.DeleteRequest) (*emptypb.Empty, error) {
	note("delete", q.Id)
	return &emptypb.Empty{}, nil
}

func (depot) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func main() {
	var server *grpc.Server
	if len(os.Args) > 1 && os.Args[1] == "echo" {
		server = echoServer(os.Args[2:])
	} else {
		note("start")
		server = grpc.NewServer(grpc.MaxConcurrentStreams(100))
		rpc.RegisterResourceProviderServer(server, depot{})
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	must(0, server.Serve(listener))
}
