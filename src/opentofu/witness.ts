/**
 * The provider that a rehearsal puts in a real plan. Only the engine knows which resource a call is about, and it
 * names that beside each diagnostic. So the witness tells what it saw in warnings, which `plan -json` passes on.
 */
import { messageOf, TfmuxError } from "../base/index.js";
import { fromMsgpack, type Path, toMsgpack, type Value } from "../cty/index.js";
import type { Muxer, Target } from "../muxer/index.js";
import { type Block, emptyBlock, impliedType } from "../schema/index.js";
import {
  type CallName,
  type Diagnostic,
  hasErrors,
  type Request,
  type Response,
  type SubProvider,
} from "../shim/index.js";
import { schemaOf } from "../upgrade/index.js";
import { STOPPED } from "./gate.js";

const SIGHTING = "tfmux rehearsal";
const FAILURE = /\s*\[tfmux: (\w+) (\S+)\]/;

/** What became of one resource in a plan, or of one data source, which has no prior state. */
export interface Sighting {
  readonly target: Target;
  readonly block: Block;
  readonly prior: Value;
  readonly config: Value;
  readonly planned: Value;
  readonly requiresReplace: readonly Path[];
  /** What the gate would have stopped it with. */
  readonly stopped?: string | undefined;
}

type Kind = "resources" | "dataSources";
type Told = [kind: Kind, type: string, values: string[], requiresReplace: readonly Path[], stopped?: string];

function blockOf(target: Target): Block {
  if (target.kind === "resources") return schemaOf(target).block;
  return target.owner.schema.dataSources.get(target.upstream)?.block ?? emptyBlock;
}

/** A provider that writes nothing, reports each plan, and lets the plan go on where the gate would end it. */
export function witness(provider: SubProvider, muxer: Muxer): SubProvider {
  function tell(
    kind: Kind,
    type: string,
    values: Value[],
    forcing: readonly Path[],
    stopped?: string,
  ): Diagnostic {
    const implied = impliedType(blockOf(muxer.target(kind, type) as Target));
    const encoded = values.map((value) => Buffer.from(toMsgpack(implied, value)).toString("base64"));
    const told: Told = [kind, type, encoded, forcing, stopped];
    return { severity: "warning", summary: SIGHTING, detail: JSON.stringify(told) };
  }

  function report(name: CallName, request: Request<CallName>, response: Response<CallName>): Diagnostic[] {
    const stop = response.diagnostics.find(({ summary }) => summary === STOPPED);
    const rest = response.diagnostics.filter((diagnostic) => diagnostic !== stop);
    if (hasErrors({ diagnostics: rest })) return rest;
    const { type, prior, config } = request as Request<"plan">;
    const { state, requiresReplace } = response as Response<"plan">;
    if (name === "readDataSource") return [...rest, tell("dataSources", type, [null, config, state], [])];
    if (name === "plan" && state !== null)
      return [...rest, tell("resources", type, [prior.state, config, state], requiresReplace, stop?.detail)];
    return stop ? [...rest, tell("resources", type, [state, null, null], [], stop.detail)] : rest;
  }

  return {
    ...provider,
    async call(name, request) {
      if (name === "apply" || name === "invokeAction")
        throw new TfmuxError("usage", "A rehearsal applies nothing.");
      const tag = "type" in request ? ` [tfmux: ${name} ${request.type}]` : "";
      const response = await provider.call(name, request).catch((cause: unknown) => {
        throw new TfmuxError("provider", messageOf(cause) + tag, { cause });
      });
      const diagnostics = report(name, request, response).map((one) =>
        one.severity === "error" ? { ...one, summary: one.summary + tag } : one,
      );
      return { ...response, diagnostics };
    },
  };
}

/** What a diagnostic tells, if it is a witness's. `muxer` is the one that the witness served. */
export function sightingIn(muxer: Muxer, summary: string, detail: string): Sighting | undefined {
  if (summary !== SIGHTING) return undefined;
  const [kind, type, values, requiresReplace, stopped]: Told = JSON.parse(detail);
  const target = muxer.target(kind, type) as Target;
  const block = blockOf(target);
  const [prior = null, config = null, planned = null] = values.map((text) =>
    fromMsgpack(impliedType(block), Buffer.from(text, "base64")),
  );
  return { target, block, prior, config, planned, requiresReplace, stopped: stopped ?? undefined };
}

/** An error's own text, and the call that failed if a witness saw that. */
export function failureIn(message: string): {
  text: string;
  call?: string | undefined;
  type?: string | undefined;
} {
  const [, call, type] = FAILURE.exec(message) ?? [];
  return { text: message.replace(FAILURE, ""), call, type };
}
