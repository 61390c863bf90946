/** Pulumi's engine, as far as a provider can tell: the order of its calls, and what it saves after each. */
import { TfmuxError } from "../../src/base/index.js";
import { unknown } from "../../src/cty/index.js";
import type { Properties, Property } from "../../src/pulumi/values/index.js";
import { GrpcError } from "../../src/wire/index.js";
import { type Engine, type Routes, rulesFor, usesSource } from "./engine.js";
import { SOURCE, type TypeName } from "./releases.js";
import { checkpointOf, type Remote } from "./remote.js";
import type { Command, Declared, Program } from "./scenario.js";

export interface Saved {
  readonly type: TypeName;
  readonly id: string;
  readonly inputs: Properties;
  readonly outputs: Properties;
  /** The version of the plugin that registered it, which also refreshes and deletes it. */
  readonly provider: string;
  /** Its last step failed part-way, so it is updated even with no difference. */
  readonly broken?: boolean;
}

export interface DiffRequest {
  readonly saved: Saved;
  readonly news: Properties;
  readonly ignoreChanges: string[];
}

/** The answer to Create or Update. `failure` is set if the call failed after it had written something. */
export interface Written {
  readonly id: string;
  readonly outputs: Properties;
  readonly inputs?: Properties;
  readonly failure?: Error;
}

/** The calls about one resource. */
export interface ResourceCalls {
  check(given: Properties, saved: Saved | undefined): Promise<Properties>;
  diff(request: DiffRequest): Promise<"same" | "update" | "replace" | "deleteFirst">;
  create(news: Properties): Promise<Written>;
  update(request: DiffRequest): Promise<Written>;
  read(saved: Saved): Promise<Pick<Saved, "id" | "inputs" | "outputs"> | undefined>;
  remove(saved: Saved): Promise<void>;
}

/** The package `sim` during one command. */
export interface Plugins {
  /** The version of the plugin that the program asks for. */
  readonly current: string;
  resource(name: string, type: TypeName, provider: string): Promise<ResourceCalls>;
  readSource(): Promise<Property>;
  /** Whether the program sets `deleteBeforeReplace`, which matters for `--replace`. */
  deletesFirst(type: TypeName): boolean;
}

interface Stack {
  readonly resources: Map<string, Saved>;
  /** Replaced, and not yet deleted. */
  doomed: [string, Saved][];
}

/** `start` is called for each command, with the function that takes the plugin's messages. */
export function modelledEngine(
  remote: Remote,
  start: (routes: Routes, preview: boolean, log: (line: string) => void) => Promise<Plugins>,
): Engine {
  let stack: Stack = { resources: new Map(), doomed: [] };
  const copyOf = ({ resources, doomed }: Stack): Stack => ({
    resources: new Map(resources),
    doomed: [...doomed],
  });
  return {
    remote,
    checkpoint() {
      const [saved, restore] = [copyOf(stack), checkpointOf(remote)];
      return () => {
        stack = copyOf(saved);
        restore();
      };
    },
    async forget(name) {
      stack.resources.delete(name);
      stack.doomed = stack.doomed.filter(([other]) => other !== name);
    },
    forgetReplaced(isLiving) {
      stack.doomed = stack.doomed.filter(([, { id }]) => isLiving(id));
    },
    async run(command, routes, program) {
      const lines: string[] = [];
      const preview = command.run === "preview";
      try {
        const plugins = await start(routes, preview, (line) => lines.push(line));
        await deploy(plugins, preview ? copyOf(stack) : stack, command, program);
        return { ok: true, output: lines.join("\n") };
      } catch (error) {
        if (!(error instanceof TfmuxError || error instanceof GrpcError)) throw error;
        return { ok: false, output: [...lines, error.message].join("\n") };
      }
    },
  };
}

async function deploy(plugins: Plugins, stack: Stack, command: Command, program: Program): Promise<void> {
  const { resources, doomed } = stack;
  const isTarget = (name: string): boolean => (command.target ?? name) === name;
  const image = usesSource(program) && command.run !== "refresh" ? await plugins.readSource() : null;

  async function remove(name: string, saved: Saved): Promise<void> {
    if (command.run !== "preview")
      await (await plugins.resource(name, saved.type, saved.provider)).remove(saved);
  }

  async function refresh(name: string, saved: Saved): Promise<Saved | undefined> {
    const calls = await plugins.resource(name, saved.type, saved.provider);
    const found = await calls.read(saved);
    if (!found) return undefined;
    await calls.diff({ saved: { ...saved, ...found }, news: saved.inputs, ignoreChanges: [] });
    return { ...saved, ...found };
  }

  function inputsOf(name: string, { args, ignore }: Declared): Properties {
    const given = new Map<string, Property>([["name", name]]);
    for (const [arg, value = null] of Object.entries(args)) {
      if (arg === "rules" && typeof value === "string")
        given.set(
          arg,
          rulesFor(value).map((rule) => new Map(Object.entries(rule))),
        );
      else if (value === null || typeof value === "string") given.set(arg, value);
      else if (value.to === SOURCE) given.set(arg, image);
      else {
        const source = resources.get(value.to);
        if (!source) throw new TfmuxError("usage", `${name} depends on ${value.to}, which is not targeted`);
        const output = value.output === "id" ? source.id || undefined : source.outputs.get(value.output);
        given.set(arg, output ?? (source.id ? null : unknown));
      }
    }
    const old = resources.get(name);
    if (old && ignore) given.set(ignore, old.inputs.get(ignore) ?? null);
    for (const [arg, value] of given) if (value === null) given.delete(arg);
    return given;
  }

  async function register(name: string, declared: Declared): Promise<void> {
    const [{ type, ignore }, provider] = [declared, plugins.current];
    const calls = await plugins.resource(name, type, provider);
    const [old, given] = [resources.get(name), inputsOf(name, declared)];

    function save(
      news: Properties,
      { id, outputs, inputs = news, failure }: Written,
      replaces?: Saved,
    ): void {
      resources.set(name, { type, id, outputs, inputs, provider, broken: failure !== undefined });
      if (replaces) doomed.push([name, replaces]);
      if (failure) throw failure;
    }
    async function create(deleteFirst: boolean): Promise<void> {
      const news = await calls.check(given, undefined);
      if (old && deleteFirst) {
        await remove(name, old);
        resources.delete(name);
      }
      save(news, await calls.create(news), deleteFirst ? undefined : old);
    }

    if (!old || command.replace === name) return create(plugins.deletesFirst(type));
    const news = await calls.check(given, old);
    const request = { saved: old, news, ignoreChanges: ignore ? [ignore] : [] };
    const step = await calls.diff(request);
    if (step === "replace" || step === "deleteFirst") return create(step === "deleteFirst");
    if (step === "same" && !old.broken) resources.set(name, { ...old, inputs: news, provider });
    else save(news, await calls.update(request));
  }

  if (command.run === "refresh" || command.refresh) {
    for (const [name, saved] of [...resources].filter(([name]) => isTarget(name))) {
      const read = await refresh(name, saved);
      if (read) resources.set(name, read);
      else resources.delete(name);
    }
  }
  if (command.run === "refresh") return;
  const declared = command.run === "destroy" ? {} : program;
  const isDue = (name: string): boolean => isTarget(name) && (command.only?.includes(name) ?? true);
  for (const [name, one] of Object.entries(declared)) if (isDue(name)) await register(name, one);
  for (const entry of doomed.filter(([name]) => isTarget(name))) {
    await remove(...entry);
    doomed.splice(doomed.indexOf(entry), 1);
  }
  for (const [name, saved] of [...resources].filter(([name]) => !declared[name] && isDue(name))) {
    await remove(name, saved);
    resources.delete(name);
  }
}
