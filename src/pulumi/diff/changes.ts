import {
  attributeOf,
  bare,
  dynamicType,
  equals,
  hash,
  isArray,
  isMap,
  isNull,
  isUnknown,
  memberType,
  type Path,
  type PathSet,
  type Step,
  type Type,
  unknown,
  unwrap,
  type Value,
} from "../../cty/index.js";
import type { Shape } from "../../naming/index.js";
import { isBlank, listChanges, type MemberChange, setChanges } from "./members.js";

/** The three versions of one value. */
export interface Versions {
  readonly prior: Value;
  readonly config: Value;
  readonly planned: Value;
}

/** A difference between the prior and the planned state. */
export interface Change {
  readonly kind: "add" | "delete" | "update";
  /** Its Pulumi property path. */
  readonly steps: readonly (string | number)[];
  /** Its Terraform path, which ends at a set, and at a secret. */
  readonly path: Path;
  /**
   * Whether it is only a side effect of planning: an unset value that became unknown, or changed between null
   * and empty.
   */
  readonly incidental: boolean;
  /** Set where the program gives no value and the provider plans one: each difference at or beneath this place. */
  readonly supplied?: readonly Supplied[] | undefined;
}

/** A value that the provider plans. `steps` is its Pulumi property path, and `path` its Terraform path. */
export interface Supplied extends Pick<Change, "steps" | "path">, Pick<Versions, "prior" | "planned"> {}

/**
 * A position, as both a Pulumi property path and a Terraform path. It links to its parent, so that descending
 * copies nothing.
 */
interface Place {
  readonly parent?: Place;
  readonly property?: string | number;
  readonly step?: Step;
  readonly inSet: boolean;
  readonly secrets: PathSet;
  readonly replace: PathSet;
}

interface Found extends Pick<Change, "kind" | "incidental"> {
  readonly place: Place;
  readonly versions: Pick<Versions, "prior" | "planned">;
  readonly supplied?: readonly Found[];
}

/** Finds every difference, as deep as possible without going inside a secret. */
export function findChanges(shape: Shape, versions: Versions, secrets: PathSet, replace: PathSet): Change[] {
  const found: Found[] = [];
  descend(found, { inSet: false, secrets, replace }, shape, versions);
  return found.map(({ place, kind, incidental, supplied }) => ({
    kind,
    incidental,
    ...pathsOf(place),
    supplied: supplied?.map((leaf) => ({ ...pathsOf(leaf.place), ...leaf.versions })),
  }));
}

function pathsOf(place: Place): Pick<Change, "steps" | "path"> {
  const [steps, path]: [(string | number)[], Step[]] = [[], []];
  for (let at: Place | undefined = place; at; at = at.parent) {
    if (at.property !== undefined) steps.push(at.property);
    if (at.step !== undefined) path.push(at.step);
  }
  return { steps: steps.reverse(), path: path.reverse() };
}

function enter(
  parent: Place,
  property: string | number | undefined,
  step: Step | undefined,
  isSet = false,
): Place {
  const { secrets, replace } = parent;
  const inSet = parent.inSet || isSet;
  if (step === undefined) return { parent, property, inSet, secrets, replace };
  return inSet
    ? { parent, property, inSet, secrets: secrets.child(step), replace }
    : { parent, property, step, inSet, secrets: secrets.child(step), replace: replace.child(step) };
}

/**
 * Compares by hash first. Hashes are cached, so a deep difference is not searched for again at every level
 * above it.
 */
function same(type: Type, a: Value, b: Value): boolean {
  return a === b || ((typeof a !== "object" || hash(a) === hash(b)) && equals(type, a, b));
}

function compare(found: Found[], place: Place, shape: Shape, versions: Versions, sensitive = false): void {
  const { prior, config, planned } = versions;
  if (same(shape.type, prior, planned)) return;
  const start = found.length;
  descend(found, place, shape, versions);
  const unset = isArray(config) ? config.length === 0 : isNull(config);
  const isSupplied = unset && !isBlank(planned);
  const showsInside = found.length > start && !sensitive && !place.secrets.isWhole;
  if (showsInside && !isSupplied) return;

  const beneath = found.splice(start);
  const absent = (value: Value): boolean => (shape.kind === "flattened" ? isBlank(value) : isNull(value));
  const kind = absent(prior) === absent(planned) ? "update" : absent(prior) ? "add" : "delete";
  const incidental =
    beneath.length > 0
      ? beneath.every((change) => change.incidental)
      : (unset && isUnknown(planned)) || (isNull(config) && isBlank(prior) && isBlank(planned));
  const own: Found = { place, kind, incidental, versions };
  const leaves = showsInside ? beneath.flatMap((change) => change.supplied ?? change) : [own];
  found.push(isSupplied ? { ...own, supplied: leaves } : own);
}

/** Compares the members of two values, if both are objects or maps, or both are lists or sets. */
function descend(found: Found[], place: Place, shape: Shape, versions: Versions): void {
  const [type, planned] = unwrap(shape.type, versions.planned);
  const prior = bare(versions.prior);
  const config = bare(versions.config);
  const inner = (key: string | number): Shape => {
    if ("element" in shape) return shape.element;
    return (
      (shape.kind === "tuple" && shape.elements[Number(key)]) || {
        kind: "dynamic",
        type: memberType(type, key) ?? dynamicType,
      }
    );
  };
  const at = (key: string): Versions => ({
    prior: attributeOf(prior, key),
    config: attributeOf(config, key),
    planned: attributeOf(planned, key),
  });

  if (isMap(prior) && isMap(planned)) {
    if (shape.kind === "wrapped") compare(found, enter(place, 0, undefined), shape.element, versions);
    else if (shape.kind === "object") {
      for (const { name, property, shape: own, attribute } of shape.fields.values()) {
        compare(
          found,
          enter(place, property, name),
          own,
          at(name),
          attribute?.sensitive || attribute?.writeOnly,
        );
      }
    } else {
      for (const key of new Set([...prior.keys(), ...planned.keys()])) {
        const entry = enter(place, key, { key });
        if (prior.has(key) && planned.has(key)) compare(found, entry, inner(key), at(key));
        else
          found.push({
            place: entry,
            kind: prior.has(key) ? "delete" : "add",
            incidental: false,
            versions: at(key),
          });
      }
    }
  } else if (isArray(prior) && isArray(planned)) {
    const isSet = type.kind === "set";
    const member = (change: MemberChange): Versions => ({
      prior: prior[change.prior ?? -1] ?? null,
      config: isUnknown(config) ? unknown : isArray(config) ? (config[change.shown ?? -1] ?? null) : null,
      planned: planned[change.planned ?? -1] ?? null,
    });
    if (shape.kind === "flattened") {
      if (prior.length !== 1 || planned.length !== 1) return;
      compare(
        found,
        enter(place, undefined, 0, isSet),
        shape.element,
        member({ prior: 0, planned: 0, shown: 0 }),
      );
      return;
    }
    // A provider names the members that force a replacement by index, so in that case members are only
    // compared at the same index.
    const isSame = (p: number, n: number): boolean =>
      (p === n || place.replace.isEmpty || place.replace.isWhole) &&
      same(inner(n).type, prior[p] ?? null, planned[n] ?? null);
    const changes = isSet
      ? setChanges(inner(0).type, prior, isArray(config) ? config : [], planned)
      : listChanges(prior.length, planned.length, isSame);
    for (const change of changes) {
      compareMember(
        found,
        (index) => enter(place, index, index, isSet),
        inner(change.planned ?? 0),
        change,
        member(change),
      );
    }
  }
}

function compareMember(
  found: Found[],
  placeOf: (index: number) => Place,
  shape: Shape,
  { prior, shown }: MemberChange,
  versions: Versions,
): void {
  if (prior !== undefined && shown !== undefined) {
    const start = found.length;
    compare(found, placeOf(shown), shape, versions);
    if (prior === shown || found.slice(start).every((change) => change.incidental)) return;
    // The engine shows old and new values by index, so a member that moved is reported as a delete and an
    // add.
    found.length = start;
  }
  if (prior !== undefined) found.push({ place: placeOf(prior), kind: "delete", incidental: false, versions });
  if (shown !== undefined) found.push({ place: placeOf(shown), kind: "add", incidental: false, versions });
}
