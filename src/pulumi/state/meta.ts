import { TfmuxError } from "../../base/index.js";
import { isNumber, type Json, numberText, parseJson, ValueError } from "../../cty/index.js";
import { NO_PRIVATE } from "../../shim/index.js";
import { isJsonObject } from "../../upgrade/index.js";
import { type Property, reveal } from "../values/index.js";
import { META_KEY } from "./view.js";

/** The schema version and the provider's private data, as Pulumi's bridges store them in the `__meta` output. */
export interface Meta {
  /** Undefined only if there is no `__meta`. One that has no version means version 0, which SDKv2 leaves out. */
  readonly version?: number;
  readonly private: Uint8Array;
}

/**
 * Writes a `__meta` that all of Pulumi's bridges can read. That output is not encrypted, so the private data is
 * left out.
 */
export function encodeMeta(version: number): string {
  return `{"schema_version":"${version}"}`;
}

function malformed(): TfmuxError {
  return new TfmuxError(
    "state",
    `The ${META_KEY} output of this resource is damaged, so its schema version is not known. Restore the stack ` +
      `from a backup; or export it, set that output to text such as ${encodeMeta(0)} and import it.`,
  );
}

function parse(text: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    throw error instanceof ValueError ? malformed() : error;
  }
}

/**
 * Reads both forms of `__meta`. The bridge for the Plugin Framework writes `schema_version` and
 * `private_state`. The bridge for SDKv2 writes the provider's private JSON itself.
 */
export function decodeMeta(property: Property | undefined): Meta {
  const text = reveal(property) ?? "";
  if (text === "") return { private: NO_PRIVATE };
  if (typeof text !== "string") throw malformed();
  const fields = parse(text) ?? new Map<string, Json>();
  if (!isJsonObject(fields)) throw malformed();

  const written = fields.get("schema_version") ?? "";
  const digits = isNumber(written) ? numberText(written) : written;
  if (typeof digits !== "string" || !/^\d{0,15}$/.test(digits)) throw malformed();
  if ([...fields.keys()].some((key) => key !== "schema_version" && key !== "private_state")) {
    return { version: Number(digits), private: new TextEncoder().encode(text) };
  }
  const encoded = fields.get("private_state") ?? "";
  if (typeof encoded !== "string") throw malformed();
  return { version: Number(digits), private: new Uint8Array(Buffer.from(encoded, "base64")) };
}
