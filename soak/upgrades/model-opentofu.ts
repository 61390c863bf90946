/** OpenTofu's engine, as far as a provider can tell. It plans everything, and saves nothing if that fails. */
import { equals, type ObjectValue, unknown, type Value } from "../../src/cty/index.js";
import { proposedNew } from "../../src/objchange/index.js";
import { createMuxedProvider } from "../../src/opentofu/muxed-provider.js";
import { impliedType, type Schema } from "../../src/schema/index.js";
import {
  ABSENT,
  describeDiagnostic,
  hasErrors,
  type Instance,
  type SubProvider,
} from "../../src/shim/index.js";
import type { EngineKind } from "./engine.js";
import { ADDRESS, muxersOf } from "./in-process.js";
import { remoteInMemory } from "./remote.js";
import type { Command, Declared, Program } from "./scenario.js";

interface Saved extends Instance {
  readonly type: string;
  readonly version: number;
  readonly tainted?: boolean | undefined;
}

type State = Map<string, Saved>;

class Refused extends Error {}

export const modelOpenTofu: EngineKind = {
  family: "opentofu",
  async start(history) {
    const remote = remoteInMemory();
    const state: State = new Map();
    const muxerFor = muxersOf(history, remote, (muxer) => muxer);
    return {
      remote,
      forget: async (name) => void state.delete(name),
      async run(command, routes, program) {
        const provider = createMuxedProvider(await muxerFor(routes), { address: ADDRESS, checks: true });
        const lines: string[] = [];
        const ok = await operate(provider, state, command, program, lines).then(
          () => true,
          (error: Error) => {
            if (!(error instanceof Refused) && error.name !== "TfmuxError") throw error;
            lines.push(error.message);
            return false;
          },
        );
        return { ok, output: lines.join("\n") };
      },
    };
  },
};

async function operate(
  provider: SubProvider,
  state: State,
  command: Command,
  program: Program,
  lines: string[],
) {
  const { resources } = await provider.schema();
  const schemaOf = (type: string): Schema => resources.get(type) as Schema;
  const call: SubProvider["call"] = async (name, request) => {
    const response = await provider.call(name, request);
    lines.push(...response.diagnostics.map(describeDiagnostic));
    if (hasErrors(response) && name !== "apply") throw new Refused();
    return response;
  };
  const linksOf = (name: string): string[] =>
    Object.values(program[name]?.args ?? {}).flatMap((arg) =>
      typeof arg === "object" ? [arg.to, ...linksOf(arg.to)] : [],
    );
  const { target, replace } = command;
  const isTarget = (name: string): boolean => !target || name === target || linksOf(target).includes(name);
  const tainted = replace && state.get(replace);
  if (tainted) state.set(replace, { ...tainted, tainted: true });

  const current: State = new Map(state);
  for (const [name, saved] of [...state].filter(([name]) => isTarget(name))) {
    const { type, version } = saved;
    if (version > schemaOf(type).version) throw new Refused("managed by a newer provider version");
    const json = JSON.stringify(Object.fromEntries(saved.state as ObjectValue));
    const upgraded = await call("upgradeState", { type, version, json });
    const read = await call("read", { type, state: upgraded.state, private: saved.private, identity: null });
    if (read.state === null) current.delete(name);
    else
      current.set(name, {
        ...saved,
        state: read.state,
        private: read.private,
        version: schemaOf(type).version,
      });
  }

  async function plan(
    name: string,
    { type, args, ignore }: Declared,
    prior: Instance,
    sources: Map<string, Instance>,
  ) {
    const { block } = schemaOf(type);
    const config = new Map<string, Value>([...block.attributes.keys()].map((key) => [key, null])).set(
      "name",
      name,
    );
    for (const [arg, value = null] of Object.entries(args)) {
      const source = value && typeof value === "object" && (sources.get(value.to)?.state as ObjectValue);
      config.set(arg, source ? (source.get(value.output) ?? unknown) : (value as Value));
    }
    // Only the plan sees the ignored value. The apply gets the configuration as it was written.
    const seen = new Map(config);
    if (ignore && prior.state) seen.set(ignore, (prior.state as ObjectValue).get(ignore) ?? null);
    const proposed = proposedNew(block, prior.state, seen);
    return { config, planned: await call("plan", { type, prior, config: seen, proposed }) };
  }
  async function apply(
    name: string,
    type: string,
    prior: Value,
    config: Value,
    planned: Instance,
  ): Promise<void> {
    const response = await call("apply", { type, prior, config, planned });
    const tainted = hasErrors(response) && (prior === null || state.get(name)?.tainted);
    const saved = { type, version: schemaOf(type).version, state: response.state, private: response.private };
    if (response.state === null) state.delete(name);
    else state.set(name, { ...saved, identity: null, tainted });
    if (hasErrors(response)) throw new Refused();
  }

  const declared = Object.entries(["destroy", "refresh"].includes(command.run) ? {} : program).filter(
    ([name]) => isTarget(name),
  );
  const expected = new Map<string, Instance>(current);
  const actions = new Map<string, "create" | "update" | "none">();
  for (const [name, one] of declared) {
    const prior = current.get(name);
    let change = prior && !prior.tainted ? await plan(name, one, prior, expected) : undefined;
    if (prior && change?.planned.requiresReplace.length === 0) {
      const same = equals(impliedType(schemaOf(one.type).block), prior.state, change.planned.state);
      actions.set(name, same ? "none" : "update");
    } else {
      change = await plan(name, one, ABSENT, expected);
      actions.set(name, "create");
    }
    expected.set(name, change.planned);
  }
  if (command.run === "preview") return;

  state.clear();
  for (const [name, saved] of current) state.set(name, saved);
  if (command.run === "refresh") return;
  for (const [name, saved] of [...current].reverse()) {
    if (isTarget(name) && (actions.get(name) ?? "create") === "create")
      await apply(name, saved.type, saved.state, null, { ...saved, state: null });
  }
  for (const [name, one] of declared.filter(([name]) => actions.get(name) !== "none")) {
    const prior = state.get(name) ?? ABSENT;
    const { config, planned } = await plan(name, one, prior, state);
    if (!equals(impliedType(schemaOf(one.type).block), prior.state, planned.state))
      await apply(name, one.type, prior.state, config, planned);
  }
}
