import { camelCase, type Field, type Mapping, type ObjectShape, type Shape } from "../../naming/index.js";
import { isInput, isRequiredInput } from "./specs.js";
import { localName } from "./token-table.js";
import type { Package, Served } from "./types.js";

/** The converter's numbers for types. An object is a map whose element is a `resource`. */
const TYPE = { bool: 1, number: 3, string: 4, list: 5, map: 6, dynamic: 8 } as const;

type Typed = Served & { readonly mapping: Mapping };

/**
 * What `pulumi convert` needs to translate one Terraform provider's programs, in the JSON of Pulumi's bridges:
 * the provider's schema, each type's token, and the property names that it could not derive.
 */
export function converterMapping(pkg: Package, provider: string): object {
  const own = (all: readonly Typed[]): Map<string, Typed> => {
    const byType = new Map<string, Typed>();
    for (const served of all) {
      const { owner, name, upstream } = served.target;
      if (served.successor || localName(owner) !== provider) continue;
      // Terraform programs use the provider's own type names. A clone is used for one only if the original is
      // not served.
      if (name === upstream || !byType.has(upstream)) byType.set(upstream, served);
    }
    return byType;
  };
  const resources = own(pkg.resources());
  const dataSources = own(pkg.invokes().flatMap((served) => (served.kind === "dataSources" ? [served] : [])));
  const each = (types: Map<string, Typed>, describe: (served: Typed) => object): object =>
    Object.fromEntries([...types].map(([type, served]) => [type, describe(served)]));
  const schemaOf = ({ mapping }: Typed): object => objectSchema(mapping.shape);
  const infoOf = ({ token, mapping }: Typed): object => ({ tok: token, fields: overrides(mapping.shape) });
  return {
    name: pkg.name,
    version: pkg.version,
    provider: {
      schema: objectSchema(pkg.config.shape),
      resources: each(resources, schemaOf),
      dataSources: each(dataSources, schemaOf),
    },
    config: overrides(pkg.config.shape),
    resources: each(resources, infoOf),
    dataSources: each(dataSources, infoOf),
  };
}

function objectSchema({ fields }: ObjectShape): object {
  return Object.fromEntries([...fields].map(([name, field]) => [name, fieldSchema(field)]));
}

/** The objects in a list of blocks or nested attributes, which the format puts a level higher than other elements. */
function rowsOf({ shape, block, attribute }: Field): ObjectShape | undefined {
  const isList = (block || attribute?.nested) && "element" in shape && shape.kind !== "map";
  return isList && shape.element.kind === "object" ? shape.element : undefined;
}

function fieldSchema(field: Field): object {
  const required = isRequiredInput(field);
  return {
    ...shapeSchema(field.shape, rowsOf(field)),
    required: required || undefined,
    optional: (isInput(field) && !required) || undefined,
    computed: field.attribute?.computed || undefined,
    sensitive: field.attribute?.sensitive || undefined,
  };
}

function shapeSchema(shape: Shape, rows?: ObjectShape): object {
  if (shape.kind === "object") return { type: TYPE.map, element: { resource: objectSchema(shape) } };
  if (!("element" in shape)) {
    const { kind } = shape.type;
    return { type: kind === "bool" || kind === "number" || kind === "string" ? TYPE[kind] : TYPE.dynamic };
  }
  return {
    type: shape.kind === "map" ? TYPE.map : TYPE.list,
    maxItems: shape.kind === "flattened" ? 1 : undefined,
    element: rows ? { resource: objectSchema(rows) } : { schema: shapeSchema(shape.element) },
  };
}

function overrides({ fields }: ObjectShape): object | undefined {
  const entries = [...fields.values()].flatMap((field) => {
    const { name, property, shape } = field;
    const element = elementOverrides(rowsOf(field) ?? shape);
    const isRenamed = property !== camelCase(name);
    return isRenamed || element ? [[name, { name: isRenamed ? property : undefined, element }]] : [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function elementOverrides(shape: Shape): object | undefined {
  if (shape.kind === "object") {
    const fields = overrides(shape);
    return fields && { fields };
  }
  const element = "element" in shape ? elementOverrides(shape.element) : undefined;
  return element && { element };
}
