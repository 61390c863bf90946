/** OpenTofu's engine, as far as a provider can tell. It plans everything, and saves nothing if that fails. */
import * as lib from "../../src/cty/index.js";
import { equals, fromPlain, type ObjectValue, toPlain, unknown, type Value } from "../../src/cty/index.js";
import { proposedNew } from "../../src/objchange/index.js";
import { createMuxedProvider } from "../../src/opentofu/muxed-provider.js";
import { decodeConfig, impliedType, type Schema } from "../../src/schema/index.js";
import {
  ABSENT,
  describeDiagnostic,
  hasErrors,
  type Instance,
  type SubProvider,
} from "../../src/shim/index.js";
import { type EngineKind, layersOf, rulesFor } from "./engine.js";
import { ADDRESS, muxersOf } from "./in-process.js";
import { simProvider } from "./provider.js";
import { SOURCE } from "./releases.js";
import { checkpointOf, remoteInMemory } from "./remote.js";
import type { Command, Declared, Program } from "./scenario.js";

interface Saved extends Instance {
  readonly type: string;
  readonly version: number;
  readonly tainted?: boolean | undefined;
  /** The plain provider that returned this state, if one did. Its upgrader would return the state as it is. */
  readonly plain?: SubProvider | undefined;
}

type State = Map<string, Saved>;

class Refused extends Error {}

export const modelOpenTofu: EngineKind = {
  family: "opentofu",
  async start(history, setup) {
    const remote = remoteInMemory();
    let state: State = new Map();
    const muxerFor = muxersOf(history, setup, remote, (muxer) => muxer);
    const plains: SubProvider[] = [];
    return {
      remote,
      forget: async (name) => void state.delete(name),
      checkpoint() {
        const [saved, restore] = [new Map(state), checkpointOf(remote)];
        return () => {
          state = new Map(saved);
          restore();
        };
      },
      async run(command, routes, program) {
        async function start(): Promise<SubProvider> {
          if (!command.isPlain)
            return createMuxedProvider(await muxerFor(routes), { address: ADDRESS, checks: true });
          const { release } = routes.sim_a;
          if (plains[release]) return plains[release];
          const plain = simProvider(lib, history, release, remote);
          plains[release] = plain;
          const { config, alias, program: given } = layersOf(setup);
          await plain.call("configure", { config: fromPlain(config ?? alias ?? given ?? {}) });
          return plain;
        }
        const lines: string[] = [];
        const ok = await operate(start, state, command, program, lines).then(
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
  start: () => Promise<SubProvider>,
  state: State,
  command: Command,
  program: Program,
  lines: string[],
) {
  let provider = await start();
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
  const { target, replace, only } = command;
  const isTarget = (name: string): boolean => !target || name === target || linksOf(target).includes(name);
  const tainted = replace && state.get(replace);
  if (tainted) state.set(replace, { ...tainted, tainted: true });

  /** At an equal schema version, the engine first drops the attributes that the schema lacks. */
  async function upgraded(saved: Saved): Promise<Saved> {
    if (saved.plain === provider) return saved;
    const { type } = saved;
    const { version, block } = schemaOf(type);
    if (saved.version > version) throw new Refused("managed by a newer provider version");
    const kept = [...(saved.state as ObjectValue)].filter(
      ([name]) => saved.version < version || impliedType(block).attributes.has(name),
    );
    const json = JSON.stringify(toPlain(new Map(kept)));
    return {
      ...saved,
      version,
      plain: undefined,
      state: (await call("upgradeState", { type, version: saved.version, json })).state,
    };
  }

  const current: State = new Map(state);
  for (const [name, saved] of [...state].filter(([name]) => isTarget(name))) {
    const prior = await upgraded(saved);
    const read = command.refresh === false || command.run === "import" ? prior : await call("read", prior);
    if (read.state === null) current.delete(name);
    else current.set(name, { ...prior, state: read.state, private: read.private });
  }

  const declared = Object.entries(command.run === "up" || command.run === "preview" ? program : {}).filter(
    ([name]) => isTarget(name),
  );
  const source = declared.some(([name]) => linksOf(name).includes(SOURCE))
    ? await call("readDataSource", { type: SOURCE, config: new Map([["value", null]]) })
    : undefined;

  async function plan(
    name: string,
    { type, args, ignore }: Declared,
    prior: Instance,
    sources: Map<string, Instance>,
  ) {
    const { block } = schemaOf(type);
    const given = Object.entries<Declared["args"][string]>({ ...args, name }).map(
      ([arg, value = null]): [string, Value] => {
        if (value === null || typeof value === "string")
          return [arg, arg === "rules" && value ? fromPlain(rulesFor(value)) : value];
        return [
          arg,
          ((value.to === SOURCE ? source : sources.get(value.to))?.state as ObjectValue)?.get(value.output) ??
            unknown,
        ];
      },
    );
    const config = decodeConfig(block, new Map(given)).value;
    // Only the plan sees ignored values. The apply gets the configuration as it was written.
    const ignoring = (value: Value, names: readonly string[]): Value =>
      names.length === 0
        ? value
        : new Map(
            [...(value as ObjectValue)].map(([key, item]) => [
              key,
              prior.state && names.includes(key) ? ((prior.state as ObjectValue).get(key) ?? null) : item,
            ]),
          );
    const all = ignore === "all" ? [...impliedType(block).attributes.keys()] : ignore ? [ignore] : [];
    const seen = ignoring(
      config,
      all.filter((key) => !block.attributes.get(key)?.computed || block.attributes.get(key)?.optional),
    );
    const answer = await call("plan", {
      type,
      prior,
      config: seen,
      proposed: proposedNew(block, prior.state, seen),
    });
    const planned = answer.legacy ? { ...answer, state: ignoring(answer.state, all) } : answer;
    const differs = (key: string): boolean =>
      !equals(
        impliedType(block).attributes.get(key) ?? lib.dynamicType,
        lib.attributeOf(prior.state, key),
        lib.attributeOf(planned.state, key),
      );
    return {
      config,
      planned,
      replaces: prior.state !== null && answer.requiresReplace.some(([key]) => differs(String(key))),
    };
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
    else
      state.set(name, { ...saved, identity: null, tainted, plain: command.isPlain ? provider : undefined });
    if (hasErrors(response)) throw new Refused();
  }

  const expected = new Map<string, Instance>(current);
  const actions = new Map<string, "create" | "update" | "none">();
  for (const [name, one] of declared) {
    const prior = current.get(name);
    let change = prior && !prior.tainted ? await plan(name, one, prior, expected) : undefined;
    if (prior && change?.replaces === false) {
      const same = equals(impliedType(schemaOf(one.type).block), prior.state, change.planned.state);
      actions.set(name, same ? "none" : "update");
    } else {
      change = await plan(
        name,
        one,
        { ...ABSENT, private: change?.planned.private ?? ABSENT.private },
        expected,
      );
      actions.set(name, "create");
    }
    expected.set(name, change.planned);
  }
  for (const [name, prior] of command.run === "refresh" || command.run === "import" ? [] : current)
    if (isTarget(name) && !actions.has(name))
      await call("plan", { type: prior.type, prior, config: null, proposed: null });
  if (command.run === "preview") return;

  state.clear();
  for (const [name, saved] of current) state.set(name, saved);
  if (command.run === "refresh" || command.run === "import") return;
  // The apply is another process, which knows only the state.
  provider = await start();
  const isDue = (name: string): boolean => isTarget(name) && (only?.includes(name) ?? true);
  for (const [name, saved] of [...current].reverse()) {
    if (isDue(name) && (actions.get(name) ?? "create") === "create")
      await apply(name, saved.type, saved.state, null, { ...saved, state: null });
  }
  for (const [name, one] of declared.filter(([name]) => isDue(name) && actions.get(name) !== "none")) {
    const saved = state.get(name);
    const prior = saved ? await upgraded(saved) : ABSENT;
    const { config, planned, replaces } = await plan(name, one, prior, state);
    if (replaces) throw new Refused("Provider produced inconsistent final plan");
    if (!equals(impliedType(schemaOf(one.type).block), prior.state, planned.state))
      await apply(name, one.type, prior.state, config, planned);
  }
}
