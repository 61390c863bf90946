import { isMap, type Json, parseJson, stringifyJson } from "../../cty/index.js";
import { losesData, type Misfit, refit } from "../../gate/index.js";
import type { Target } from "../../muxer/index.js";
import type { RawState } from "../../shim/index.js";
import { MARKER, markerOf, ownSchema, type United, versionIn } from "./served.js";

/** Stored state as its release returned it: under that release's schema version, and with only its attributes. */
export function asWritten(united: United | undefined, raw: RawState): { raw: RawState; marker?: string } {
  const stored = !raw.flatmap && raw.json.includes(MARKER) ? parseJson(raw.json) : null;
  const marker = isMap(stored) && stored.get(MARKER);
  if (!isMap(stored) || typeof marker !== "string") return { raw };
  const unmarked = new Map([...stored].filter(([name]) => name !== MARKER));
  const writer = united?.releases.find((one) => markerOf(one) === marker);
  const fitted = united && writer && refit(united.block, ownSchema(writer).block, unmarked);
  // A top-level attribute of another release was only kept beside the state. If anything else does not fit, a build
  // with other releases stored it, and it is left for the upgrader to judge.
  const isKept = ({ path, clash }: Misfit): boolean => path.length === 1 && !clash;
  const json = fitted?.misfits.every((one) => isKept(one) || !losesData(one)) ? fitted.value : unmarked;
  return { marker, raw: { version: versionIn(marker) ?? raw.version, json: stringifyJson(json as Json) } };
}

/** Whether stored state names this release as the one that served it. */
export const wasServedBy = (target: Target, raw: RawState): boolean =>
  asWritten(undefined, raw).marker === markerOf(target);
