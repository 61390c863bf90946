/**
 * The provider that a rehearsal puts in a real plan. Only the engine knows which resource a call is about, and it
 * names that beside each diagnostic. So the witness tells what it saw in warnings, which `plan -json` passes on.
 */
import { messageOf, TfmuxError } from "../base/index.js";
import { fromMsgpack, type Path, toMsgpack, type Value } from "../cty/index.js";
import type { Muxer, Target } from "../muxer/index.js";
import { type Block, impliedType, type Kind } from "../schema/index.js";
import { type Diagnostic, hasErrors, type Request, type Response, type SubProvider } from "../shim/index.js";
import type { Answer } from "./answers.js";
import { STOPPED } from "./gate.js";
import { ownSchema } from "./union/index.js";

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

type Told = [
  kind: Kind,
  type: string,
  by: string,
  values: string[],
  forcing: readonly Path[],
  stopped?: string,
];

function tell(target: Target, values: Value[], forcing: readonly Path[], stopped?: string): Diagnostic {
  const implied = impliedType(ownSchema(target).block);
  const encoded = values.map((value) => Buffer.from(toMsgpack(implied, value)).toString("base64"));
  const told: Told = [target.kind, target.name, target.owner.key, encoded, forcing, stopped];
  return { severity: "warning", summary: SIGHTING, detail: JSON.stringify(told) };
}

/** Writes nothing, reports each plan, and lets the plan go on where the gate would end it. */
export const witness =
  (answer: Answer): Answer =>
  async (name, target, request) => {
    if (name === "apply" || name === "invokeAction")
      throw new TfmuxError("usage", "A rehearsal applies nothing.");
    const response = await answer(name, target, request);
    const stop = response.diagnostics.find(({ summary }) => summary === STOPPED);
    const diagnostics = response.diagnostics.filter((diagnostic) => diagnostic !== stop);
    if (hasErrors({ diagnostics })) return { ...response, diagnostics };
    const { prior, config } = request as Request<"plan">;
    const { state, requiresReplace } = response as Response<"plan">;
    if (name === "readDataSource") diagnostics.push(tell(target, [null, config, state], []));
    else if (name === "plan" && state !== null)
      diagnostics.push(tell(target, [prior.state, config, state], requiresReplace, stop?.detail));
    else if (stop) diagnostics.push(tell(target, [state, null, null], [], stop.detail));
    return { ...response, diagnostics };
  };

/** A provider whose errors name the call and the type, which the engine does not always do. */
export function namingFailures(provider: SubProvider): SubProvider {
  return {
    ...provider,
    async call(name, request) {
      const tag = "type" in request ? ` [tfmux: ${name} ${request.type}]` : "";
      const response = await provider.call(name, request).catch((cause: unknown) => {
        throw new TfmuxError("provider", messageOf(cause) + tag, { cause });
      });
      const diagnostics = response.diagnostics.map((one) =>
        one.severity === "error" ? { ...one, summary: one.summary + tag } : one,
      );
      return { ...response, diagnostics };
    },
  };
}

/** What a diagnostic tells, if it is a witness's. `muxer` is the one that the witness served. */
export function sightingIn(muxer: Muxer, summary: string, detail: string): Sighting | undefined {
  if (summary !== SIGHTING) return undefined;
  const [kind, type, by, values, requiresReplace, stopped]: Told = JSON.parse(detail);
  const releases = muxer.releases(muxer.target(kind, type) as Target);
  const target = releases.find(({ owner }) => owner.key === by) as Target;
  const { block } = ownSchema(target);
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
