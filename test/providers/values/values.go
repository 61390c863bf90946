// Package values works on protocol values of any type, so that one resource implementation serves every schema.
package values

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// As reads a known value into a Go type; null gives the zero value.
func As[T any](value tftypes.Value) T {
	var result T
	if err := value.As(&result); err != nil {
		panic(err)
	}
	return result
}

// Attributes returns a copy of an object's attributes or a map's elements.
func Attributes(value tftypes.Value) map[string]tftypes.Value {
	return maps.Clone(As[map[string]tftypes.Value](value))
}

// String makes a known string.
func String(text string) tftypes.Value { return tftypes.NewValue(tftypes.String, text) }

// Fill replaces every unknown with a value that depends only on its type and on seed.
func Fill(value tftypes.Value, seed int64) (tftypes.Value, error) {
	return tftypes.Transform(value, func(_ *tftypes.AttributePath, v tftypes.Value) (tftypes.Value, error) {
		if v.IsKnown() {
			return v, nil
		}
		return sample(v.Type(), seed), nil
	})
}

func sample(of tftypes.Type, seed int64) tftypes.Value {
	switch t := of.(type) {
	case tftypes.List:
		return tftypes.NewValue(t, []tftypes.Value{sample(t.ElementType, seed), sample(t.ElementType, seed+1)})
	case tftypes.Set:
		return tftypes.NewValue(t, []tftypes.Value{sample(t.ElementType, seed)})
	case tftypes.Map:
		return tftypes.NewValue(t, map[string]tftypes.Value{"made_up": sample(t.ElementType, seed)})
	case tftypes.Tuple:
		items := []tftypes.Value{}
		for _, item := range t.ElementTypes {
			items = append(items, sample(item, seed))
		}
		return tftypes.NewValue(t, items)
	case tftypes.Object:
		attributes := map[string]tftypes.Value{}
		for name, attribute := range t.AttributeTypes {
			attributes[name] = sample(attribute, seed)
		}
		return tftypes.NewValue(t, attributes)
	}
	switch {
	case of.Is(tftypes.Number):
		return tftypes.NewValue(of, seed)
	case of.Is(tftypes.Bool):
		return tftypes.NewValue(of, seed%2 == 1)
	}
	return String(fmt.Sprintf("computed-%d", seed))
}

// Plain turns a known value into what encoding/json writes as Terraform's JSON for the declared type.
func Plain(value tftypes.Value, declared tftypes.Type) any {
	if value.IsNull() {
		return nil
	}
	if declared.Is(tftypes.DynamicPseudoType) {
		return map[string]any{"type": value.Type(), "value": Plain(value, value.Type())}
	}
	list := func(typeAt func(int) tftypes.Type) any {
		items := []any{}
		for index, item := range As[[]tftypes.Value](value) {
			items = append(items, Plain(item, typeAt(index)))
		}
		return items
	}
	object := func(typeAt func(string) tftypes.Type) any {
		items := map[string]any{}
		for key, item := range Attributes(value) {
			items[key] = Plain(item, typeAt(key))
		}
		return items
	}
	switch t := declared.(type) {
	case tftypes.List:
		return list(func(int) tftypes.Type { return t.ElementType })
	case tftypes.Set:
		return list(func(int) tftypes.Type { return t.ElementType })
	case tftypes.Tuple:
		return list(func(index int) tftypes.Type { return t.ElementTypes[index] })
	case tftypes.Map:
		return object(func(string) tftypes.Type { return t.ElementType })
	case tftypes.Object:
		return object(func(name string) tftypes.Type { return t.AttributeTypes[name] })
	}
	switch {
	case declared.Is(tftypes.Number):
		return json.Number(As[*big.Float](value).Text('f', -1))
	case declared.Is(tftypes.Bool):
		return As[bool](value)
	}
	return As[string](value)
}

// Parse reads Terraform's JSON, skipping attributes that the type lacks.
func Parse(text []byte, of tftypes.Type) (tftypes.Value, error) {
	return tftypes.ValueFromJSONWithOpts(text, of, tftypes.ValueFromJSONOpts{IgnoreUndefinedAttributes: true})
}
