/** One plan of a root by its own engine, with a witness in the provider's place. It locks and saves nothing. */
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { assemble, type LoadedDefinition } from "../../assembly/index.js";
import { run } from "../../base/run.js";
import { overridingConfig } from "../../install/index.js";
import type { Root } from "../../inventory/root.js";
import type { Muxer } from "../../muxer/index.js";
import { failureIn, type Sighting, sightingIn } from "../../opentofu/index.js";
import { writeWitness } from "../../packaging/index.js";
import { redact } from "../../secrets/index.js";

export interface EngineError {
  readonly text: string;
  readonly address: string | undefined;
  /** The provider's call that failed, and its type. */
  readonly call: string | undefined;
  readonly type: string | undefined;
  readonly location: { readonly file: string; readonly line: number } | undefined;
  /** The header of the block that it lies in, and its line up to the end of what is wrong. */
  readonly context: string;
  readonly code: string;
}

export interface EnginePlan {
  /** Closed, and good for its routes and schemas. */
  readonly muxer: Muxer;
  readonly sightings: ReadonlyMap<string, Sighting>;
  /** By address, or by `output.NAME`. What does not change is left out. */
  readonly actions: ReadonlyMap<string, string>;
  readonly errors: readonly EngineError[];
}

interface Message {
  readonly type: string;
  readonly change?: { readonly resource: { readonly addr: string }; readonly action: string };
  readonly outputs?: Readonly<Record<string, { readonly action?: string }>>;
  readonly diagnostic?: {
    readonly severity: string;
    readonly summary: string;
    readonly detail: string;
    readonly address?: string;
    readonly range?: { readonly filename: string; readonly start: { readonly line: number } };
    readonly snippet?: {
      readonly context?: string;
      readonly code: string;
      readonly highlight_end_offset: number;
    };
  };
}

const typeIn = (address: string): string => address.slice(address.lastIndexOf("/") + 1);

export interface PlannedRoot extends Root {
  /** Those under which it requires the provider. */
  readonly addresses: readonly string[];
  /** The fingerprint of the new release, if one of its modules needs that. */
  readonly ahead?: string | undefined;
}

export async function planRoot(
  root: PlannedRoot,
  loaded: LoadedDefinition,
  signal: AbortSignal,
): Promise<EnginePlan> {
  const { addresses, ahead } = root;
  const muxer = await assemble(loaded.definition, { ...loaded, servedAs: typeIn(addresses[0] ?? "") });
  await muxer.close();
  const folder = await mkdtemp(join(tmpdir(), "tfmux-rehearsal-"));
  try {
    const overrides = new Map(addresses.map((address, index) => [address, join(folder, String(index))]));
    for (const [address, dir] of overrides) await writeWitness(dir, address, loaded, ahead);
    const { text, tokens } = overridingConfig(process.env, overrides);
    await writeFile(join(folder, "cli.tfrc"), text);
    // What the witness reports has secrets in it, so the engine may keep no log.
    const unlogged = Object.keys(process.env).filter((name) => /^TF_(TEMP_)?LOG/.test(name));
    const env = {
      ...Object.fromEntries(unlogged.map((name) => [name, undefined])),
      ...tokens,
      TF_CLI_CONFIG_FILE: join(folder, "cli.tfrc"),
    };
    const args = ["plan", "-json", "-lock=false", "-input=false"];
    const { ok, stdout, stderr } = await run(root.command, args, { cwd: root.dir, env, signal });
    const plan = readPlan(muxer, stdout.toString());
    if (ok || plan.errors.length > 0) return plan;
    const summary = `\`${root.command} plan\` failed: ${redact(stderr)}`;
    return { ...plan, errors: [errorOf({ severity: "error", summary, detail: "" })] };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function errorOf({
  summary,
  detail,
  address,
  range,
  snippet,
}: NonNullable<Message["diagnostic"]>): EngineError {
  const { text, call, type } = failureIn(detail ? `${summary}: ${detail}` : summary);
  return {
    text,
    call,
    type,
    address,
    location: range && { file: range.filename, line: range.start.line },
    context: snippet?.context ?? "",
    code: snippet?.code.slice(0, snippet.highlight_end_offset) ?? "",
  };
}

function readPlan(muxer: Muxer, output: string): EnginePlan {
  const [sightings, actions, errors] = [
    new Map<string, Sighting>(),
    new Map<string, string>(),
    [] as EngineError[],
  ];
  for (const line of output.split("\n").filter((text) => text.startsWith("{"))) {
    const { type, change, outputs = {}, diagnostic }: Message = JSON.parse(line);
    if (type === "planned_change" && change) actions.set(change.resource.addr, change.action);
    for (const [name, { action = "noop" }] of Object.entries(outputs))
      if (action !== "noop") actions.set(`output.${name}`, action);
    if (diagnostic?.severity === "error") errors.push(errorOf(diagnostic));
    const sighting = diagnostic && sightingIn(muxer, diagnostic.summary, diagnostic.detail);
    if (!sighting || !diagnostic.address) continue;
    // A stop may come from the read before the plan, and a replacement is planned again as a create.
    const earlier = sightings.get(diagnostic.address);
    const rank = ({ prior, planned }: Sighting): number => (planned === null ? 0 : prior === null ? 1 : 2);
    const better = earlier && rank(earlier) >= rank(sighting) ? earlier : sighting;
    sightings.set(diagnostic.address, { ...better, stopped: earlier?.stopped ?? sighting.stopped });
  }
  return { muxer, sightings, actions, errors };
}
