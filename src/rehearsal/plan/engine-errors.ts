/** Finds the type to blame for an error in a plan. */
import { join } from "node:path";
import type { RuleKind } from "../../muxer/index.js";
import { kindOf } from "../../opentofu/index.js";
import { redact } from "../../secrets/index.js";
import { type Effect, type TypeName, withoutAdvice } from "../effect.js";
import type { EngineError, EnginePlan } from "./engine-plan.js";

const BLOCKS: Readonly<Record<string, RuleKind>> = {
  resource: "resources",
  data: "dataSources",
  ephemeral: "ephemeralResources",
  action: "actions",
};

/** The types that an error may be about, likeliest first. */
function suspects({ call, type, text, context, code }: EngineError): TypeName[] {
  const kind = call && kindOf(call);
  if (kind && type) return [{ kind: kind === "listResources" ? "resources" : kind, type }];
  const [, block = "", declared] = /^(\w+) "([^"]+)"/.exec(context) ?? [];
  const own = declared && BLOCKS[block] ? [{ kind: BLOCKS[block], type: declared }] : [];
  const referred = [...code.matchAll(/\b(?:(data|ephemeral)\.)?(\w+_\w+)\.[\w-]+|provider::[\w-]+::(\w+)/g)]
    .reverse()
    .map(
      ([, mode = "resource", name, fn]): TypeName => ({
        kind: fn ? "functions" : (BLOCKS[mode] ?? "resources"),
        type: fn ?? name ?? "",
      }),
    );
  return /^Unsupported (argument|block type)|^Missing required|^Invalid (resource type|data source)/.test(
    text,
  )
    ? own
    : [...referred, ...own];
}

/** The errors that only the new release has, each laid to a type that `moves`, or else to the provider. */
export function effectsOfErrors(
  dir: string,
  [baseline, plan]: readonly [EnginePlan, EnginePlan],
  moves: (name: TypeName) => boolean,
): Effect[] {
  const identity = ({ address, location, call, type, text }: EngineError): string =>
    JSON.stringify([address, location, call, type, call || !location ? "" : text.split(":")[0]]);
  const known = new Set(baseline.errors.map(identity));
  return plan.errors
    .filter((error) => !known.has(identity(error)))
    .map((error): Effect => {
      const { call, location, address, context, text } = error;
      const blamed = suspects(error).find(moves);
      const isRemoved = blamed && blamed.kind !== "provider" && !plan.muxer.target(blamed.kind, blamed.type);
      const failed = call === "upgradeState" ? "blocked" : "undetermined";
      const refused = call ? call.startsWith("validate") : location;
      return {
        ...(blamed ?? { kind: "provider", type: "provider" }),
        resource:
          address ?? (context.replace(/^resource |"/g, "").replaceAll(" ", ".") || error.type || "the plan"),
        outcome: isRemoved ? "removed" : refused ? "invalid" : failed,
        holds: true,
        reason: isRemoved ? undefined : withoutAdvice(redact(text)),
        location: location && { ...location, file: join(dir, location.file) },
      };
    });
}
