/**
 * Refuses a plan whose state Pulumi could not store, since the object could then be neither refreshed nor destroyed.
 */
import { TfmuxError } from "../../base/index.js";
import { parseJson, stringifyJson, toJson, unknownsAsNull, type Value, ValueError } from "../../cty/index.js";
import { type Block, impliedType } from "../../schema/index.js";
import { LARGEST_STATE } from "../state/index.js";

const inMiB = (bytes: number): number => Math.ceil(bytes / 2 ** 20);

export function refuseIfLarge(bytes: number, what: string): void {
  if (bytes <= LARGEST_STATE) return;
  throw new TfmuxError(
    "limit",
    `${what} ${inMiB(bytes)} MiB, and the limit is ${inMiB(LARGEST_STATE)}, beyond which Pulumi could not hand it back. Nothing was changed. Pass large content as a file's path, or split the resource.`,
  );
}

/** Throws if the planned state would be too large for the record, or could not be read back from it. */
export function refuseUnstorable(block: Block, planned: Value): void {
  try {
    const json = stringifyJson(toJson(impliedType(block), unknownsAsNull(planned)));
    refuseIfLarge(Buffer.byteLength(JSON.stringify(json)), "Stored, its state would take");
    parseJson(json);
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    const message = `Its state could not be stored and read again: ${error.reason}. Nothing was changed. Pass such a value as JSON text, or split the resource.`;
    throw new TfmuxError("limit", message, { cause: error });
  }
}
