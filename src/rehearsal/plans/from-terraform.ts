/**
 * Turns what `show -json` prints of a saved plan into the `Plan` record. OpenTofu and Terraform print the same format.
 */
import { lazy } from "../../base/index.js";
import type { Action, Change, Instance, Plan, TypeName } from "./plan.js";
import {
  changedPaths,
  type Leaves,
  leavesOf,
  membersOf,
  pathTo,
  secretsIn,
  topAttributeOf,
  UNKNOWN,
} from "./values.js";

interface Resource {
  readonly address: string;
  readonly mode: string;
  readonly type: string;
  readonly provider_name: string;
}

interface Delta {
  readonly actions: readonly string[];
  readonly before?: unknown;
  readonly after?: unknown;
  readonly after_unknown?: unknown;
  readonly before_sensitive?: unknown;
  readonly after_sensitive?: unknown;
  readonly importing?: unknown;
  readonly replace_paths?: readonly (readonly (string | number)[])[];
}

type ResourceChange = Resource & { readonly deposed?: string; readonly change: Delta };

interface StateModule {
  readonly resources?: readonly (Resource & {
    readonly deposed_key?: string;
    readonly values?: unknown;
    readonly sensitive_values?: unknown;
    readonly depends_on?: readonly string[];
  })[];
  readonly child_modules?: readonly StateModule[];
}

interface ConfiguredResource {
  readonly address: string;
  readonly provider_config_key?: string;
  readonly expressions?: Readonly<Record<string, unknown>>;
}

interface ConfiguredModule {
  readonly resources?: readonly ConfiguredResource[];
  readonly outputs?: Readonly<
    Record<string, { readonly expression?: { readonly references?: readonly string[] } }>
  >;
  readonly module_calls?: Readonly<Record<string, { readonly module?: ConfiguredModule }>>;
}

interface Shown {
  readonly configuration?: {
    readonly root_module?: ConfiguredModule;
    readonly provider_config?: Readonly<Record<string, { readonly expressions?: object }>>;
  };
  readonly resource_changes?: readonly ResourceChange[];
  readonly resource_drift?: readonly ResourceChange[];
  readonly output_changes?: Readonly<Record<string, Delta>>;
  readonly prior_state?: { readonly values?: { readonly root_module?: StateModule } };
}

/** Marks a string that stands for a number too long for JSON.parse to keep exact. */
const EXACT = "\0number ";

function parse(json: string): Shown {
  const mayRound = /[:,[]-?\d[\d.]{15}/.test(json);
  const wrap = (token: string): string => (token.startsWith('"') ? token : JSON.stringify(EXACT + token));
  return JSON.parse(
    mayRound ? json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.]{15}[\deE.+-]*/g, wrap) : json,
  );
}

const at = (marks: unknown, step: string | number): unknown =>
  typeof marks === "object" && marks !== null && Object.hasOwn(marks, step)
    ? (marks as Record<string | number, unknown>)[step]
    : undefined;

/**
 * The engine gives a value with two more of the same shape, which hold `true` where it is sensitive and where it is
 * unknown.
 */
function leaves(value: unknown, sensitive: unknown, unknown?: unknown): Leaves {
  return leavesOf<readonly unknown[]>([value, sensitive, unknown], ([data, hidden, open]) => {
    const isSensitive = hidden === true;
    if (open === true) return { isSensitive, text: UNKNOWN };
    const members = membersOf(data);
    if (!members) {
      const isLong = typeof data === "string" && data.startsWith(EXACT);
      return { isSensitive, text: isLong ? data.slice(EXACT.length) : JSON.stringify(data ?? undefined) };
    }
    const steps = new Set([...members, ...(membersOf(open) ?? [])].map(([step]) => step));
    return {
      isSensitive,
      empty: Array.isArray(data) ? "[]" : "{}",
      members: [...steps].map((step) => [step, [data, hidden, open].map((one) => at(one, step))] as const),
    };
  });
}

const typeOf = ({ mode, type, provider_name: provider }: Resource): TypeName => ({
  kind: mode === "data" ? "dataSources" : "resources",
  type,
  provider,
});

const addressOf = (address: string, deposed: string | undefined): string =>
  deposed ? `${address} (deposed ${deposed})` : address;

/** An address without the keys of its instances. */
export const blockOf = (address: string): string =>
  address.replace(/\[(\d+|"(\\.|[^"\\])*")\]| \(deposed \w+\)$/g, "");

function changeOf(address: string, of: TypeName | undefined, action: Action, delta: Delta): Change {
  return {
    address,
    of,
    action,
    before: leaves(delta.before, delta.before_sensitive),
    after: leaves(delta.after, delta.after_sensitive, delta.after_unknown),
    forcing: (delta.replace_paths ?? []).map((steps) => steps.reduce<string>(pathTo, "")),
  };
}

/** Any action that is not known here counts as a replacement, the most that a plan can do. */
function actionOf({ actions }: Delta): Action | undefined {
  const [action = "", second] = actions;
  if (action === "no-op" || action === "read") return undefined;
  return !second && ["create", "update", "delete", "forget"].includes(action)
    ? (action as Action)
    : "replace";
}

/**
 * Whether an update only changes which values are marked sensitive. The engine applies that without calling the
 * provider.
 */
function isStateOnly({ action, before, after }: Change, delta: Delta): boolean {
  const isRemarked = JSON.stringify(delta.before_sensitive) !== JSON.stringify(delta.after_sensitive);
  return action === "update" && isRemarked && changedPaths(before, after).length === 0;
}

const resourcesIn = (module: StateModule): NonNullable<StateModule["resources"]> => [
  ...(module.resources ?? []),
  ...(module.child_modules ?? []).flatMap(resourcesIn),
];

/** Each resource block, by its address. */
function configuredIn(
  { resources = [], module_calls: calls = {} }: ConfiguredModule,
  prefix = "",
): [string, ConfiguredResource][] {
  return [
    ...resources.map((one): [string, ConfiguredResource] => [prefix + one.address, one]),
    ...Object.entries(calls).flatMap(([name, { module = {} }]) =>
      configuredIn(module, `${prefix}module.${name}.`),
    ),
  ];
}

/**
 * Reads a plan, apart from its diagnostics. `secrets` lists the plan's sensitive values, so that messages can hide
 * them.
 */
export function readShownPlan(json: string): Omit<Plan, "errors" | "warnings"> & { secrets(): string[] } {
  const shown = parse(json);
  const { root_module: root = {}, provider_config: providers = {} } = shown.configuration ?? {};
  const imported = new Set(
    shown.resource_changes?.flatMap(({ address, change }) => (change.importing ? address : [])),
  );
  const instances = new Map<string, Instance>();
  for (const resource of resourcesIn(shown.prior_state?.values?.root_module ?? {})) {
    const { address, deposed_key: deposed, values, sensitive_values: sensitive } = resource;
    instances.set(addressOf(address, deposed), {
      of: typeOf(resource),
      block: blockOf(address),
      dependsOn: resource.depends_on ?? [],
      isImported: imported.has(address),
      values: lazy(() => leaves(values, sensitive)),
    });
  }

  const configured = lazy(() => new Map(configuredIn(root)));
  function mayFollow(address: string, path: string): boolean {
    const expression = at(configured().get(blockOf(address))?.expressions, topAttributeOf(path));
    // The JSON has no expression for a `dynamic` block, so a nested path with no expression may still refer to
    // something.
    return expression === undefined
      ? path !== topAttributeOf(path)
      : JSON.stringify(expression).includes('"references"');
  }
  const [changes, planned] = [new Map<string, Change>(), new Set<string>()];
  for (const resource of shown.resource_changes ?? []) {
    const [address, action] = [addressOf(resource.address, resource.deposed), actionOf(resource.change)];
    planned.add(address);
    if (resource.change.actions[0] === "read" && !instances.has(address))
      instances.set(address, {
        of: typeOf(resource),
        block: blockOf(address),
        dependsOn: [],
        isDeferred: true,
        values: () => new Map(),
      });
    if (!action || resource.mode === "data") continue;
    const change = changeOf(address, typeOf(resource), action, resource.change);
    if (!isStateOnly(change, resource.change))
      changes.set(address, { ...change, mayFollow: (path) => mayFollow(address, path) });
  }
  for (const resource of shown.resource_drift ?? []) {
    const address = addressOf(resource.address, resource.deposed);
    if (resource.mode !== "data" && actionOf(resource.change) === "delete")
      changes.set(address, changeOf(address, typeOf(resource), "gone", resource.change));
  }
  const outputs = Object.entries(shown.output_changes ?? {}).map(([name, delta]) => {
    const refersTo = root.outputs?.[name]?.expression?.references;
    return [
      { ...changeOf(`output.${name}`, undefined, "output", delta), refersTo },
      actionOf(delta),
    ] as const;
  });
  for (const [change, action] of outputs) if (action) changes.set(change.address, change);

  return {
    instances,
    changes,
    unplanned: [...instances].flatMap(([address, { of }]) =>
      of.kind === "resources" && !planned.has(address) ? address : [],
    ),
    configurationOf(address) {
      const key = configured().get(blockOf(address))?.provider_config_key;
      return key && Object.keys(providers[key]?.expressions ?? {}).length > 0 ? key : undefined;
    },
    secrets: () =>
      [
        ...[...instances.values()].map(({ values }) => values()),
        ...[...changes.values(), ...outputs.map(([change]) => change)].flatMap((one) => [
          one.before,
          one.after,
        ]),
      ].flatMap(secretsIn),
  };
}
