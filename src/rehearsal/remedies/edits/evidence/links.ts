/** A link is evidence that an argument or attribute of the old release has become a certain one of the new release. */
import type { Value } from "../../../../cty/index.js";
import { describeDiagnostic } from "../../../../shim/index.js";
import { schemaFor } from "../source/declarations.js";
import { differences, isAbsent } from "./compare.js";
import {
  dotted,
  type Field,
  type FieldPath,
  type Fields,
  fieldAt,
  fieldsOf,
  pathsNear,
  pathsOf,
  startsWith,
} from "./fields.js";
import { fitToSchema, sampleValue } from "./fit.js";
import { namesOffered, quoteMessage } from "./names.js";
import { type Probe, validate } from "./probe.js";
import { askProvider, errorsOf, type Release } from "./release.js";
import { put, valuesAt } from "./values.js";

export interface Link {
  readonly target: FieldPath;
  /**
   * Where the link comes from:
   * - `upgrader`: the new release's state upgrader moves the value there.
   * - `deprecation`: a deprecation message names the target.
   * - `conflict`: the old release refuses the two together.
   * - `name`: the name is the same, and only the form has changed.
   * - `read`: the two stay equal when both releases read an altered state.
   * - `id`: the old release used this argument's value as the resource's ID.
   * - `move`: the new release moves the state of a resource to this type.
   * - `value`: the values are equal, and nothing else. The rules trust this least.
   */
  readonly by: "upgrader" | "deprecation" | "conflict" | "name" | "value" | "read" | "id" | "move";
  /** The evidence, as a clause. */
  readonly says: string;
  /** What the evidence names: the target, or a block that holds it. Links that name different things are rival successors. */
  readonly named: FieldPath;
  /** Old values, each with what the upgrader made of it. */
  readonly samples?: readonly (readonly [Value, Value])[];
}

export const linkTo = (target: FieldPath, by: Link["by"], says: string): Link => ({
  target,
  named: target,
  by,
  says,
});

/** Puts other values into a copy of the stored state, has the new release upgrade it, and sees where they end up. */
async function byUpgrader(
  probe: Probe,
  path: FieldPath,
  field: Field,
  admits: (target: FieldPath) => boolean,
): Promise<Link[]> {
  const { mode, instances, unit } = probe.declaration;
  const stored = instances.filter(({ prior }) => prior.state !== null);
  const held = (state: Value): Value[] => valuesAt(state, path).filter((value) => !isAbsent(value));
  const instance = stored.find(({ prior }) => held(prior.state).length > 0) ?? stored[0];
  if (mode !== "resource" || !instance) return [];
  const real = [...new Set(stored.flatMap(({ prior }) => held(prior.state)))].slice(0, 8);
  const tried: [Value, Value][] = [];
  for (const value of [sampleValue(field, 0), sampleValue(field, 1), ...real, null]) {
    const upgraded = await probe.upgraded(instance, put(instance.prior.state, path, value));
    if (upgraded) tried.push([value, upgraded]);
  }
  const moved = tried.flatMap(([, state]) => differences(probe.after, tried[0]?.[1] ?? null, state));
  // If the old field is a block, its arguments move together, and the target is the block that holds them.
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

/** A configuration in which these paths are set, with the first instance's other arguments as far as the schema takes them. */
function configSetting(probe: Probe, fields: Fields, ...paths: FieldPath[]): Value {
  const { config = null } = probe.declaration.instances[0] ?? {};
  const set = paths.reduce<Value>((value, path) => {
    const field = fieldAt(fields, path);
    return field && valuesAt(value, path).every(isAbsent) ? put(value, path, sampleValue(field, 0)) : value;
  }, config);
  // A read-only attribute is set too: some name their successor only in the error for that.
  return fitToSchema(
    fields,
    set,
    (field) => field.settable || paths.some((path) => fieldAt(fields, path) === field),
  );
}

/** A release's deprecation messages for a path, or for the type if the path is empty: from its schema, and from validation. */
export async function messagesAbout(probe: Probe, release: Release, path: FieldPath): Promise<string[]> {
  const { declaration } = probe;
  const schema = schemaFor(await release.schema(), declaration.mode, declaration.type);
  const field = path.length === 0 ? schema?.block : fieldAt(schema && fieldsOf(schema.block), path);
  if (!schema || !field) return [];
  const { diagnostics } = await validate(
    askProvider(release.plain()),
    declaration,
    declaration.type,
    configSetting(probe, fieldsOf(schema.block), path),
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

/** The releases that may have a deprecation message. Those between the old and the new come last, since they have to be downloaded. */
export async function* releasesOf({ declaration: { unit } }: Probe): AsyncGenerator<Release> {
  yield* [unit.before, unit.after];
  yield* (await unit.between?.()) ?? [];
}

/** The targets that a message recommends. If it names a block for a single argument, each argument of that block is one. */
function targetsNamedIn(
  probe: Probe,
  path: FieldPath,
  message: string,
  admits: (target: FieldPath) => boolean,
): { target: FieldPath; named: FieldPath }[] {
  const names = namesOffered(message);
  const scope = path.slice(0, -1);
  const mentioned = pathsNear(probe.after, path).filter(
    (other) => names.has(other.at(-1) ?? "") && !startsWith(path, other) && admits(other),
  );
  // A nested argument whose whole path is in the message wins over one of which only the last name is.
  const spelt = mentioned.filter((other) =>
    other.every((name, index) => names.has(name) || scope[index] === name),
  );
  const found = spelt.length > 0 ? spelt : mentioned.filter((other) => other.at(-1) !== path.at(-1));
  const innermost = found.filter((one) => !found.some((other) => other !== one && startsWith(other, one)));
  return innermost.flatMap((named) => {
    const members = fieldAt(probe.before, path)?.inner ? undefined : fieldAt(probe.after, named)?.inner;
    const targets = members
      ? pathsOf(members, 2)
          .map((rest) => [...named, ...rest])
          .filter(admits)
      : [named];
    return targets.map((target) => ({ target, named }));
  });
}

async function byDeprecation(
  probe: Probe,
  path: FieldPath,
  admits: (target: FieldPath) => boolean,
): Promise<Link[]> {
  for await (const release of releasesOf(probe)) {
    const messages = await messagesAbout(probe, release, path);
    for (const message of messages) {
      const says = `${release.version} says of \`${dotted(path)}\`: ${quoteMessage(message)}`;
      const found = targetsNamedIn(probe, path, message, admits);
      if (found.length > 0) return found.map((one) => ({ ...one, by: "deprecation", says }));
    }
    // If a release deprecates it and names no successor, no other release is downloaded to ask again.
    if (messages.length > 0) break;
  }
  return [];
}

/** Of the targets, those that the old release refuses to have set together with the path. */
export async function conflictLinks(
  probe: Probe,
  path: FieldPath,
  targets: readonly FieldPath[],
): Promise<Link[]> {
  const { declaration, before } = probe;
  const release = declaration.unit.before;
  const errors = async (...paths: FieldPath[]): Promise<string[]> =>
    errorsOf(
      await validate(
        askProvider(release.plain()),
        declaration,
        declaration.type,
        configSetting(probe, before, ...paths),
      ),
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
    links.push(linkTo(target, "conflict", says));
  }
  return links;
}

/** The links that the state upgrader shows, or else those of a deprecation. The target of an argument has to be settable. */
export async function linksFrom(
  probe: Probe,
  path: FieldPath,
  role: "argument" | "reference",
): Promise<Link[]> {
  const field = fieldAt(probe.before, path);
  if (!field) return [];
  const admits = (target: FieldPath): boolean =>
    !startsWith(target, path) && (role === "reference" || Boolean(fieldAt(probe.after, target)?.settable));
  const moved = await byUpgrader(probe, path, field, admits);
  return moved.length > 0 ? moved : byDeprecation(probe, path, admits);
}
