import { TfmuxError } from "../base/index.js";
import { Dynamic, stringType, type Type, type Value, withAttribute } from "../cty/index.js";
import { type Block, emptyValue, isSingle, nestedAt } from "../schema/index.js";
import type { Diagnostic, SubProvider } from "../shim/index.js";
import type { Finding } from "./finding.js";

const VALIDATORS = new Map<Finding["kind"], "validateResource" | "validateDataSource" | "validateEphemeral">([
  ["resources", "validateResource"],
  ["dataSources", "validateDataSource"],
  ["ephemeralResources", "validateEphemeral"],
]);

/**
 * Fills in the deprecation texts that the schemas lack. Most providers give that text only as a warning, so each
 * is asked to validate a configuration that uses the deprecated thing. They are never configured.
 */
export async function withDeprecationTexts(
  findings: readonly Finding[],
  before: SubProvider,
  after: SubProvider,
): Promise<Finding[]> {
  const result: Finding[] = [];
  for (const finding of findings) {
    const provider = finding.change === "deprecated" ? after : before;
    result.push(
      finding.deprecation === "" ? { ...finding, deprecation: await textOf(provider, finding) } : finding,
    );
  }
  return result;
}

async function textOf(provider: SubProvider, finding: Finding): Promise<string> {
  const warning = (await validate(provider, finding)).find(({ severity, summary, detail, path = [] }) => {
    const names = path.filter((step) => typeof step === "string");
    const isHere = names.join() === finding.path.join();
    return severity === "warning" && isHere && /deprecat/i.test(`${summary} ${detail}`);
  });
  return warning ? warning.detail || warning.summary : "";
}

async function validate(
  provider: SubProvider,
  { kind, type, path }: Finding,
): Promise<readonly Diagnostic[]> {
  const schemas = await provider.schema();
  const schema = kind === "provider" ? schemas.provider : schemas[kind].get(type);
  if (!schema || !("block" in schema)) return [];
  const config = using(schema.block, path);
  const call = VALIDATORS.get(kind);
  try {
    if (kind === "provider") return (await provider.call("validateProvider", { config })).diagnostics;
    return call ? (await provider.call(call, { type, config })).diagnostics : [];
  } catch (error) {
    // A provider may crash on a configuration so incomplete. The finding stands without the text.
    if (error instanceof TfmuxError) return [];
    throw error;
  }
}

/** An object in which only the field at `path` is set. */
function using(block: Block, [name, ...rest]: readonly string[]): Value {
  if (name === undefined) return emptyValue(block);
  const nested = nestedAt(block, name);
  if (!nested)
    return withAttribute(emptyValue(block), name, sample(block.attributes.get(name)?.type ?? stringType));
  const object = using(nested.block, rest);
  const held = isSingle(nested.nesting)
    ? object
    : nested.nesting === "map"
      ? new Map([["key", object]])
      : [object];
  return withAttribute(emptyValue(block), name, held);
}

/**
 * A sample value of a type. It is known and not empty, since providers warn of a deprecation only for such
 * values.
 */
function sample(type: Type): Value {
  switch (type.kind) {
    case "string":
      return "text";
    case "number":
      return 1;
    case "bool":
      return true;
    case "dynamic":
      return new Dynamic(stringType, "text");
    case "tuple":
      return type.elements.map(sample);
    case "object":
      return new Map([...type.attributes.keys()].map((name) => [name, null]));
    default:
      return type.kind === "map" ? new Map([["key", sample(type.element)]]) : [sample(type.element)];
  }
}
