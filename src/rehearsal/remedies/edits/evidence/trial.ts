/** Asks the new release what it would do with one declaration's instances, under a changed configuration. */
import { lazy, memoize } from "../../../../base/index.js";
import { isWhollyKnown, stringifyJson, toJson, unknownsAsNull, type Value } from "../../../../cty/index.js";
import { proposedNew } from "../../../../objchange/index.js";
import { type Block, emptyBlock, impliedType, withoutWriteOnly } from "../../../../schema/index.js";
import { ABSENT, type Diagnosed, hasErrors, type Instance, NO_PRIVATE } from "../../../../shim/index.js";
import { type Declaration, type Observed, schemaFor } from "../source/declarations.js";
import { dotted, type Fields, fieldsOf, type Names } from "./fields.js";
import { type Ask, asking, askingWith, errorsOf } from "./release.js";
import {
  fitted,
  gistOfAll,
  isAbsent,
  isZero,
  objectsAt,
  setAt,
  valuesAt,
  withoutEmptyBlocks,
} from "./values.js";

/** What an edit does to the value that the provider receives. */
export type Change = (config: Value, instance: Observed) => Value;

export interface Problem {
  readonly path: Names;
  /** The new release's error. Without one, it plans another value there, or needs one. */
  readonly error?: string;
}

export interface Trial {
  readonly declaration: Declaration;
  /** The type under the new release. */
  readonly type: string;
  readonly before: Fields;
  readonly after: Fields;
  /** A state as the new release's upgrader leaves it. */
  upgraded(instance: Observed, state: Value): Promise<Value | undefined>;
  /** A state as each release reads it. */
  readBy(release: "before" | "after", instance: Observed, state: Value): Promise<Value | undefined>;
  /** The instance as the new release sees it: upgraded and read, or a data source's result. */
  view(instance: Observed, changes: readonly Change[]): Promise<Value>;
  /** What the old release plans for a create, or gives for a data source. */
  oldResult(instance: Observed, config: Value): Promise<Value | undefined>;
  /** What the new release plans for a create. */
  newResult(instance: Observed, changes: readonly Change[]): Promise<Value>;
  /** The names of the arguments and attributes that the baseline changes too. */
  pending(instance: Observed): ReadonlySet<string>;
  problems(changes: readonly Change[]): Promise<Problem[]>;
}

/** The deepest paths at which two objects differ. A value that is not yet known differs from nothing. */
export function differences(fields: Fields, a: Value, b: Value, isLenient = false): Names[] {
  const significant = (values: Value[]): Value[] =>
    isLenient ? values.filter((value) => !isZero(value)) : values;
  return [...fields].flatMap(([name, { inner, type }]): Names[] => {
    const [left, right] = [valuesAt(a, [name]), valuesAt(b, [name])];
    if (gistOfAll(significant(left)) === gistOfAll(significant(right))) return [];
    const isKnown = isWhollyKnown(left) && isWhollyKnown(right);
    if (!inner || type.kind === "map") return isKnown ? [[name]] : [];
    const within = differences(inner, left, right, isLenient).map((path) => [name, ...path]);
    const isResized = objectsAt(left, []).length !== objectsAt(right, []).length;
    return within.length === 0 && isKnown && isResized ? [[name]] : within;
  });
}

/** The paths that are null in one object and empty in the other. Only the legacy SDK takes those to be the same. */
function nullOrEmpty(fields: Fields, a: Value, b: Value): Names[] {
  return [...fields].flatMap(([name, { inner }]): Names[] => {
    const [left, right] = [valuesAt(a, [name]), valuesAt(b, [name])];
    const both = [...left, ...right];
    if (left.length === 0 || left.length !== right.length) return [];
    if (both.every(isAbsent)) return left.includes(null) === right.includes(null) ? [] : [[name]];
    return inner ? nullOrEmpty(inner, left, right).map((path) => [name, ...path]) : [];
  });
}

/** Validates with a release that has not been configured. */
export function validate(ask: Ask, { mode }: Declaration, type: string, config: Value): Promise<Diagnosed> {
  if (mode === "provider") return ask("validateProvider", { config });
  return ask(mode === "data" ? "validateDataSource" : "validateResource", { type, config });
}

/** `settings` gives an instance's provider settings as the new release takes them. */
export function createTrial(
  declaration: Declaration,
  type: string,
  settings: (instance: Observed) => Value,
): Trial {
  const { mode, schemas, instances } = declaration;
  const old = schemaFor(schemas.before, mode, declaration.type) ?? { version: 0, block: emptyBlock };
  const block: Block = schemaFor(schemas.after, mode, type)?.block ?? emptyBlock;
  const [before, after] = [fieldsOf(old.block), fieldsOf(block)];
  const everything = (): boolean => true;
  const askOld = (instance: Observed): Ask => askingWith(instance.unit.before, instance.settings);
  const askNew = memoize((instance: Observed): Ask => askingWith(instance.unit.after, settings(instance)));

  async function upgrade(instance: Observed, value: Value): Promise<Instance | undefined> {
    // Units that share a module may be deployed on different releases.
    const stored = (await instance.unit.before.schema()).resources.get(declaration.type) ?? old;
    const known = fitted(fieldsOf(stored.block), unknownsAsNull(value), everything);
    const raw = { version: stored.version, json: stringifyJson(toJson(impliedType(stored.block), known)) };
    const { private: bytes } = instance.prior;
    const source = {
      sourceAddress: instance.unit.address,
      sourceType: declaration.type,
      state: raw,
      private: bytes,
    };
    const answer =
      type === declaration.type
        ? await askNew(instance)("upgradeState", { type, ...raw })
        : await askNew(instance)("moveState", { type, ...source });
    return answer.state && !hasErrors(answer)
      ? { private: bytes, identity: null, ...answer, state: answer.state }
      : undefined;
  }

  async function read(ask: Ask, as: string, given: Instance | undefined): Promise<Instance | undefined> {
    const answer =
      given &&
      (await ask("read", { type: as, state: given.state, private: given.private, identity: given.identity }));
    const { state, private: bytes = NO_PRIVATE, identity = null } = answer ?? {};
    return answer && state && !hasErrors(answer) ? { state, private: bytes, identity } : undefined;
  }

  const refreshed = memoize(
    async (instance: Observed): Promise<Instance | undefined> =>
      instance.prior.state === null
        ? undefined
        : read(askNew(instance), type, await upgrade(instance, instance.prior.state)),
  );

  const pending = memoize((instance: Observed): ReadonlySet<string> => {
    if (mode !== "resource") return new Set();
    if (instance.prior.state === null) return new Set([...before.keys(), ...after.keys()]);
    return new Set(
      differences(before, instance.prior.state, instance.result, true).map(([name = ""]) => name),
    );
  });

  const edited = (instance: Observed, changes: readonly Change[]): Value =>
    fitted(
      after,
      changes.reduce(
        (config, change) => change(config, instance),
        withoutEmptyBlocks(before, instance.config),
      ),
    );

  const refusals = (answer: Diagnosed): Problem[] =>
    errorsOf(answer).map(({ path, text }) => ({ path, error: text }));

  /** The required arguments that are missing, in the blocks that are there. */
  function missing(fields: Fields, config: Value): Names[] {
    return [...fields].flatMap(([name, { required, inner, form }]): Names[] => {
      const values = valuesAt(config, [name]);
      if (
        required &&
        (form === "block" ? gistOfAll(values) === "" && values.length > 0 : values.includes(null))
      )
        return [[name]];
      return inner && objectsAt(values, []).length > 0
        ? missing(inner, values).map((path) => [name, ...path])
        : [];
    });
  }

  async function problemsOf(instance: Observed, changes: readonly Change[]): Promise<Problem[]> {
    const given = edited(instance, changes);
    const prior = mode === "resource" ? await refreshed(instance) : undefined;
    // A missing argument would hide every other problem, so it stands in from the state.
    const lacking = missing(after, given);
    const config = fitted(
      after,
      lacking.reduce(
        (value, path) => setAt(value, path, () => valuesAt(prior?.state ?? null, path)[0] ?? null),
        given,
      ),
    );
    const needed = lacking.map((path) => ({ path }));
    const refused = refusals(await validate(asking(instance.unit.after.plain()), declaration, type, config));
    if (refused.length > 0 || mode === "provider") return [...needed, ...refused];
    if (mode === "data") {
      const answer = await askNew(instance)("readDataSource", { type, config });
      if (hasErrors(answer)) return [...needed, ...refusals(answer)];
      const shared = new Map(
        [...after].filter(
          ([name, field]) => before.has(name) && (field.computed || before.get(name)?.computed),
        ),
      );
      const changed = differences(shared, instance.result, answer.state ?? null, true);
      return [
        ...needed,
        ...changed
          .filter((path) => gistOfAll(valuesAt(instance.result, path)) !== "")
          .map((path) => ({ path })),
      ];
    }
    if (instance.prior.state === null) return needed;
    if (!prior) return [{ path: [], error: "the new release cannot upgrade and read its state" }];
    const answer = await askNew(instance)("plan", {
      type,
      prior,
      config,
      proposed: proposedNew(block, prior.state, config),
    });
    if (hasErrors(answer)) return [...needed, ...refusals(answer)];
    const planned = withoutWriteOnly(block, answer.state ?? null);
    const changed = [
      ...differences(after, prior.state, planned),
      ...(answer.legacy ? [] : nullOrEmpty(after, prior.state, planned)),
    ];
    return [
      ...needed,
      ...changed.filter(([name = ""]) => !pending(instance).has(name)).map((path) => ({ path })),
    ];
  }

  const unchanged = lazy(() => problems([]));

  async function problems(changes: readonly Change[]): Promise<Problem[]> {
    const all = await Promise.all(instances.map((instance) => problemsOf(instance, changes)));
    return [...new Map(all.flat().map((one) => [`${dotted(one.path)} ${one.error ?? ""}`, one])).values()];
  }

  return {
    declaration,
    type,
    before,
    after,
    pending,
    problems: (changes) => (changes.length === 0 ? unchanged() : problems(changes)),
    upgraded: async (instance, state) => (await upgrade(instance, state))?.state,
    async readBy(release, instance, state) {
      if (release === "after")
        return (await read(askNew(instance), type, await upgrade(instance, state)))?.state;
      return (await read(askOld(instance), declaration.type, { ...instance.prior, state }))?.state;
    },
    async view(instance, changes) {
      if (mode !== "data") return (await refreshed(instance))?.state ?? null;
      return (
        (await askNew(instance)("readDataSource", { type, config: edited(instance, changes) })).state ?? null
      );
    },
    async newResult(instance, changes) {
      const config = edited(instance, changes);
      const request = { type, config, prior: ABSENT, proposed: proposedNew(block, null, config) };
      return (await askNew(instance)("plan", request)).state ?? null;
    },
    async oldResult(instance, given) {
      const config = fitted(before, given);
      const request = { type: declaration.type, config };
      const answer =
        mode === "data"
          ? await askOld(instance)("readDataSource", request)
          : await askOld(instance)("plan", {
              ...request,
              prior: ABSENT,
              proposed: proposedNew(old.block, null, config),
            });
      return hasErrors(answer) ? undefined : answer.state;
    },
  };
}
