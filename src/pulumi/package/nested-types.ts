import {
  type Field,
  firstFree,
  type ObjectShape,
  parseToken,
  type Shape,
  singularize,
  upperFirst,
} from "../../naming/index.js";
import {
  fieldDocs,
  isRequiredInput,
  isRequiredOutput,
  isSecret,
  namesOf,
  type ObjectSpec,
  type PropertySpec,
  type TypeSpec,
} from "./specs.js";

/**
 * Which properties a nested type lists as required. One type serves inputs and outputs, and only the Node
 * generator can be told the other set. The choice is the dynamic bridge's: inputs for resources, outputs for data sources.
 */
type Requiredness = "inputs" | "outputs" | "all" | "none";

/** Describes the fields of one resource, invoke or configuration, and declares the types that they need. */
export interface Describer {
  property(field: Field): PropertySpec;
  /** `name` is what an object type is called after its owner's name. */
  type(shape: Shape, name: string): TypeSpec;
}

/** The object types of a package schema. */
export interface NestedTypes {
  /**
   * `shape` is that of the whole resource or invoke. Pass it if its nested types may be shared with other
   * large ones.
   */
  describer(token: string, requiredness: Requiredness, shape?: ObjectShape): Describer;
  /** All declared types, by token. */
  finish(): Record<string, ObjectSpec>;
}

/** Resources and invokes with more nested types than this share those of equal structure. */
const SHARING_THRESHOLD = 200;

const ANY: TypeSpec = { $ref: "pulumi.json#/Any" };
const SCALARS: Readonly<Record<string, TypeSpec>> = {
  string: { type: "string" },
  number: { type: "number" },
  bool: { type: "boolean" },
};

/** Starts an empty set of types. */
export function createNestedTypes(shareTypes: boolean): NestedTypes {
  const types: Record<string, ObjectSpec> = {};
  const declared = new Map<string, string>();
  const shared = new Map<string, string>();
  const structureOf = createStructures();
  // Types are named breadth first, so a shared one is named after its shallowest use.
  const waiting: (() => void)[] = [];
  const drain = (): void => {
    for (const task of waiting) task();
    waiting.length = 0;
  };

  function describer(owner: string, requiredness: Requiredness, root?: ObjectShape): Describer {
    drain();
    const { packageName, module, member } = parseToken(owner);
    const tokenOf = (name: string): string => `${packageName}:${module}/${name}:${name}`;
    const shares = shareTypes && root !== undefined && structureOf(root).objects - 1 > SHARING_THRESHOLD;

    function declare(shape: ObjectShape, wanted: string): string {
      const structure = `${requiredness} ${structureOf(shape).id}`;
      const equal = shares ? shared.get(structure) : undefined;
      if (equal) return equal;
      const name = firstFree(wanted, (other) => (declared.get(tokenOf(other)) ?? structure) !== structure);
      const token = tokenOf(name);
      if (shares) shared.set(structure, token);
      if (declared.has(token)) return token;
      declared.set(token, structure);
      waiting.push(() => {
        types[token] = objectSpec(shape, requiredness, (field) => property(field, name));
      });
      return token;
    }

    function type(shape: Shape, name: string): TypeSpec {
      switch (shape.kind) {
        case "scalar":
        case "dynamic":
          return SCALARS[shape.type.kind] ?? ANY;
        case "tuple":
          return { type: "array", items: ANY };
        case "flattened":
          return type(shape.element, name);
        case "map":
          return { type: "object", additionalProperties: type(shape.element, name) };
        case "object":
          return { $ref: `#/types/${declare(shape, name)}` };
        default:
          return { type: "array", items: type(shape.element, name) };
      }
    }

    function property(field: Field, parent: string): PropertySpec {
      const { shape } = field;
      const isArray = shape.kind === "list" || shape.kind === "set" || shape.kind === "wrapped";
      const name = typeName(parent, parent && isArray ? singularize(field.property) : field.property);
      const { type: kind, $ref, items, additionalProperties } = type(shape, name);
      const { description, deprecationMessage } = fieldDocs(field);
      const secret = isSecret(field) || undefined;
      return { type: kind, $ref, items, additionalProperties, description, deprecationMessage, secret };
    }

    return {
      property: (field) => property(field, member),
      type: (shape, name) => type(shape, typeName(member, name)),
    };
  }

  return {
    describer,
    finish() {
      drain();
      return types;
    },
  };
}

/** A configuration's types have no parent, and are named exactly like their property. */
function typeName(parent: string, property: string): string {
  const word = property.replace(/\W+(\w?)/g, (_, next: string) => next.toUpperCase());
  return parent ? parent + upperFirst(word) : word.replace(/^(?=\d|$)/, "config");
}

function objectSpec(
  shape: ObjectShape,
  requiredness: Requiredness,
  describe: (field: Field) => PropertySpec,
): ObjectSpec {
  const fields = [...shape.fields.values()];
  const properties = Object.fromEntries(fields.map((field) => [field.property, describe(field)]));
  if (requiredness === "all" || requiredness === "none") {
    return { type: "object", properties, required: namesOf(fields, () => requiredness === "all") };
  }
  const [inputs, outputs] = [namesOf(fields, isRequiredInput), namesOf(fields, isRequiredOutput)];
  const nodejs =
    requiredness === "inputs" ? { requiredOutputs: outputs ?? [] } : { requiredInputs: inputs ?? [] };
  return {
    type: "object",
    properties,
    required: requiredness === "inputs" ? inputs : outputs,
    language: inputs?.join() === outputs?.join() ? undefined : { nodejs },
  };
}

interface Structure {
  /** Equal for objects that the schema would describe alike. */
  readonly id: number;
  /** How many object types it has, itself included. */
  readonly objects: number;
}

function createStructures(): (shape: ObjectShape) => Structure {
  const ids = new Map<string, number>();
  const known = new Map<ObjectShape, Structure>();

  function structureOf(object: ObjectShape): Structure {
    const found = known.get(object);
    if (found) return found;
    const parts: (string | number)[] = [];
    let objects = 1;
    for (const field of object.fields.values()) {
      const { description = "", deprecationMessage = "" } = fieldDocs(field);
      const flags = +isRequiredInput(field) + 2 * +isRequiredOutput(field) + 4 * +isSecret(field);
      parts.push(field.property, description, deprecationMessage, flags);
      let { shape } = field;
      for (; "element" in shape; shape = shape.element) {
        if (shape.kind !== "flattened") parts.push(shape.kind === "map" ? "{" : "[");
      }
      const inner = shape.kind === "object" ? structureOf(shape) : undefined;
      parts.push(inner?.id ?? shape.type.kind);
      objects += inner?.objects ?? 0;
    }
    const text = parts.join("\0");
    const structure = { id: ids.get(text) ?? ids.size, objects };
    ids.set(text, structure.id);
    known.set(object, structure);
    return structure;
  }
  return structureOf;
}
