import { TfmuxError } from "../../base/index.js";
import { type Path, PathSet, type Step, selectorOf } from "../../cty/index.js";
import type { Shape } from "../../naming/index.js";

/** A position among Pulumi properties: names, keys and indexes. */
export type PropertySteps = readonly (string | number)[];

const SIMPLE = /^[A-Za-z_][A-Za-z0-9_]*$/;
const STEP = /\.?([^.[\]]+)|\.?\[(\d+)\]|\.?\[(\*)\]|\.?\["((?:\\"|\\(?!")|[^"\\])*)"\]/y;

/** Writes a path in Pulumi's syntax: `a.b[0]["key.with.dot"]`. */
export function formatPropertyPath(steps: PropertySteps): string {
  const parts = steps.map((step, index) => {
    if (typeof step === "number") return `[${step}]`;
    if (!SIMPLE.test(step)) return `["${step.replaceAll('"', '\\"')}"]`;
    return index === 0 ? step : `.${step}`;
  });
  return parts.join("");
}

/** Reads Pulumi's path syntax. A wildcard is the step `*`. */
export function parsePropertyPath(text: string): PropertySteps {
  const steps: (string | number)[] = [];
  STEP.lastIndex = 0;
  do {
    const [, name, index, wildcard, quoted] = STEP.exec(text) ?? [];
    const step =
      name ?? wildcard ?? quoted?.replaceAll('\\"', '"') ?? (index === undefined ? undefined : Number(index));
    if (step === undefined) {
      throw new TfmuxError(
        "usage",
        `${JSON.stringify(text)} is not a property path. Write it as a.b[0]["c.d"].`,
      );
    }
    steps.push(step);
  } while (STEP.lastIndex < text.length);
  return steps;
}

/** The shape one Terraform step down, if the shape has such a member. */
export function memberShape(shape: Shape, step: Step): Shape | undefined {
  if (shape.kind === "dynamic") return shape;
  if (shape.kind === "wrapped") return memberShape(shape.element, step);
  if (shape.kind === "object") return shape.fields.get(String(selectorOf(step)))?.shape;
  if (shape.kind === "tuple") return typeof step === "number" ? shape.elements[step] : undefined;
  return "element" in shape ? shape.element : undefined;
}

/** A Terraform path under Pulumi's names. It stops short of a key in a secret or sensitive map. */
function propertySteps(root: Shape, path: Path, secrets: PathSet = PathSet.none): PropertySteps {
  const steps: (string | number)[] = [];
  let shape = root;
  let below = secrets;
  let sensitive = false;
  for (const step of path) {
    if (shape.kind === "wrapped") {
      steps.push(0);
      shape = shape.element;
    }
    const selector = selectorOf(step);
    const next = memberShape(shape, step);
    if (!next) break;
    if (shape.kind === "object") {
      const field = shape.fields.get(String(selector));
      sensitive ||= Boolean(field?.attribute?.sensitive || field?.attribute?.writeOnly);
      steps.push(field?.property ?? selector);
    } else if (typeof selector === "string" && (sensitive || below.isWhole)) break;
    else if (shape.kind !== "flattened") steps.push(selector);
    shape = next;
    below = below.child(step);
  }
  return steps;
}

/** `propertySteps`, as text. */
export function propertyPath(root: Shape, path: Path, secrets: PathSet = PathSet.none): string {
  return formatPropertyPath(propertySteps(root, path, secrets));
}

/** The Terraform path that a property path names, with `*` kept; `undefined` if the shape has no such place. */
export function terraformPath(root: Shape, steps: PropertySteps): Path | undefined {
  const path: Step[] = [];
  let shape: Shape | undefined = root;
  for (const step of steps) {
    if (shape.kind === "flattened") {
      path.push(0);
      shape = shape.element;
    }
    if (shape.kind === "wrapped") shape = shape.element;
    else if (shape.kind === "object" && step === "*") return path.length === 0 ? ["*"] : path;
    else {
      const name: Step | undefined =
        shape.kind === "object" ? shape.properties.get(String(step))?.name : step;
      if (name === undefined) return undefined;
      path.push(shape.kind === "map" && step !== "*" ? { key: String(step) } : name);
      shape = memberShape(shape, name);
      if (!shape) return undefined;
    }
  }
  return path;
}
