import type { Field } from "../../naming/index.js";
import type { Documented } from "../../schema/index.js";

/** The parts of Pulumi's package schema that tfmux writes. What is undefined is left out of the JSON. */
export interface TypeSpec {
  readonly type?: string;
  readonly $ref?: string;
  readonly items?: TypeSpec;
  readonly additionalProperties?: TypeSpec;
  readonly oneOf?: readonly TypeSpec[];
}

export interface Docs {
  readonly description?: string | undefined;
  readonly deprecationMessage?: string | undefined;
}

export interface PropertySpec extends TypeSpec, Docs {
  readonly secret?: true | undefined;
}

export interface ObjectSpec {
  readonly type: "object";
  readonly properties: Readonly<Record<string, PropertySpec>>;
  readonly required?: readonly string[] | undefined;
  readonly language?: object | undefined;
}

/**
 * A provider's description and deprecation, escaped so that neither the engine nor a code generator
 * interprets them.
 */
export function docsOf(source: Documented | undefined): Docs {
  if (!source) return {};
  const deprecation = source.deprecationMessage || (source.deprecated ? "Deprecated" : undefined);
  return {
    description: source.description ? inert(source.description) : undefined,
    deprecationMessage: deprecation && unescaped(inert(deprecation)),
  };
}

/**
 * Removes the characters that would break generated code. Generators put a deprecation unescaped into
 * comments and Python strings.
 */
function unescaped(text: string): string {
  return text.replaceAll("*/", "*&#47;").replaceAll("\\", "&#92;").replaceAll('"', "'").replace(/\s+/g, " ");
}

/** `{{%` opens a directive in Pulumi's Markdown. */
function inert(text: string): string {
  return text.replaceAll("{{%", "{{&#37;");
}

/** A field's description and deprecation. */
export function fieldDocs({ attribute, block }: Field): Docs {
  const docs = docsOf(attribute ?? block?.block);
  if (!attribute?.writeOnly) return docs;
  return {
    ...docs,
    description: `${docs.description ?? ""}\n\nWrite-only: it never appears in outputs.`.trim(),
  };
}

/** Whether a program may set the field. */
export function isInput({ attribute }: Field): boolean {
  return !attribute || Boolean(attribute.optional || attribute.required);
}

/** Whether a program must set the field. */
export function isRequiredInput({ attribute, block }: Field): boolean {
  return Boolean(attribute?.required || block?.minItems);
}

/** Whether programs may count on the field in outputs. */
export function isRequiredOutput(field: Field): boolean {
  return !field.attribute?.writeOnly && (isRequiredInput(field) || Boolean(field.attribute?.computed));
}

/** Whether SDKs are to mark the field's value secret. */
export function isSecret({ attribute }: Field): boolean {
  return Boolean(attribute?.sensitive || attribute?.writeOnly);
}

/** The property names of the fields that pass a test, or nothing if none does. */
export function namesOf(fields: readonly Field[], test: (field: Field) => boolean): string[] | undefined {
  const names = fields.filter(test).map(({ property }) => property);
  return names.length > 0 ? names : undefined;
}
