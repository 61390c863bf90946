/** Pulumi's engine, as far as a provider can tell: the order of its calls, and what it saves after each. */
import { TfmuxError } from "../../src/base/index.js";
import { unknown } from "../../src/cty/index.js";
import * as calls from "../../src/pulumi/calls/index.js";
import type { Package } from "../../src/pulumi/package/index.js";
import type { Properties, Property } from "../../src/pulumi/values/index.js";
import { type EngineKind, rulesFor } from "./engine.js";
import { muxersOf, packageOf } from "./in-process.js";
import { SOURCE } from "./releases.js";
import { checkpointOf, remoteInMemory } from "./remote.js";
import type { Command, Declared, Program } from "./scenario.js";

interface Saved {
  readonly type: string;
  readonly id: string;
  readonly inputs: Properties;
  readonly outputs: Properties;
  /** Its last step failed part-way, so it is updated even with no difference. */
  readonly broken?: boolean;
}

interface Stack {
  readonly resources: Map<string, Saved>;
  /** Replaced, and not yet deleted. */
  doomed: [string, Saved][];
}

const NONE: Properties = new Map();

export const modelPulumi: EngineKind = {
  family: "pulumi",
  async start(history, setup) {
    const remote = remoteInMemory();
    let stack: Stack = { resources: new Map(), doomed: [] };
    const packageFor = muxersOf(history, setup, remote, packageOf);
    return {
      remote,
      checkpoint() {
        const [{ resources, doomed }, restore] = [
          { resources: [...stack.resources], doomed: [...stack.doomed] },
          checkpointOf(remote),
        ];
        return () => {
          stack = { resources: new Map(resources), doomed: [...doomed] };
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
        const reporter: calls.Reporter = {
          report: (_, urn, message) => void lines.push(`${urn}: ${message}`),
        };
        // Once it is aborted, a stop in a preview waits for no other. Nothing is applied there anyway.
        const signal = command.run === "preview" ? AbortSignal.abort() : new AbortController().signal;
        const session: calls.Session = {
          ...calls.createSession(await packageFor(routes), reporter, signal),
          // The model refreshes one resource at a time, so there are no others to wait for.
          refreshes: { run: (refresh) => refresh(), waitForOthers: async () => {} },
        };
        const own = command.run === "preview" ? { resources: new Map(stack.resources), doomed: [] } : stack;
        try {
          await deploy(session, own, command, program);
          return { ok: true, output: lines.join("\n") };
        } catch (error) {
          if (!(error instanceof TfmuxError)) throw error;
          return { ok: false, output: [...lines, error.message].join("\n") };
        }
      },
    };
  },
};

function urnsIn(pkg: Package): (name: string, type: string) => string {
  const tokens = new Map(pkg.resources().map(({ token, target }) => [target.name, token]));
  return (name, type) => `urn:pulumi:test::test::${tokens.get(type)}::${name}`;
}

async function deploy(
  session: calls.Session,
  stack: Stack,
  command: Command,
  program: Program,
): Promise<void> {
  const { resources, doomed } = stack;
  const preview = command.run === "preview";
  const isTarget = (name: string): boolean => (command.target ?? name) === name;
  const urnOf = urnsIn(session.pkg);
  const find = (name: string, type: string): Promise<calls.Resource> =>
    calls.findResource(session, urnOf(name, type));
  const remove = async (name: string, saved: Saved): Promise<void> =>
    preview ? undefined : calls.remove(await find(name, saved.type), saved, 0);

  const usesSource = Object.values(program).some(({ args }) =>
    Object.values(args).some((arg) => typeof arg === "object" && arg.to === SOURCE),
  );
  const invoked =
    usesSource &&
    command.run !== "refresh" &&
    (await calls.invoke(session, session.pkg.invokes()[0]?.token ?? "", NONE));
  const image = (invoked && "result" in invoked && invoked.result.get("value")) || null;

  async function refresh(name: string, saved: Saved): Promise<Saved | undefined> {
    const resource = await find(name, saved.type);
    const read = await calls.read(resource, saved, 0);
    if (!read) return undefined;
    await calls.diffAfterCheck(resource, { saved: read, news: saved.inputs, ignoreChanges: [] });
    return { ...saved, ...read };
  }

  async function register(name: string, { type, args, ignore }: Declared): Promise<void> {
    const resource = await find(name, type);
    const old = resources.get(name);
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
    const ignoreChanges = ignore ? [ignore] : [];
    if (old && ignore) given.set(ignore, old.inputs.get(ignore) ?? null);
    for (const [arg, value] of given) if (value === null) given.delete(arg);

    async function check(from?: Saved): Promise<Properties> {
      const naming = {
        olds: from?.inputs ?? NONE,
        oldOutputs: from?.outputs ?? NONE,
        seed: new Uint8Array(),
      };
      const { inputs, failures } = await calls.checkAhead(resource, given, naming);
      if (failures.length > 0) throw new TfmuxError("usage", JSON.stringify(failures));
      return inputs;
    }
    async function save(
      inputs: Properties,
      step: Promise<{ id: string; outputs: Properties }>,
      replaces?: Saved,
    ) {
      const done = await step.catch((error: unknown) => {
        if (error instanceof calls.PartialFailure) return error;
        throw error;
      });
      const broken = done instanceof Error;
      resources.set(name, { type, id: done.id, outputs: done.outputs, inputs, broken });
      if (replaces) doomed.push([name, replaces]);
      if (broken) throw done;
    }
    async function create(deleteFirst: boolean): Promise<void> {
      const news = await check();
      if (old && deleteFirst) {
        await remove(name, old);
        resources.delete(name);
      }
      await save(news, calls.create(resource, { news, preview, timeout: 0 }), deleteFirst ? undefined : old);
    }

    if (!old || command.replace === name) return create(false);
    const news = await check(old);
    const request = { saved: old, news, ignoreChanges };
    const { changes, detail, deleteFirst = false } = await calls.diffAfterCheck(resource, request);
    if ([...(detail?.values() ?? [])].some((kind) => kind.endsWith("-replace"))) return create(deleteFirst);
    if (changes === "none" && !old.broken) return void resources.set(name, { ...old, inputs: news });
    const updated = calls.update(resource, { ...request, preview, timeout: 0 });
    await save(
      news,
      updated.then((outputs) => ({ id: old.id, outputs })),
    );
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
