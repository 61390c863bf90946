import { describeType, sameType } from "../cty/index.js";
import type { Field, ObjectShape, Shape } from "../naming/index.js";
import type { Documented } from "../schema/index.js";
import { type Difference, deprecationOf } from "./finding.js";
import { probableField } from "./renames.js";

type Note = Omit<Difference, "path">;

/** What differs between two versions of an object, at every depth. Nothing is listed beneath an added or removed field. */
export function compareFields(
  before: ObjectShape,
  after: ObjectShape,
  path: readonly string[] = [],
  into: Difference[] = [],
): Difference[] {
  const added = [...after.fields.values()].filter(({ name }) => !before.fields.has(name));
  for (const old of before.fields.values()) {
    const now = after.fields.get(old.name);
    const own = [...path, old.name];
    for (const note of now ? changesOf(old, now) : [removal(old, added)]) into.push({ ...note, path: own });
    const [inside, insideNow] = [objectIn(old.shape), now && objectIn(now.shape)];
    if (inside && insideNow) compareFields(inside, insideNow, own, into);
  }
  for (const field of added) into.push({ ...addition(field), path: [...path, field.name] });
  return into;
}

function objectIn(shape: Shape): ObjectShape | undefined {
  if (shape.kind === "object") return shape;
  return "element" in shape ? objectIn(shape.element) : undefined;
}

function docsOf({ attribute, block }: Field): Documented {
  return attribute ?? block?.block ?? {};
}

/** Such as `list of string`, `set block` or `nested single attribute`. */
function describe({ attribute, block, shape }: Field): string {
  if (block) return `${block.nesting} block`;
  return attribute?.nested ? `nested ${attribute.nested.nesting} attribute` : describeType(shape.type);
}

function isRequired({ attribute, block }: Field): boolean {
  return Boolean(attribute?.required || block?.minItems);
}

function isReadOnly({ attribute }: Field): boolean {
  return Boolean(attribute?.computed && !attribute.optional);
}

function removal(old: Field, added: readonly Field[]): Note {
  const alike = added.filter((field) => describe(field) === describe(old)).map(({ name }) => name);
  return {
    change: "removed",
    message: "removed",
    renamedTo: probableField(old.name, alike),
    deprecation: deprecationOf(docsOf(old)),
  };
}

function addition(field: Field): Note {
  if (isRequired(field)) return { change: "required", message: "added, and required" };
  // In HCL a plain object has to be written with all its fields.
  if (!field.attribute && !field.block)
    return { change: "element-added", message: "added to the object's type" };
  return { change: "added", message: "added" };
}

function* changesOf(old: Field, now: Field): Generator<Note> {
  const [was, is] = [describe(old), describe(now)];
  const holdsObjects = objectIn(old.shape) && objectIn(now.shape);
  if (was !== is) yield { change: holdsObjects ? "renested" : "retyped", message: `${was} becomes ${is}` };
  else if (!holdsObjects && !sameType(old.shape.type, now.shape.type)) {
    yield { change: "retyped", message: `the elements of this ${is} change type` };
  }
  yield* rulesOf(old, now);

  const [form, newForm] = [formOf(old), formOf(now)];
  if (old.property !== now.property || (holdsObjects && form !== newForm)) {
    const [from, to] = form === newForm ? ["", ""] : [` (${form})`, ` (${newForm})`];
    yield {
      change: "pulumi-renamed",
      message: `in Pulumi, ${old.property}${from} becomes ${now.property}${to}`,
    };
  }
  if (docsOf(now).deprecated && !docsOf(old).deprecated) {
    yield { change: "deprecated", message: "now deprecated", deprecation: deprecationOf(docsOf(now)) };
  }
}

/** Changes to whether a configuration may or must set a field. */
function* rulesOf(old: Field, now: Field): Generator<Note> {
  if (isRequired(now) && !isRequired(old)) yield { change: "required", message: "now required" };
  else if (isReadOnly(now) && !isReadOnly(old))
    yield { change: "read-only", message: "can no longer be set" };
  else if (old.attribute?.computed && now.attribute?.optional && !now.attribute.computed) {
    yield {
      change: "not-computed",
      message: "no longer computed: if it is unset, a stored value may plan as a change",
    };
  }

  const [least, most] = [now.block?.minItems ?? 0, now.block?.maxItems || Number.POSITIVE_INFINITY];
  if (least > Math.max(1, old.block?.minItems ?? 0))
    yield { change: "limited", message: `now takes at least ${least} items` };
  if (old.shape.type.kind !== "object" && most < (old.block?.maxItems || Number.POSITIVE_INFINITY)) {
    yield { change: "limited", message: `now takes at most ${most} item${most === 1 ? "" : "s"}` };
  }

  for (const [flag, word] of [
    ["sensitive", "sensitive"],
    ["writeOnly", "write-only"],
  ] as const) {
    if (Boolean(old.attribute?.[flag]) === Boolean(now.attribute?.[flag])) continue;
    yield { change: "sensitivity", message: `${now.attribute?.[flag] ? "now" : "no longer"} ${word}` };
  }
}

/** How a field appears in a Pulumi program. */
function formOf({ shape }: Field): string {
  if (shape.kind === "object" || shape.kind === "flattened") return "an object";
  if (shape.kind === "map") return "a map";
  return shape.kind === "scalar" || shape.kind === "dynamic" ? "one value" : "an array";
}
