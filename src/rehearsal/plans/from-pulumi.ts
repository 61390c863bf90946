/** Turns the steps of a Pulumi preview into the `Plan` record that all engines share. */
import { lazy, memoize } from "../../base/index.js";
import { isUnknown, type Value } from "../../cty/index.js";
import type { Stack, StackProvider } from "../../inventory/index.js";
import {
  Blob,
  isList,
  isObject,
  type Properties,
  type Property,
  reveal,
  Secret,
} from "../../pulumi/values/index.js";
import { type Action, type Change, type Instance, NO_BLOCK, type Plan, type TypeName } from "./plan.js";
import {
  ancestorsOf,
  changedPaths,
  type Leaves,
  leavesOf,
  pathTo,
  secrecyOf,
  topAttributeOf,
  UNKNOWN,
} from "./values.js";

/** One step of the engine, for a resource that a provider manages. */
export interface Step {
  readonly op: string;
  readonly urn: string;
  /** The resource's URN in the state, which differs from `urn` if it has an alias. Undefined for a new resource. */
  readonly oldUrn: string | undefined;
  /** The properties that differ, and those of them that force a replacement. */
  readonly diffs: readonly string[];
  readonly forcing: readonly string[];
  inputs(stored: Properties): Properties;
  /** The planned outputs. Undefined if the preview did not give them. */
  outputs(): Properties | undefined;
}

export interface Preview {
  readonly steps: readonly Step[];
  /** The stack's outputs, if the program ran to its end. */
  readonly outputs: Properties | undefined;
  /** The result of each data source, by its token and arguments. */
  readonly invokes: ReadonlyMap<string, { readonly token: string; readonly result: Properties }>;
  /** The URNs of the resources for which the engine called Diff on a rehearsed plugin. */
  readonly diffed: ReadonlySet<string>;
  /** The URNs of the resources whose update only upgrades their state, according to tfmux's own plugin. */
  readonly stateOnly: ReadonlySet<string>;
}

export interface Reading {
  readonly stack: Stack;
  /** Whether the program may leave out a resource because a value is not known yet, as within an `apply`. */
  readonly mayHide: boolean;
  typeOf(kind: "resources" | "dataSources", token: string): TypeName;
  /**
   * Whether the upgrade gives this token another release. A proof only covers such a resource if the plugin diffed it.
   */
  moves(token: string): boolean;
}

/** How the engine writes an unknown value in JSON. */
const UNKNOWN_TEXT = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
/** Whether a property is one that tfmux or one of Pulumi's bridges stores for its own use. */
export const isBookkeeping = (key: string): boolean => /^__(tfmux|meta$|defaults$|pulumi)/.test(key);

export const tokenIn = (urn: string): string => urn.split("::")[2]?.split("$").at(-1) ?? "";

export function propertyLeaves(value: Property): Leaves {
  return leavesOf<Property>(value, (node) => {
    const [isSensitive, content] = [node instanceof Secret, reveal(node)];
    if (content === UNKNOWN_TEXT || isUnknown(content as Value)) return { isSensitive, text: UNKNOWN };
    if (content instanceof Blob)
      return { isSensitive, text: `${content.kind} ${reveal(content.fields.get("hash"))}` };
    if (isList(content)) return { isSensitive, empty: "[]", members: [...content.entries()] };
    if (isObject(content))
      return { isSensitive, empty: "{}", members: [...content].filter(([key]) => !isBookkeeping(key)) };
    return { isSensitive, text: content === null ? undefined : JSON.stringify(content) };
  });
}

/**
 * The leaves of a resource's outputs and inputs together. An input that differs from its output is listed as `PATH
 * (input)`.
 */
function resourceLeaves(inputs: Properties, outputs: Properties | undefined): Leaves {
  const [given, leaves] = [propertyLeaves(inputs), new Map(propertyLeaves(outputs ?? inputs))];
  for (const [path, leaf] of given) {
    const shown = leaves.get(path);
    if (!shown) leaves.set(path, leaf);
    else if (shown.text !== leaf.text)
      leaves.set(`${path} (input)`, { ...leaf, hiddenAt: leaf.hiddenAt ?? shown.hiddenAt });
    else if (leaf.hiddenAt !== undefined) leaves.set(path, leaf);
  }
  leaves.delete("");
  return leaves;
}

/**
 * The leaves of a stack's output. Each secret part gets one more, so that an output which only becomes secret, or stops
 * being so, has changed too. Scripts that read it would notice the first, and the second would expose it.
 */
function outputLeaves(value: Property): Leaves {
  const leaves = propertyLeaves(value);
  const secrets = [...leaves.values()].flatMap(({ hiddenAt }) => hiddenAt ?? []);
  return new Map([...leaves, ...secrets.map((path) => [secrecyOf(path), { text: "true" }] as const)]);
}

/** Adds a placeholder for each property that the provider says differs, but for which it previews no new value. */
function withDiffs(before: Leaves, after: Leaves, diffs: readonly string[]): Leaves {
  const changed = new Set(changedPaths(before, after).flatMap(ancestorsOf));
  const silent = diffs.map((key) => pathTo("", key)).filter((path) => !changed.has(path));
  return new Map([...after, ...silent.map((path) => [path, { text: "(another value)" }] as const)]);
}

const hasSettings = memoize(({ config }: StackProvider): boolean =>
  [...config().keys()].some((key) => !/^(version|pluginDownloadURL|__internal)$/.test(key)),
);

/** The steps that are a part of a replacement, or that write nothing. */
const SILENT =
  /^(same|read.*|refresh|import|discard.*|(create|import)-replacement|delete-replaced|remove-pending-replace)$/;

export function readPreview(
  preview: Preview,
  { stack, mayHide, typeOf, moves }: Reading,
): Omit<Plan, "errors" | "warnings"> {
  const stored = new Map(
    stack.resources.filter(({ awaitsDeletion }) => !awaitsDeletion).map((one) => [one.urn, one]),
  );
  const steps = preview.steps.filter(({ op }) => op !== "refresh" && op !== "delete-replaced");
  const stepOf = new Map(steps.map((step) => [step.oldUrn ?? step.urn, step]));

  const changes = new Map<string, Change>();
  for (const { op, urn, oldUrn, diffs, forcing, inputs, outputs } of steps) {
    if (SILENT.test(op) || (op === "update" && preview.stateOnly.has(urn))) continue;
    const address = oldUrn ?? urn;
    const old = stored.get(address)?.open();
    // A create of a resource that is in the state means that a refresh did not find it. An unknown op counts as a
    // replacement.
    const action =
      op === "create" && old
        ? "gone"
        : ["create", "update", "delete"].includes(op)
          ? (op as Action)
          : "replace";
    const before = old ? resourceLeaves(old.inputs, old.outputs) : new Map();
    const [given, next] = [old?.inputs ?? new Map(), inputs(old?.inputs ?? new Map())];
    const after = op === "delete" ? new Map() : resourceLeaves(next, outputs());
    const edited = lazy(
      () => new Set(changedPaths(propertyLeaves(given), propertyLeaves(next)).map(topAttributeOf)),
    );
    const of = typeOf("resources", tokenIn(address));
    changes.set(address, {
      address,
      of,
      action,
      before,
      after: withDiffs(before, after, diffs),
      forcing: forcing.map((key) => pathTo("", key)),
      mayFollow: (path) => edited().has(topAttributeOf(path)),
    });
  }
  const hasUnknowns = mayHide && [...changes.values()].some(({ action }) => action !== "delete");

  const [outputs, old] = [preview.outputs, stack.outputs()];
  for (const name of outputs ? new Set([...old.keys(), ...outputs.keys()]) : []) {
    const [before, after] = [old, outputs].map((all) => outputLeaves(all?.get(name) ?? null)) as [
      Leaves,
      Leaves,
    ];
    const address = `output.${name}`;
    if (changedPaths(before, after).length > 0)
      changes.set(address, { address, action: "output", before, after, forcing: [] });
  }

  const instances = new Map<string, Instance>();
  for (const [urn, { token, open }] of stored) {
    const above = lazy(() => {
      const all = new Set(stack.dependencies.get(urn));
      for (const one of all) for (const next of stack.dependencies.get(one) ?? []) all.add(next);
      return [...all];
    });
    instances.set(urn, {
      of: typeOf("resources", token),
      block: urn,
      get dependsOn() {
        return above();
      },
      values: lazy(() => propertyLeaves(stepOf.get(urn)?.outputs() ?? open().outputs)),
    });
  }
  for (const [address, { token, result }] of preview.invokes)
    instances.set(address, {
      of: typeOf("dataSources", token),
      block: NO_BLOCK,
      dependsOn: [],
      // Only the program knows whether a result is secret, since it keeps the marks of the arguments to itself.
      values: lazy(() =>
        propertyLeaves(new Map([...result].map(([key, value]) => [key, new Secret(reveal(value))]))),
      ),
    });

  const isCovered = (urn: string, token: string): boolean => {
    const step = stepOf.get(urn);
    if (!step || !moves(token)) return step !== undefined;
    // A resource that the program creates inside an `apply` on an unknown value shows as deleted, and was not really
    // planned.
    return (
      preview.diffed.has(step.urn) ||
      (step.op === "delete" ? !hasUnknowns : changes.has(urn) && step.op !== "update")
    );
  };
  return {
    instances,
    changes,
    configurationOf(urn) {
      const provider = stored.get(urn)?.provider;
      return provider && hasSettings(provider) ? provider.urn : undefined;
    },
    unplanned: [...stored].flatMap(([urn, { token }]) => (isCovered(urn, token) ? [] : urn)),
  };
}
