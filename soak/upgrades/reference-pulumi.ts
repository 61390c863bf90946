/**
 * What Pulumi would do with the earliest release alone: the world that an upgrade is judged against. It calls the
 * simulated provider directly, so none of tfmux's reasoning can get into the judge.
 */
import * as lib from "../../src/cty/index.js";
import { fromPlain, type ObjectValue, type Value } from "../../src/cty/index.js";
import { type EngineKind, layersOf, rulesFor } from "./engine.js";
import { simProvider } from "./provider.js";
import { SOURCE } from "./releases.js";
import { checkpointOf, remoteInMemory } from "./remote.js";
import type { Command, Declared, Program } from "./scenario.js";

interface Saved {
  readonly type: string;
  readonly inputs: ObjectValue;
  readonly state: ObjectValue;
}

const NO_PRIVATE = { private: new Uint8Array(), identity: null };

const isSame = (a: Value | undefined, b: Value | undefined): boolean =>
  a === b || JSON.stringify(lib.toPlain(a ?? null)) === JSON.stringify(lib.toPlain(b ?? null));

export const referencePulumi: EngineKind = {
  family: "pulumi",
  async start(history, setup) {
    const remote = remoteInMemory();
    const { call } = simProvider(lib, history, 0, remote);
    const { config, alias, program: given } = layersOf(setup);
    await call("configure", { config: fromPlain(config ?? alias ?? given ?? {}) });
    let stack = new Map<string, Saved>();

    async function plan(type: string, prior: Value, config: ObjectValue) {
      const planned = await call("plan", {
        type,
        prior: { state: prior, ...NO_PRIVATE },
        config,
        proposed: config,
      });
      return { state: planned.state as ObjectValue, forcing: planned.requiresReplace.map(String) };
    }

    async function apply(type: string, prior: Value, state: Value): Promise<ObjectValue | undefined> {
      const applied = await call("apply", { type, prior, config: null, planned: { state, ...NO_PRIVATE } });
      return applied.diagnostics.length === 0 ? (applied.state as ObjectValue) : undefined;
    }

    async function refresh(name: string, { type, inputs, state }: Saved): Promise<void> {
      const read = (await call("read", { type, state, ...NO_PRIVATE })).state as ObjectValue | null;
      if (!read) return void stack.delete(name);
      // The engine stores an input that has drifted, and `ignoreChanges` goes by the stored inputs.
      const size = read.get("size") ?? null;
      stack.set(name, {
        type,
        state: read,
        inputs: size === state.get("size") ? inputs : new Map(inputs).set("size", size),
      });
    }

    /** A resource's inputs. Nothing if one of them comes from a resource that does not exist. */
    async function inputsOf(name: string, { args, ignore }: Declared): Promise<ObjectValue | undefined> {
      const inputs = new Map<string, Value>([["name", name]]);
      for (const [arg, value = null] of Object.entries(args)) {
        if (value === null || typeof value === "string") {
          inputs.set(arg, arg === "rules" && value ? fromPlain(rulesFor(value)) : value);
          continue;
        }
        const source =
          value.to === SOURCE
            ? await call("readDataSource", { type: SOURCE, config: null })
            : stack.get(value.to);
        if (!source) return undefined;
        inputs.set(arg, (source.state as ObjectValue).get(value.output) ?? null);
      }
      const old = stack.get(name);
      return old && ignore ? inputs.set(ignore, old.inputs.get(ignore) ?? null) : inputs;
    }

    /** Brings one resource into line with the program, and returns whether that worked. */
    async function register(name: string, declared: Declared, isReplaced: boolean): Promise<boolean> {
      const { type, ignore } = declared;
      const [old, inputs] = [stack.get(name), await inputsOf(name, declared)];
      if (!inputs) return false;
      const save = (state: ObjectValue | undefined): boolean => {
        if (state) stack.set(name, { type, inputs, state });
        return state !== undefined;
      };
      if (old && !isReplaced) {
        const config = ignore ? new Map(inputs).set(ignore, old.state.get(ignore) ?? null) : inputs;
        const { state, forcing } = await plan(type, old.state, config);
        if ([...state].every(([key, value]) => isSame(value, old.state.get(key)))) return save(old.state);
        if (forcing.length === 0) return save(await apply(type, old.state, state));
        await apply(type, old.state, null);
      }
      const made = await apply(type, null, (await plan(type, null, inputs)).state);
      // `--replace` creates first. With a fixed name, that takes the old object over.
      if (old && isReplaced && made?.get("id") !== old.state.get("id")) await apply(type, old.state, null);
      return save(made);
    }

    async function deploy({ run, target, replace, only, refresh: refreshes }: Command, program: Program) {
      const isTarget = (name: string): boolean => (target ?? name) === name;
      const isDue = (name: string): boolean => isTarget(name) && (only?.includes(name) ?? true);
      if (run === "preview") return true;
      for (const [name, saved] of run === "refresh" || refreshes ? [...stack] : [])
        if (isTarget(name)) await refresh(name, saved);
      if (run === "refresh") return true;
      const declared = run === "destroy" ? {} : program;
      for (const [name, one] of Object.entries(declared))
        if (isDue(name) && !(await register(name, one, replace === name))) return false;
      for (const [name, { type, state }] of [...stack]) {
        if (declared[name] || !isDue(name)) continue;
        await apply(type, state, null);
        stack.delete(name);
      }
      return true;
    }

    return {
      remote,
      run: async (command, _, program) => ({ ok: await deploy(command, program), output: "" }),
      forget: async (name) => void stack.delete(name),
      checkpoint() {
        const [saved, restore] = [new Map(stack), checkpointOf(remote)];
        return () => {
          stack = new Map(saved);
          restore();
        };
      },
    };
  },
};
