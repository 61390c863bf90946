/** What ties an argument or attribute of the old release to a place in the new one. The strongest source decides. */
import { memoize } from "../../../../base/index.js";
import type { Value } from "../../../../cty/index.js";
import { describeDiagnostic } from "../../../../shim/index.js";
import { schemaFor } from "../source/declarations.js";
import {
  dotted,
  type Field,
  type Fields,
  fieldAt,
  fieldsOf,
  type Names,
  pathsOf,
  startsWith,
} from "./fields.js";
import { cited, namesOffered } from "./names.js";
import { asking, errorsOf, type Release } from "./release.js";
import { differences, type Trial, validate } from "./trial.js";
import { fitted, isAbsent, put, sample, valuesAt } from "./values.js";

export interface Link {
  readonly target: Names;
  /** `value` is no link, only equal values; `name` is a place that has kept its name. */
  readonly by: "upgrader" | "deprecation" | "conflict" | "name" | "value" | "read" | "move";
  /** The evidence, as a clause. */
  readonly says: string;
  /** What the source named: the target, or a block that holds it. Two of these are two successors. */
  readonly named: Names;
  /** Old values, each with what the upgrader made of it. */
  readonly samples?: readonly (readonly [Value, Value])[];
}

/** Puts other values into the stored state, upgrades it, and sees what moves. */
async function byUpgrader(
  trial: Trial,
  path: Names,
  field: Field,
  admits: (target: Names) => boolean,
): Promise<Link[]> {
  const { mode, instances, unit } = trial.declaration;
  const stored = instances.filter(({ prior }) => prior.state !== null);
  const held = (state: Value): Value[] => valuesAt(state, path).filter((value) => !isAbsent(value));
  const instance = stored.find(({ prior }) => held(prior.state).length > 0) ?? stored[0];
  if (mode !== "resource" || !instance) return [];
  const real = [...new Set(stored.flatMap(({ prior }) => held(prior.state)))].slice(0, 8);
  const tried: [Value, Value][] = [];
  for (const value of [sample(field, 0), sample(field, 1), ...real, null]) {
    const upgraded = await trial.upgraded(instance, put(instance.prior.state, path, value));
    if (upgraded) tried.push([value, upgraded]);
  }
  const moved = tried.flatMap(([, state]) => differences(trial.after, tried[0]?.[1] ?? null, state));
  // The members of a block move together, so it is the block that has moved.
  const places = moved.map((target) =>
    field.inner && target.length > path.length ? target.slice(0, -1) : target,
  );
  const targets = [...new Map(places.map((target) => [dotted(target), target])).values()];
  return targets
    .filter(
      (target) =>
        admits(target) &&
        !targets.some((other) => other !== target && field.inner && startsWith(target, other)),
    )
    .map((target) => ({
      target,
      named: target,
      by: "upgrader",
      says: `${unit.after.version} moves a stored \`${dotted(path)}\` to \`${dotted(target)}\` when it upgrades the state`,
      samples: tried.flatMap(([value, state]) =>
        value === null ? [] : [[value, valuesAt(state, target)[0] ?? null] as const],
      ),
    }));
}

/** A configuration for a release in which the path is set, and the instance's other arguments as far as they fit. */
function using(trial: Trial, fields: Fields, ...paths: Names[]): Value {
  const { config = null } = trial.declaration.instances[0] ?? {};
  const set = paths.reduce<Value>((value, path) => {
    const field = fieldAt(fields, path);
    return field && valuesAt(value, path).every(isAbsent) ? put(value, path, sample(field, 0)) : value;
  }, config);
  // Some attributes say what replaces them only when they are given a value that they cannot take.
  return fitted(
    fields,
    set,
    (field) => field.settable || paths.some((path) => fieldAt(fields, path) === field),
  );
}

/** What a release says about the path, or about the type if the path is empty: in its schema, and on validation. */
export async function messagesAbout(trial: Trial, release: Release, path: Names): Promise<string[]> {
  const { declaration } = trial;
  const schema = schemaFor(await release.schema(), declaration.mode, declaration.type);
  const field = path.length === 0 ? schema?.block : fieldAt(schema && fieldsOf(schema.block), path);
  if (!schema || !field) return [];
  const { diagnostics } = await validate(
    asking(release.plain()),
    declaration,
    declaration.type,
    using(trial, fieldsOf(schema.block), path),
  );
  const said = diagnostics.filter((one) => {
    const at = (one.path ?? []).filter((step) => typeof step === "string");
    const text = describeDiagnostic(one);
    const isHere = dotted(at) === dotted(path) || (at.length === 0 && text.includes(`"${path.at(-1)}"`));
    return isHere && /deprecat|removed|no longer|instead/i.test(text);
  });
  const documented = field.deprecated ? [field.deprecationMessage, field.description] : [];
  return [...said.map(({ summary, detail }) => detail || summary), ...documented].flatMap(
    (text) => text || [],
  );
}

/** The releases that may have something to say, the cheapest first. Those in between have to be downloaded. */
export async function* releasesOf({ declaration: { unit } }: Trial): AsyncGenerator<Release> {
  yield* [unit.before, unit.after];
  yield* (await unit.between?.()) ?? [];
}

const everyPath = memoize((fields: Fields) => pathsOf(fields, 3));

/** The paths that could take the place of one: those near it, which lie in its block or in one around it. */
export function pathsNear(fields: Fields, path: Names): Names[] {
  const scope = path.slice(0, -1);
  const inner =
    scope.length > 0 ? pathsOf(fieldAt(fields, scope)?.inner, 3).map((rest) => [...scope, ...rest]) : [];
  return [
    ...inner,
    ...everyPath(fields).filter(
      (other) => scope.length === 0 || other.length <= scope.length || !startsWith(other, scope),
    ),
  ];
}

function offered(
  trial: Trial,
  path: Names,
  message: string,
  admits: (target: Names) => boolean,
): { target: Names; named: Names }[] {
  const names = namesOffered(message);
  const scope = path.slice(0, -1);
  const mentioned = pathsNear(trial.after, path).filter(
    (other) => names.has(other.at(-1) ?? "") && !startsWith(path, other) && admits(other),
  );
  const spelt = mentioned.filter((other) =>
    other.every((name, index) => names.has(name) || scope[index] === name),
  );
  const found = spelt.length > 0 ? spelt : mentioned.filter((other) => other.at(-1) !== path.at(-1));
  const innermost = found.filter((one) => !found.some((other) => other !== one && startsWith(other, one)));
  return innermost.flatMap((named) => {
    const members = fieldAt(trial.before, path)?.inner ? undefined : fieldAt(trial.after, named)?.inner;
    const targets = members
      ? pathsOf(members, 2)
          .map((rest) => [...named, ...rest])
          .filter(admits)
      : [named];
    return targets.map((target) => ({ target, named }));
  });
}

async function byDeprecation(trial: Trial, path: Names, admits: (target: Names) => boolean): Promise<Link[]> {
  for await (const release of releasesOf(trial)) {
    const messages = await messagesAbout(trial, release, path);
    for (const message of messages) {
      const says = `${release.version} says of \`${dotted(path)}\`: ${cited(message)}`;
      const found = offered(trial, path, message, admits);
      if (found.length > 0) return found.map((one) => ({ ...one, by: "deprecation", says }));
    }
    // A release that deprecates it and names nothing has said all that there is to say.
    if (messages.length > 0) break;
  }
  return [];
}

/** Of the targets, those that the old release refuses to have set together with the path. */
export async function conflicting(trial: Trial, path: Names, targets: readonly Names[]): Promise<Link[]> {
  const { declaration, before } = trial;
  const release = declaration.unit.before;
  const errors = async (...paths: Names[]): Promise<string[]> =>
    errorsOf(
      await validate(asking(release.plain()), declaration, declaration.type, using(trial, before, ...paths)),
    ).map(({ text }) => text);
  const alone = new Set(await errors(path));
  const links: Link[] = [];
  for (const target of targets.filter((one) => fieldAt(before, one)?.settable)) {
    const mentions = (text: string): boolean =>
      [path, target].every((one) => text.split(/\W+/).includes(one.at(-1) ?? ""));
    if (
      !(await errors(path, target)).some(
        (text) =>
          !alone.has(text) &&
          mentions(text) &&
          /conflict|only one|exactly one|cannot be (set|specified|used)/i.test(text),
      )
    )
      continue;
    const says = `${release.version} refuses \`${dotted(path)}\` and \`${dotted(target)}\` together`;
    links.push({ target, named: target, by: "conflict", says });
  }
  return links;
}

/** The links from a path by the upgrader, else by a deprecation. An argument needs a target that can be set. */
export async function linksFrom(trial: Trial, path: Names, use: "argument" | "reference"): Promise<Link[]> {
  const field = fieldAt(trial.before, path);
  if (!field) return [];
  const admits = (target: Names): boolean =>
    !startsWith(target, path) && (use === "reference" || Boolean(fieldAt(trial.after, target)?.settable));
  const moved = await byUpgrader(trial, path, field, admits);
  return moved.length > 0 ? moved : byDeprecation(trial, path, admits);
}
