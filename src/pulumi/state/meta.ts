import { TfmuxError } from "../../base/index.js";
import { isNumber, type Json, numberText, parseJson, ValueError } from "../../cty/index.js";
import { NO_PRIVATE } from "../../shim/index.js";
import { isJsonObject } from "../../upgrade/index.js";
import { type Property, reveal } from "../values/index.js";
import { META_KEY } from "./view.js";

/** What another bridge kept in `__meta`. */
export interface Meta {
  /** Absent only where there is no `__meta`. SDKv2 leaves version 0 out of it. */
  readonly version?: number;
  readonly private: Uint8Array;
}

/** A `__meta` that all of Pulumi's bridges read. It is plain, so it holds no private bytes. */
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
 * Reads either dialect of `__meta`. The Plugin Framework runtime writes `schema_version` and `private_state`;
 * the classic one writes the provider's private JSON itself.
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
