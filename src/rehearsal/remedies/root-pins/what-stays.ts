/**
 * Decides which of a root's module calls stay on an earlier release, and whether by an alias or by pinning
 * their types. A call stays if its constraints rule the new release out and cannot be raised. It also stays
 * if it has a type that is held back, and it either is on the earlier release already or shares that type
 * with code that needs the new release.
 */
import { groupBy } from "../../../base/group-by.js";
import { allowsVersion } from "../../../install/index.js";
import { keyOf, type TypeName } from "../../plans/plan.js";
import type { Module } from "../../units/root/modules.js";
import { type Constraint, constraintsOf, declaredIn, shortAddress } from "../../units/root/requirements.js";

/** What `whatStays` needs to know about a root and the upgrade of one of its providers. */
export interface StayInputs {
  readonly modules: readonly Module[];
  readonly address: string;
  readonly to: string;
  /** The other releases that the root runs on, newest first. */
  readonly earlier: readonly string[];
  readonly held: readonly TypeName[];
  /** For each call that already has an alias, by name, the release that the alias selects. */
  readonly aliased: ReadonlyMap<string, string>;
  /** The release that serves a type now. */
  releaseOf(type: TypeName): string | undefined;
  canRaise(constraint: Constraint): boolean;
  canAlias(call: string): boolean;
}

export interface Staying {
  /** The names of the calls that stay. */
  readonly calls: readonly string[];
  /**
   * The calls among those that need an alias, each with its release. The other calls stay because all their
   * types are pinned.
   */
  readonly aliased: ReadonlyMap<string, string>;
  /** The types that are pinned to their present release wherever no alias selects another. */
  readonly types: readonly TypeName[];
}

/**
 * The name of the call in the root module through which a module is reached. It is empty for the root module.
 */
export const callOf = ({ address }: Module): string => address.split(".")[1] ?? "";

export function whatStays(question: StayInputs): Staying {
  const { modules, address, to, earlier, held, releaseOf } = question;
  const provider = shortAddress(address);
  const heldKeys = new Set(held.map(keyOf));
  const isHeld = (type: TypeName): boolean => heldKeys.has(keyOf(type));
  const groups = groupBy(modules, (module) => [callOf(module)]).map(([name, within]) => {
    const constraints = name ? within.flatMap(constraintsOf).filter((one) => one.provider === provider) : [];
    const admitted = earlier.filter((version) =>
      constraints.every(({ text }) => allowsVersion(text, version)),
    );
    const excluding = constraints.filter(({ text }) => !allowsVersion(text, to));
    const declared = within.flatMap(declaredIn).filter(({ source }) => shortAddress(source) === provider);
    const types = declared.map(({ kind, type }): TypeName => ({ kind, type, provider: address }));
    const keys = new Set(types.map(keyOf));
    const isAhead = excluding.length === 0 && admitted.length < earlier.length;
    return { name, admitted, excluding, types, isAhead, has: (type: TypeName) => keys.has(keyOf(type)) };
  });
  const isNeededAhead = (type: TypeName): boolean => groups.some((one) => one.isAhead && one.has(type));

  const staying = groups.filter(({ name, admitted, excluding, types }) => {
    if (!name || admitted.length === 0) return false;
    if (!excluding.every(question.canRaise)) return true;
    const isBehind = excluding.length > 0 || question.aliased.has(name);
    return types.some((type) => isHeld(type) && (isBehind || isNeededAhead(type)));
  });
  const moving = groups.filter((one) => !staying.includes(one));

  const aliased = new Map<string, string>();
  let added: string | undefined;
  for (const { name, types, admitted } of staying) {
    const [first, other] = new Set(types.map(releaseOf));
    const release = first === to || first === undefined ? admitted[0] : first;
    const mustMove = (type: TypeName): boolean =>
      releaseOf(type) === to || isNeededAhead(type) || (!isHeld(type) && moving.some((one) => one.has(type)));
    const present = question.aliased.get(name);
    if (present) aliased.set(name, present);
    // An alias selects one release for the whole call, so it cannot keep types that are on different
    // releases.
    else if (
      release &&
      !other &&
      types.some(mustMove) &&
      question.canAlias(name) &&
      (added ?? release) === release
    ) {
      added = release;
      aliased.set(name, release);
    }
  }

  const isLeftToAliases = (type: TypeName): boolean => {
    const users = groups.filter((one) => one.has(type));
    return (
      users.some(({ name }) => aliased.has(name)) &&
      users.every((one) => aliased.has(one.name) || one.isAhead)
    );
  };
  const types = [
    ...held.filter((type) => !isLeftToAliases(type)),
    ...staying.flatMap(({ name, types: own }) => (aliased.has(name) ? [] : own)),
  ];
  return {
    calls: staying.map(({ name }) => name),
    aliased,
    types: [...new Map(types.map((type) => [keyOf(type), type])).values()],
  };
}
