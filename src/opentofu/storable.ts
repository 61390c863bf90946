import {
  hasDynamic,
  MAX_DEPTH,
  parseJson,
  stringifyJson,
  toJson,
  unknownsAsNull,
  ValueError,
} from "../cty/index.js";
import { type Block, impliedType } from "../schema/index.js";
import type { Diagnostic, Response } from "../shim/index.js";

/** The levels of nesting that a state file puts around a resource's attributes. */
const SPARE_LEVELS = 4;

/** Adds an error to a plan whose state could not be read back, since the object could then be neither changed nor destroyed. */
export function refuseUnreadable(block: Block, plan: Response<"plan">): Response<"plan"> {
  const type = impliedType(block);
  if (!hasDynamic(type)) return plan;
  try {
    const json = stringifyJson(toJson(type, unknownsAsNull(plan.state)));
    parseJson("[".repeat(SPARE_LEVELS) + json + "]".repeat(SPARE_LEVELS));
    return plan;
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    const refusal: Diagnostic = {
      severity: "error",
      summary: "The state could not be stored and read again",
      detail: `Stored, it would be ${error.reason}. A dynamic value can nest about ${MAX_DEPTH / 2 - SPARE_LEVELS} deep. Nothing was changed. Pass such a value as JSON text.`,
    };
    return { ...plan, diagnostics: [...plan.diagnostics, refusal] };
  }
}
