// Command bridged is three static Pulumi packages, each in two releases, on Pulumi's own bridge: shop and cloud on
// SDKv2, and mall on the Plugin Framework. It takes its package and version from the plugin folder that it is started in.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"

	pfbridge "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/pf/tfbridge"
	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfgen"
)

var name, version, _ = strings.Cut(strings.TrimPrefix(filepath.Base(filepath.Dir(os.Args[0])), "resource-"), "-v")

// isNew says whether this is the second release.
var isNew = version != "1.0.0"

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

func main() {
	note("start")
	info := map[string]func() tfbridge.ProviderInfo{"shop": shop, "mall": mall, "cloud": cloud}[name]()
	info.Name, info.Version = name, version
	info.MetadataInfo = tfbridge.NewProviderMetadata(nil)
	generated := must(tfgen.GenerateSchemaWithOptions(tfgen.GenerateSchemaOptions{
		ProviderInfo:    info,
		DiagnosticsSink: diag.DefaultSink(io.Discard, io.Discard, diag.FormatOptions{Color: colors.Never}),
		XInMemoryDocs:   true,
	}))
	schema := must(json.Marshal(generated.PackageSpec))
	if name == "mall" {
		pfbridge.Main(context.Background(), name, info, pfbridge.ProviderMetadata{PackageSchema: schema})
	} else {
		tfbridge.Main(name, version, info, schema)
	}
}
