/** A probe asks both releases, by direct calls, what they would do with the instances of one declaration. */
import { memoize } from "../../../../base/index.js";
import { stringifyJson, toJson, unknownsAsNull, type Value } from "../../../../cty/index.js";
import { proposedNew } from "../../../../objchange/index.js";
import { type Block, emptyBlock, impliedType, withoutWriteOnly } from "../../../../schema/index.js";
import { ABSENT, type Diagnosed, hasErrors, type Instance, NO_PRIVATE } from "../../../../shim/index.js";
import { type Declaration, type RecordedInstance, schemaFor } from "../source/declarations.js";
import { comparableAll, differences, nullOrEmpty } from "./compare.js";
import { dotted, type FieldPath, type Fields, fieldsOf } from "./fields.js";
import { fitToSchema, withoutEmptyBlocks } from "./fit.js";
import { type AskRelease, askConfigured, askProvider, errorsOf, valueKey } from "./release.js";
import { objectsAt, setAt, valuesAt } from "./values.js";

/** What an edit does to the value that the provider receives. */
export type ConfigChange = (config: Value, instance: RecordedInstance) => Value;

/** Something that the new release would refuse or change. */
export interface Problem {
  readonly path: FieldPath;
  /** The new release's error. With none, it plans another value at the path, or requires one. */
  readonly error?: string;
}

export const problemKey = ({ path, error }: Problem): string => `${dotted(path)} ${error ?? ""}`;

export const NO_CHANGE: ConfigChange = (config) => config;

export interface Probe {
  readonly declaration: Declaration;
  /** The type under the new release. */
  readonly type: string;
  /** The type's fields in the old release and in the new. */
  readonly before: Fields;
  readonly after: Fields;
  /** A state as the new release's upgrader leaves it. */
  upgraded(instance: RecordedInstance, state: Value): Promise<Value | undefined>;
  /** What the old or the new release reads, given a state of the old release. */
  readBy(release: "before" | "after", instance: RecordedInstance, state: Value): Promise<Value | undefined>;
  /** A resource's state once the new release has upgraded and read it, or a data source's result under the new release. */
  newState(instance: RecordedInstance, changes: readonly ConfigChange[]): Promise<Value>;
  /** What the old release plans for a create, or gives for a data source. */
  oldResult(instance: RecordedInstance, config: Value): Promise<Value | undefined>;
  /** What the new release plans for a create. */
  newResult(instance: RecordedInstance, changes: readonly ConfigChange[]): Promise<Value>;
  /** The top-level names that the old release plans to change too, and that so say nothing about the upgrade. */
  changedByBaseline(instance: RecordedInstance): ReadonlySet<string>;
  /** The problems of all instances, with these edits made. */
  problems(changes: readonly ConfigChange[]): Promise<Problem[]>;
}

/** Validates a declaration's configuration, by the call for its kind of block. */
export function validate(
  ask: AskRelease,
  { mode }: Declaration,
  type: string,
  config: Value,
): Promise<Diagnosed> {
  if (mode === "provider") return ask("validateProvider", { config });
  return ask(mode === "data" ? "validateDataSource" : "validateResource", { type, config });
}

/** The required arguments that are missing, in the blocks that are there. */
function missing(fields: Fields, config: Value): FieldPath[] {
  return [...fields].flatMap(([name, { required, inner, form }]): FieldPath[] => {
    const values = valuesAt(config, [name]);
    if (
      required &&
      (form === "block" ? comparableAll(values) === "" && values.length > 0 : values.includes(null))
    )
      return [[name]];
    return inner && objectsAt(values, []).length > 0
      ? missing(inner, values).map((path) => [name, ...path])
      : [];
  });
}

/** `settings` gives an instance's provider settings as the new release takes them. */
export function createProbe(
  declaration: Declaration,
  type: string,
  settings: (instance: RecordedInstance) => Value,
): Probe {
  const { mode, schemas, instances } = declaration;
  const old = schemaFor(schemas.before, mode, declaration.type) ?? { version: 0, block: emptyBlock };
  const block: Block = schemaFor(schemas.after, mode, type)?.block ?? emptyBlock;
  const [before, after] = [fieldsOf(old.block), fieldsOf(block)];
  const everything = (): boolean => true;
  const askOld = (instance: RecordedInstance): AskRelease =>
    askConfigured(instance.unit.before, instance.settings);
  const askNew = memoize(
    (instance: RecordedInstance): AskRelease => askConfigured(instance.unit.after, settings(instance)),
  );

  /** Upgrades a state of the old release, or moves it if the type is renamed. */
  async function upgrade(instance: RecordedInstance, value: Value): Promise<Instance | undefined> {
    // Units that share a module may be deployed on different releases.
    const stored = (await instance.unit.before.schema()).resources.get(declaration.type) ?? old;
    const known = fitToSchema(fieldsOf(stored.block), unknownsAsNull(value), everything);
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

  async function read(
    ask: AskRelease,
    as: string,
    given: Instance | undefined,
  ): Promise<Instance | undefined> {
    const answer =
      given &&
      (await ask("read", { type: as, state: given.state, private: given.private, identity: given.identity }));
    const { state, private: bytes = NO_PRIVATE, identity = null } = answer ?? {};
    return answer && state && !hasErrors(answer) ? { state, private: bytes, identity } : undefined;
  }

  const refreshed = memoize(
    async (instance: RecordedInstance): Promise<Instance | undefined> =>
      instance.prior.state === null
        ? undefined
        : read(askNew(instance), type, await upgrade(instance, instance.prior.state)),
  );

  const changedByBaseline = memoize((instance: RecordedInstance): ReadonlySet<string> => {
    if (mode !== "resource") return new Set();
    if (instance.prior.state === null) return new Set([...before.keys(), ...after.keys()]);
    return new Set(
      differences(before, instance.prior.state, instance.result, true).map(([name = ""]) => name),
    );
  });

  const edited = (instance: RecordedInstance, changes: readonly ConfigChange[]): Value =>
    fitToSchema(
      after,
      changes.reduce(
        (config, change) => change(config, instance),
        withoutEmptyBlocks(before, instance.config),
      ),
    );

  const refusals = (answer: Diagnosed): Problem[] =>
    errorsOf(answer).map(({ path, text }) => ({ path, error: text }));

  /** The new release's answers, by the configuration that it was given. A search asks about the same one many times. */
  const remembered = <T>(ask: (instance: RecordedInstance, config: Value) => Promise<T>) => {
    const answersOf = memoize((_: RecordedInstance) => new Map<string, Promise<T>>());
    return (instance: RecordedInstance, config: Value): Promise<T> => {
      const [answers, key] = [answersOf(instance), valueKey(config)];
      if (!answers.has(key)) answers.set(key, ask(instance, config));
      return answers.get(key) as Promise<T>;
    };
  };

  const readData = remembered((instance, config) => askNew(instance)("readDataSource", { type, config }));

  /** The computed attributes that had a value under the old release, and have another under the new. */
  async function dataProblems(instance: RecordedInstance, config: Value): Promise<Problem[]> {
    const answer = await readData(instance, config);
    if (hasErrors(answer)) return refusals(answer);
    const computed = [...after].filter(
      ([name, field]) => before.has(name) && (field.computed || before.get(name)?.computed),
    );
    return differences(new Map(computed), instance.result, answer.state ?? null, true)
      .filter((path) => comparableAll(valuesAt(instance.result, path)) !== "")
      .map((path) => ({ path }));
  }

  /** What the new release plans to change in a resource, and the old release does not. */
  async function planProblems(instance: RecordedInstance, config: Value): Promise<Problem[]> {
    if (instance.prior.state === null) return [];
    const prior = await refreshed(instance);
    if (!prior) return [{ path: [], error: "the new release cannot upgrade and read its state" }];
    const proposed = proposedNew(block, prior.state, config);
    const answer = await askNew(instance)("plan", { type, prior, config, proposed });
    if (hasErrors(answer)) return refusals(answer);
    const planned = withoutWriteOnly(block, answer.state ?? null);
    return [
      ...differences(after, prior.state, planned),
      ...(answer.legacy ? [] : nullOrEmpty(after, prior.state, planned)),
    ]
      .filter(([name = ""]) => !changedByBaseline(instance).has(name))
      .map((path) => ({ path }));
  }

  const problemsOf = remembered(async (instance, given): Promise<Problem[]> => {
    // The error for a missing argument would hide every other problem, so the value from the state stands in for it.
    const lacking = missing(after, given);
    const stored = lacking.length > 0 ? ((await refreshed(instance))?.state ?? null) : null;
    const config = fitToSchema(
      after,
      lacking.reduce((value, path) => setAt(value, path, () => valuesAt(stored, path)[0] ?? null), given),
    );
    const refused = refusals(
      await validate(askProvider(instance.unit.after.plain()), declaration, type, config),
    );
    const isDone = refused.length > 0 || mode === "provider";
    const found = isDone ? refused : await (mode === "data" ? dataProblems : planProblems)(instance, config);
    return [...lacking.map((path) => ({ path })), ...found];
  });

  return {
    declaration,
    type,
    before,
    after,
    changedByBaseline,
    async problems(changes) {
      const all = await Promise.all(instances.map((one) => problemsOf(one, edited(one, changes))));
      return [...new Map(all.flat().map((one) => [problemKey(one), one])).values()];
    },
    upgraded: async (instance, state) => (await upgrade(instance, state))?.state,
    async readBy(release, instance, state) {
      if (release === "after")
        return (await read(askNew(instance), type, await upgrade(instance, state)))?.state;
      return (await read(askOld(instance), declaration.type, { ...instance.prior, state }))?.state;
    },
    async newState(instance, changes) {
      if (mode !== "data") return (await refreshed(instance))?.state ?? null;
      return (await readData(instance, edited(instance, changes))).state ?? null;
    },
    async newResult(instance, changes) {
      const config = edited(instance, changes);
      const request = { type, config, prior: ABSENT, proposed: proposedNew(block, null, config) };
      return (await askNew(instance)("plan", request)).state ?? null;
    },
    async oldResult(instance, given) {
      const config = fitToSchema(before, given);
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
