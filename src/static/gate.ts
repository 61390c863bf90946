/** The gate for a static package. It gathers what Check, Diff and Read can show, and asks the same decision. */

import { dynamicType, type Path, PathSet, selectorOf, toNum, type Value, valueAt } from "../cty/index.js";
import {
  type Change,
  decide,
  differences,
  type Evidence,
  editsBetween,
  isEmpty,
  policyOf,
  type Verdict,
  verdictOf,
} from "../gate/index.js";
import { withoutDefaults } from "../pulumi/calls/index.js";
import {
  Blob,
  DEFAULTS,
  decodeStruct,
  encodeStruct,
  formatPropertyPath,
  isList,
  isObject,
  type Properties,
  type Property,
  parsePropertyPath,
  reveal,
  Secret,
} from "../pulumi/values/index.js";
import { redact, rememberSecrets, secretTexts } from "../secrets/index.js";
import { schemaOf } from "../upgrade/index.js";
import { type DiffResponse, ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { GrpcError, withField } from "../wire/index.js";
import { releaseOf, type StaticRoute } from "./routes.js";
import { straysIn } from "./strays.js";

/** A resource that another release checked last, or none. */
export interface Pending {
  readonly route: StaticRoute;
  /** That release. */
  readonly from: string | undefined;
  /** The engine's Diff, as the serving release is to get it. */
  readonly request: Uint8Array;
  /** Calls the serving release. */
  ask(path: string, request: Uint8Array): Promise<Uint8Array>;
}

export interface Judged {
  readonly verdict: Verdict;
  /** The release's own answer to the Diff. */
  readonly answer?: Uint8Array | undefined;
  /** What the release read of the object, if it was asked to. */
  readonly read?: Uint8Array | undefined;
}

const DIFF = { olds: 3, news: 4 } as const;
const NO_CHANGES = 1;

/** Properties as plain data, without what the bridge keeps for itself. Their secrets are kept out of messages, and their paths added to `secrets`. */
export function dataOf(property: Property, secrets: Path[] = [], path: Path = []): Value {
  if (property instanceof Secret) {
    const data = dataOf(property.value, secrets, path);
    secrets.push(path);
    rememberSecrets(secretTexts(dynamicType, data, PathSet.all));
    return data;
  }
  if (property instanceof Blob) return `(${property.kind} ${reveal(property.fields.get("hash"))})`;
  if (isList(property)) return property.map((item, index) => dataOf(item, secrets, [...path, index]));
  if (!isObject(property)) return typeof property === "number" ? toNum(property) : property;
  const own = [...property].filter(([key, item]) => !key.startsWith("__") && item !== null);
  return new Map(own.map(([key, item]) => [key, dataOf(item, secrets, [...path, key])]));
}

/** What the program itself said, by checked inputs. The engine sends an old asset's hash alone, so `now` lends its content. */
export function saidIn(inputs: Properties, now: Properties = new Map()): Properties {
  const lend = (old: Property, other: Property | undefined): Property => {
    const [content, current] = [reveal(old), reveal(other)];
    if (content instanceof Blob)
      return current instanceof Blob && dataOf(content) === dataOf(current) ? current : old;
    if (isList(old)) return old.map((item, at) => lend(item, isList(current) ? current[at] : null));
    if (!isObject(old)) return old;
    const own = [...old].filter(([key]) => key !== DEFAULTS);
    return new Map(own.map(([key, item]) => [key, lend(item, isObject(current) ? current.get(key) : null)]));
  };
  return lend(withoutDefaults(inputs, new Map()), now) as Properties;
}

/** The paths that a Diff names. A plugin that does not know leaves it to the engine, which compares the inputs. */
function pathsIn(diff: DiffResponse, olds: Value, news: Value): { changed: Path[]; forcing: Path[] } {
  if (diff.changes === NO_CHANGES) return { changed: [], forcing: [] };
  const detail = diff.detailedDiff.filter(({ key }) => !key.startsWith("__"));
  // The kinds that replace are the odd ones.
  const forced = detail.filter(({ value }) => (value?.kind ?? 0) % 2 === 1).map(({ key }) => key);
  const named =
    detail.length > 0 ? detail.map(({ key }) => key) : [...new Set([...diff.diffs, ...diff.replaces])];
  const forcing = (forced.length > 0 ? forced : diff.replaces).map(parsePropertyPath);
  if (named.length > 0) return { changed: named.map(parsePropertyPath), forcing };
  const inputs = differences(dynamicType, olds, news).map(({ path }) => path);
  return { changed: inputs.length > 0 || diff.changes === 0 ? inputs : [["id"]], forcing };
}

export async function judge({ route, from, request, ask }: Pending): Promise<Judged> {
  const { id, urn, olds, oldInputs, news } = rpc.diff.requestDeserialize(request);
  const [before, after] = [decodeStruct(oldInputs), decodeStruct(news)];
  const secrets: Path[] = [];
  const [state, was, is] = [decodeStruct(olds), before, after].map((one) => dataOf(one, secrets)) as [
    Value,
    Value,
    Value,
  ];
  const diff = async (bytes: Uint8Array) => {
    const answer = await ask(rpc.diff.path, bytes);
    return { answer, ...pathsIn(rpc.diff.responseDeserialize(answer), was, is) };
  };
  let [answer, read]: [Uint8Array?, Uint8Array?] = [];

  /** The last inputs as this release would have them, with its defaults and callbacks. Nothing if it refuses them. */
  async function lastInputs(): Promise<Uint8Array | undefined> {
    const said = saidIn(before, after);
    if (straysIn(schemaOf(route).block, said).length > 0) return undefined;
    const asked = rpc.check.requestSerialize({ urn, olds: oldInputs, news: encodeStruct(said) });
    const checked = await ask(rpc.check.path, asked).then(rpc.check.responseDeserialize, () => undefined);
    return checked?.failures.length === 0 ? checked.inputs : undefined;
  }

  async function gather(): Promise<Evidence> {
    const own = await diff(request);
    answer = own.answer;
    // With no mark and no change, tfmux has only just been attached.
    if (from === undefined && own.changed.length === 0) return { pending: true, changes: [] };
    const found = await ask(
      rpc.read.path,
      rpc.read.requestSerialize({ id, urn, properties: olds, inputs: oldInputs }),
    ).then(rpc.read.responseDeserialize);
    if (!found.id || !found.properties) return { obstacle: "gone" };
    read = found.properties;
    if (own.changed.length === 0) return { pending: true, changes: [] };

    // A release counts on a refresh to fill in what it adds. That is saved if it changes no output that has a value.
    const onlyAdds = differences(dynamicType, state, dataOf(decodeStruct(read))).every((one) =>
      isEmpty(one.before),
    );
    if (onlyAdds && (await diff(withField(request, DIFF.olds, read))).changed.length === 0)
      return { pending: true, changes: [], stale: true };

    const last = await lastInputs();
    const edits = last
      ? editsBetween(dynamicType, dataOf(decodeStruct(last)), is, true)
      : editsBetween(dynamicType, dataOf(saidIn(before)), dataOf(saidIn(after)), false);
    const control = last && (await diff(withField(request, DIFF.news, last))).changed;
    const at = (value: Value, path: Path): Value => valueAt(dynamicType, value, path)?.value ?? null;
    return {
      pending: true,
      changes: own.changed.map((path): Change => ({ path, before: at(state, path), after: at(is, path) })),
      forcing: own.forcing,
      edited: PathSet.of(edits.paths),
      control: control && PathSet.of(control),
    };
  }

  const evidence = await gather().catch((error: unknown): Evidence => {
    if (!(error instanceof GrpcError)) throw error;
    return { obstacle: "failed", reason: redact(error.message) };
  });
  const verdict = verdictOf(route, decide(evidence, policyOf(route)), {
    from: from === undefined ? undefined : releaseOf(route.owner.release.address, from),
    values: [state, was, is],
    secrets: PathSet.of(secrets),
    name: (path) => formatPropertyPath(path.map(selectorOf)),
  });
  return { verdict, answer, read };
}
