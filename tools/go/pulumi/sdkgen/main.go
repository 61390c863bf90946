// Command sdkgen writes the SDK of a Pulumi package schema, as a language host does.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	golang "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	// Tests compile Go SDKs under this module's go.mod, which so has all that they import.
	_ "github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func main() {
	if len(os.Args) != 4 {
		check(fmt.Errorf("usage: sdkgen SCHEMA.json OUT_DIR nodejs|python|go"))
	}
	text, err := os.ReadFile(os.Args[1])
	check(err)
	var spec schema.PackageSpec
	check(json.Unmarshal(text, &spec))

	pkg, diagnostics, err := schema.BindSpec(spec, schema.NewNullLoader(), schema.ValidationOptions{})
	check(err)
	for _, diagnostic := range diagnostics {
		fmt.Fprintln(os.Stderr, diagnostic)
	}
	if diagnostics.HasErrors() {
		os.Exit(1)
	}

	var files map[string][]byte
	switch os.Args[3] {
	case "nodejs":
		files, err = nodejs.GeneratePackage("sdkgen", pkg, nil, nil, true, nil)
	case "python":
		files, err = python.GeneratePackage("sdkgen", pkg, nil, nil)
	case "go":
		files, err = golang.GeneratePackage("sdkgen", pkg, nil)
	default:
		err = fmt.Errorf("no generator for %s", os.Args[3])
	}
	check(err)
	for name, content := range files {
		path := filepath.Join(os.Args[2], name)
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, content, 0o644))
	}
}
