/** Says what the user asked for, from the commands and the remote side alone. It knows nothing of the gate. */
import type { EngineKind, Result, Routes } from "./engine.js";
import { type Change, canFind, type History, has, schemaVersion, zoneName } from "./releases.js";
import type { RemoteData, Write } from "./remote.js";
import type { Command, Declared, Link, Program } from "./scenario.js";

/** A broken promise. */
export class Violation extends Error {}

interface Known {
  /** As at the last `up`. */
  last: Declared;
  /** The arguments that were edited, or whose sources changed, and that no `up` has been through with since. */
  readonly asked: Set<string>;
  /** The releases whose work the stored state may be. */
  readonly writers: Set<number>;
  /** The newest object that was made for it. */
  id?: string;
  /** Its size was changed from outside; `noticed` once a refresh may have seen that. */
  drift?: "unseen" | "noticed";
  tainted?: boolean;
  /** The stack may still have an entry for an object of its that vanished. */
  outlived?: boolean;
  /** As at the last `up` that had it in the program. */
  routes?: Routes;
  /** OpenTofu saved its state without an attribute whose rename the manifest did not name. */
  unnamed?: boolean;
}

const FORCING = ["zone", "class", "link"];
const HARMLESS: readonly string[] = [
  "bump",
  "harmlessDefault",
  "upgradedOutput",
  "readOutput",
  "changedId",
  "droppedOutput",
];

const isLink = (value: Declared["args"][string]): value is Link => typeof value === "object";

export interface Oracle {
  drifted(name: string): void;
  /** Checks one command, given the remote side as it was before and is now. */
  check(run: Run, before: RemoteData, after: RemoteData): void;
  /** Objects that the user gave up, by forcing a replacement through a release that cannot find them. */
  readonly abandoned: ReadonlySet<string>;
}

export interface Run {
  readonly command: Command;
  readonly routes: Routes;
  readonly program: Program;
  readonly result: Result;
}

export function createOracle(history: History, family: EngineKind["family"]): Oracle {
  const known = new Map<string, Known>();
  const abandoned = new Set<string>();
  /** The types that a program has had under their new spelling. */
  const respelled = new Set<string>();
  /** The types whose held outputs an `up` has let go. */
  const released = new Set<string>();
  const isTofu = family === "opentofu";

  function noteEdits({ command, routes, program }: Run): void {
    for (const [name, now] of Object.entries(program)) {
      const one = known.get(name) ?? { last: now, asked: new Set(), writers: new Set() };
      known.set(name, one);
      for (const [arg, value] of Object.entries({ ...one.last.args, ...now.args })) {
        if (JSON.stringify(one.last.args[arg]) !== JSON.stringify(now.args[arg])) one.asked.add(arg);
        const source = isLink(value) && program[value.to]?.type;
        if (!source) continue;
        // OpenTofu shows dependents whatever the release gives.
        const moved = isTofu && one.routes?.[source].release !== routes[source].release;
        if (moved || routes[source].settings.includes("upgradeOutputs")) one.asked.add(arg);
      }
      if (isTofu && one.last.ignore && one.last.ignore !== now.ignore) one.asked.add(one.last.ignore);
      Object.assign(one, { last: now, routes });
      if (zoneName(history[now.type], routes[now.type].release) !== "zone") respelled.add(now.type);
      if (command.replace === name) one.tainted = true;
    }
  }

  function mayReplace(run: Run, name: string, before: RemoteData): boolean {
    const [one, declared] = [known.get(name), run.program[name]];
    if (!one || !declared) return false;
    const { link } = declared.args;
    return (
      !before.objects[one.id ?? ""] ||
      one.tainted === true ||
      FORCING.some((arg) => one.asked.has(arg)) ||
      run.routes[declared.type].settings.includes("upgradeReplace") ||
      (isLink(link) && mayReplace(run, link.to, before))
    );
  }

  function isAsked(run: Run, { op, name, id, sent }: Write, before: RemoteData): boolean {
    const { command, program, routes, result } = run;
    const [one, declared] = [known.get(name), program[name]];
    if (command.run === "destroy") return op === "delete";
    if (command.run !== "up" || !one) return false;
    if (op === "delete" && (!declared || id !== one.id)) return true;
    if (op !== "update") return mayReplace(run, name, before);
    if (!declared) return false;
    if (routes[declared.type].settings.includes("upgradeUpdate")) return true;
    if (isTofu && result.output.includes("An upgrade may be what updates")) return true;
    return (
      sent.length > 0 &&
      sent.every((arg) => one.asked.has(arg) || (arg === "size" && one.drift === "noticed"))
    );
  }

  function noteWrite({ op, name, id, release, failed }: Write, before: RemoteData): void {
    const one = known.get(name);
    if (!one || op === "delete") return;
    // What was ignored stays as an earlier release left it.
    if (op === "create" || !(failed || one.last.ignore)) one.writers.clear();
    one.writers.add(release);
    if (op !== "create") return;
    one.outlived ||= one.id !== undefined && !before.objects[one.id];
    // The engine restores nothing under a new spelling, so the object is made without what is ignored.
    if (!isTofu && one.last.ignore === "zone" && respelled.has(one.last.type)) one.asked.add("zone");
    Object.assign(one, { id, tainted: one.tainted || failed });
    for (const { last, asked } of known.values())
      for (const [arg, value] of Object.entries(last.args))
        if (isLink(value) && value.to === name) asked.add(arg);
  }

  /** Whether the program asks for another thing of a resource, or of one whose outputs it takes. */
  function isEdited(name: string, program: Program): boolean {
    const one = known.get(name);
    if (!one || one.asked.size > 0) return true;
    const { args } = one.last;
    return (
      JSON.stringify(args) !== JSON.stringify(program[name]?.args) ||
      Object.values(args).some((value) => isLink(value) && isEdited(value.to, program))
    );
  }

  /** Whether nothing stands between each object and its release that could be a reason to stop. */
  function mustSucceed({ command, routes, program }: Run, before: RemoteData): boolean {
    if (command.failure || command.target) return false;
    return [...known].every(([own, { id, writers, last, outlived, unnamed }]) => {
      if (id === undefined) return true;
      const [type, { release, settings }] = [history[last.type], routes[last.type]];
      const object = before.objects[id];
      const all = [...Object.values(before.objects)].filter(({ name }) => name === object?.name);
      if (!object || outlived || unnamed || all.length > 1) return false;
      // An edit cannot be told from following a rename, unless the manifest names that.
      if (isEdited(own, program) && respelled.has(last.type) && !settings.includes("renamed")) return false;
      const isHarmless = (change: string): boolean =>
        // A static package cannot hold an output, so a changed one stops it.
        (HARMLESS.includes(change) && !(family === "static" && /(upgraded|read)Output/.test(change))) ||
        (/rename/i.test(change) && settings.includes("renamed"));
      return [...writers].every(
        (writer) =>
          writer <= release &&
          Object.keys(type.since).every(
            (change) =>
              has(type, writer, change as Change) ||
              !has(type, release, change as Change) ||
              isHarmless(change),
          ),
      );
    });
  }

  function checkOutcome({ command, program, routes }: Run, before: RemoteData, after: RemoteData): void {
    for (const [name, { args, ignore }] of Object.entries(program)) {
      const one = known.get(name);
      if (!one || (command.target ?? name) !== name) continue;
      const object = after.objects[one.id ?? ""];
      if (!object && (before.objects[one.id ?? ""] || after.writes.some((write) => write.name === name)))
        throw new Violation(`${name} was lost`);
      for (const arg of one.asked) {
        if (arg === ignore) continue;
        const drifted = arg === "size" && one.drift;
        if (object && !drifted && typeof args[arg] === "string" && object.fields[arg] !== args[arg])
          throw new Violation(`the edit of ${name}.${arg} did not happen`);
        one.asked.delete(arg);
        // The stored inputs follow an edit even where this release saw nothing to write.
        one.writers.add(routes[one.last.type].release);
      }
      if (object?.fields.size === args.size && ignore !== "size") one.drift = undefined;
      one.tainted = one.outlived = false;
    }
    if (command.target) return;
    for (const name of known.keys()) if (!program[name]) known.delete(name);
  }

  return {
    abandoned,
    drifted(name) {
      const one = known.get(name);
      if (one) one.drift ??= "unseen";
    },
    check(run, before, after) {
      const { command, routes, result } = run;
      const certain = mustSucceed(run, before);
      if (command.run === "up") noteEdits(run);
      for (const [name, one] of known) {
        const [type, { release }] = [history[one.last.type], routes[one.last.type]];
        if (one.drift && (isTofu || command.refresh || command.run === "refresh")) one.drift = "noticed";
        for (const [id, { maker, name: owner }] of Object.entries(before.objects))
          if (owner === name && (one.tainted || id !== one.id) && !canFind(type, release, maker))
            abandoned.add(id);
      }
      for (const [type, { settings }] of Object.entries(routes))
        if (command.run === "up" && settings.includes("upgradeOutputs")) released.add(type);
      // An ID that `allow` let go reaches Pulumi only with a refresh.
      for (const { last, asked } of command.refresh || command.run === "refresh" ? known.values() : [])
        for (const [arg, link] of Object.entries(last.args))
          if (isLink(link) && link.output === "id" && released.has(known.get(link.to)?.last.type ?? ""))
            asked.add(arg);
      for (const write of after.writes) {
        if (!isAsked(run, write, before))
          throw new Violation(`nobody asked for the ${write.op} of ${write.id} ${write.sent.join()}`);
        noteWrite(write, before);
      }
      if (certain && !result.ok) throw new Violation(`it was refused for no reason:\n${result.output}`);
      if (result.ok && command.run === "up") checkOutcome(run, before, after);
      // OpenTofu saves state as the release has it, whether or not it wrote anything.
      for (const one of isTofu && command.run !== "preview" ? known.values() : []) {
        const { last, writers } = one;
        const [type, { release, settings }] = [history[last.type], routes[last.type]];
        const reshapes = schemaVersion(type, release) > 0 || has(type, release, "rename");
        const isNew = [...writers].some((writer) => !has(type, writer, "rename"));
        one.unnamed =
          isNew && (one.unnamed || (has(type, release, "rename") && !settings.includes("renamed")));
        if (reshapes) writers.add(release);
      }
    },
  };
}
