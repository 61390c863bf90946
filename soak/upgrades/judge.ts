/**
 * Judges a run by what the provider really did. The same commands run on the earliest release alone, in a second world,
 * and each write in the world that upgrades has to be one that was made there too, in the same account. The exceptions
 * are what the user allowed, and what follows from the two worlds having come to differ. Nothing here knows the gate.
 */
import type { Result, Routes } from "./engine.js";
import { canFind, type History, has, SOURCE } from "./releases.js";
import type { RemoteData, RemoteObject, Write } from "./remote.js";
import type { Command, Declared, Program } from "./scenario.js";

/** A broken promise. */
export class Violation extends Error {}

/** One command, as it went in one world. */
export interface Course {
  readonly before: RemoteData;
  readonly after: RemoteData;
}

export interface Run extends Course {
  readonly command: Command;
  readonly routes: Routes;
  readonly program: Program;
  readonly result: Result;
}

/** What has happened to one resource in the world that upgrades. */
interface Past {
  /** As at the last `up`. */
  declared: Declared;
  /** The arguments that were edited since an `up` last got through. */
  readonly edited: Set<string>;
  /** The arguments that a failed run left to be put right: it wrote them part-way, or made their sources anew. */
  readonly outdated: Set<string>;
  /** The newest object that was made for it. */
  id?: string;
  /** The user asked for a replacement, or its creation failed. */
  isTainted?: boolean;
  /** An `up` has met it on a release that makes a new signature with each update, so that is now how it updates. */
  signsAnew?: boolean;
}

const FORCING = ["zone", "class", "link"];

export interface Judge {
  /** The first write that the earlier release did not make, and that nothing else accounts for. */
  unasked(run: Run, alone: Course): Write | undefined;
  /** Throws a `Violation`, or else notes the command as past. `isCurrent`: it had to notice all drift. */
  check(run: Run, alone: Course, isCurrent: boolean): void;
  /** Objects that the user gave up, by forcing a replacement through a release that cannot find them. */
  readonly abandoned: ReadonlySet<string>;
}

const newest = ({ objects }: RemoteData, name: string): RemoteObject | undefined =>
  Object.values(objects).findLast((object) => object.name === name);

export function createJudge(history: History, account: string): Judge {
  const pasts = new Map<string, Past>();
  const abandoned = new Set<string>();
  /** The types whose changed outputs the user has let dependents see. */
  const released = new Set<string>();

  function editedArgs(name: string, now: Declared): Set<string> {
    const { declared = now, edited = [] } = pasts.get(name) ?? {};
    const differs = (arg: string): boolean =>
      JSON.stringify(declared.args[arg]) !== JSON.stringify(now.args[arg]);
    return new Set([...edited, ...Object.keys({ ...declared.args, ...now.args }).filter(differs)]);
  }

  /** Whether a field may be written although the earlier release had no cause to write it. */
  function isDue(run: Run, alone: Course, name: string, arg: string): boolean {
    const declared = run.program[name] as Declared;
    const given = declared.args[arg];
    const own = run.before.objects[pasts.get(name)?.id ?? ""]?.fields[arg];
    const differs = own !== newest(alone.before, name)?.fields[arg];
    const isOutdated = pasts.get(name)?.outdated.has(arg) === true;
    // An argument that is taken out falls to the default of the release that serves it.
    if (given === undefined) return editedArgs(name, declared).has(arg);
    if (typeof given === "string") return (differs || isOutdated) && arg !== "rules";
    if (given.output === "ip") return differs || isReplaced(run, alone, given.to);
    const type = given.to === SOURCE ? "sim_a" : (run.program[given.to] as Declared).type;
    if (released.has(type) || run.routes[type].settings.includes("upgradeOutputs")) return true;
    if (given.to === SOURCE) return differs && !own?.endsWith(`-${run.before.image}`);
    const source = run.after.writes.findLast(
      ({ op, name: made }) => op === "create" && made === given.to,
    )?.id;
    return (
      source !== undefined ||
      isOutdated ||
      !own?.endsWith(pasts.get(given.to)?.id ?? "") ||
      isReplaced(run, alone, given.to)
    );
  }

  function isReplaced(run: Run, alone: Course, name: string): boolean {
    const past = pasts.get(name);
    return (
      alone.after.writes.some((write) => write.name === name && write.op !== "update") ||
      run.command.replace === name ||
      !run.before.objects[past?.id ?? ""] ||
      past?.isTainted === true ||
      run.routes[(run.program[name] as Declared).type].settings.includes("upgradeReplace") ||
      FORCING.some((arg) => isDue(run, alone, name, arg))
    );
  }

  function isAsked(run: Run, alone: Course, { op, name, id, sent }: Write): boolean {
    const { command, program, routes } = run;
    const [past, declared] = [pasts.get(name), program[name]];
    if (command.run !== "up") return command.run === "destroy" && op === "delete";
    if (op === "delete" && (!declared || id !== past?.id)) return true;
    if (!declared) return false;
    if (op !== "update") return isReplaced(run, alone, name);
    if (routes[declared.type].settings.includes("upgradeUpdate")) return true;
    const theirs = alone.after.writes.filter((write) => write.name === name);
    const isTheirs = (arg: string): boolean =>
      theirs.some((write) =>
        write.op === "create" ? declared.args[arg] !== undefined : write.sent.includes(arg),
      );
    const own = sent.filter((arg) => !(arg === "signature" && past?.signsAnew));
    return own.length > 0 && own.every((arg) => isTheirs(arg) || isDue(run, alone, name, arg));
  }

  /** After an `up` that succeeded, the objects are as the program says. */
  function checkObjects({ command, program, before, after }: Run, isCurrent: boolean): void {
    for (const [name, declared] of Object.entries(program)) {
      const past = pasts.get(name) as Past;
      if ((command.target ?? name) !== name) continue;
      const object = after.objects[past.id ?? ""];
      if (
        !object &&
        (isCurrent || before.objects[past.id ?? ""] || after.writes.some((write) => write.name === name))
      )
        throw new Violation(`${name} was lost`);
      for (const [arg, given] of Object.entries(declared.args)) {
        if (!object || arg === declared.ignore || declared.ignore === "all") continue;
        const source =
          typeof given === "object" && given.output === "ip" && after.objects[pasts.get(given.to)?.id ?? ""];
        const isPlain = typeof given === "string" && arg !== "rules";
        const wanted = source ? source.fields.ip : isPlain ? given : undefined;
        const isDueNow = arg === "size" || source ? isCurrent && !command.target : past.edited.has(arg);
        if (wanted !== undefined && isDueNow && object.fields[arg] !== wanted)
          throw new Violation(`${name}.${arg} is ${object.fields[arg]}, and should be ${wanted}`);
      }
      for (const arg of past.edited)
        if (arg !== declared.ignore && declared.ignore !== "all") past.edited.delete(arg);
      past.outdated.clear();
      past.isTainted = false;
    }
  }

  const unasked: Judge["unasked"] = (run, alone) =>
    run.after.writes.find((write) => !isAsked(run, alone, write));
  return {
    abandoned,
    unasked,
    check(run, alone, isCurrent) {
      const { command, routes, program, before, after, result } = run;
      const stray = after.writes.find((write) => write.account !== account);
      if (stray)
        throw new Violation(`the ${stray.op} of ${stray.id} reached ${stray.account}, and not ${account}`);
      const write = unasked(run, alone);
      if (write) throw new Violation(`nobody asked for the ${write.op} of ${write.id} ${write.sent.join()}`);

      for (const [name, declared] of Object.entries(command.run === "up" ? program : {})) {
        const past = {
          outdated: new Set<string>(),
          ...pasts.get(name),
          declared,
          edited: editedArgs(name, declared),
        };
        past.isTainted ||= command.replace === name;
        past.signsAnew ||= has(history[declared.type], routes[declared.type].release, "regenerates");
        pasts.set(name, past);
      }
      for (const [type, { settings }] of Object.entries(routes))
        if (settings.includes("upgradeOutputs")) released.add(type);
      for (const [id, { name, maker }] of Object.entries(before.objects)) {
        const past = pasts.get(name);
        if (!past) continue;
        const { release, settings } = routes[past.declared.type];
        const isGivenUp =
          past.isTainted || id !== past.id || settings.filter((key) => key !== "renamed").length === 3;
        if (isGivenUp && !canFind(history[past.declared.type], release, maker)) abandoned.add(id);
      }
      for (const { op, name, id, failed } of after.writes) {
        const past = pasts.get(name);
        if (op === "update" && failed && command.failure?.isLate) past?.outdated.add("size");
        if (!past || op !== "create") continue;
        Object.assign(past, { id, isTainted: past.isTainted || failed });
        for (const { declared, outdated } of pasts.values())
          for (const [arg, given] of Object.entries(declared.args))
            if (typeof given === "object" && given.to === name) outdated.add(arg);
      }
      if (result.ok && command.run === "up") checkObjects(run, isCurrent);
    },
  };
}
