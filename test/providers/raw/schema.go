package main

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"tfmux.test/providers/values"
)

// block is a schema level, or a nested type, as the schema file writes it.
type block struct {
	Nesting    string
	MaxItems   int64
	Attributes map[string]attribute
	Blocks     map[string]*block
}

type attribute struct {
	Type                                    json.RawMessage
	Nested                                  *block
	Required, Optional, Computed, Sensitive bool
}

var blockNesting = map[string]tfprotov6.SchemaNestedBlockNestingMode{"single": 1, "list": 2, "set": 3, "map": 4, "group": 5}
var objectNesting = map[string]tfprotov6.SchemaObjectNestingMode{"single": 1, "list": 2, "set": 3, "map": 4}

func (b *block) proto() *tfprotov6.SchemaBlock {
	result := &tfprotov6.SchemaBlock{}
	for _, name := range slices.Sorted(maps.Keys(b.Attributes)) {
		a := b.Attributes[name]
		out := &tfprotov6.SchemaAttribute{Name: name, Required: a.Required, Optional: a.Optional, Computed: a.Computed, Sensitive: a.Sensitive}
		if a.Nested != nil {
			out.NestedType = &tfprotov6.SchemaObject{Nesting: objectNesting[a.Nested.Nesting], Attributes: a.Nested.proto().Attributes}
		} else {
			out.Type = must(tftypes.ParseJSONType(a.Type))
		}
		result.Attributes = append(result.Attributes, out)
	}
	for _, name := range slices.Sorted(maps.Keys(b.Blocks)) {
		nested := b.Blocks[name]
		result.BlockTypes = append(result.BlockTypes, &tfprotov6.SchemaNestedBlock{
			TypeName: name, Nesting: blockNesting[nested.Nesting], MaxItems: nested.MaxItems, Block: nested.proto(),
		})
	}
	return result
}

// markComputed makes every computed attribute that is still null unknown, at any depth.
func (b *block) markComputed(value tftypes.Value) tftypes.Value {
	if value.IsNull() || !value.IsKnown() {
		return value
	}
	object := values.Attributes(value)
	for name, a := range b.Attributes {
		if a.Computed && object[name].IsNull() {
			object[name] = tftypes.NewValue(object[name].Type(), tftypes.UnknownValue)
		} else if a.Nested != nil {
			object[name] = a.Nested.markEach(object[name])
		}
	}
	for name, nested := range b.Blocks {
		object[name] = nested.markEach(object[name])
	}
	return tftypes.NewValue(value.Type(), object)
}

func (b *block) markEach(value tftypes.Value) tftypes.Value {
	if value.IsNull() || !value.IsKnown() {
		return value
	}
	switch b.Nesting {
	case "list", "set":
		items := []tftypes.Value{}
		for _, item := range values.As[[]tftypes.Value](value) {
			items = append(items, b.markComputed(item))
		}
		return tftypes.NewValue(value.Type(), items)
	case "map":
		items := values.Attributes(value)
		for key, item := range items {
			items[key] = b.markComputed(item)
		}
		return tftypes.NewValue(value.Type(), items)
	}
	return b.markComputed(value)
}
