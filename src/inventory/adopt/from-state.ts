/** Writes a manifest for an existing stack or state, for `tfmux init --from-state`. */

import { groupBy } from "../../base/group-by.js";
import { TfmuxError } from "../../base/index.js";
import { camelCase, defaultToken, firstFree, pluralize } from "../../naming/index.js";
import { publishPackage } from "../../pulumi/package/index.js";
import { snakeCase } from "../../pulumi/state/index.js";
import { installedReleases } from "../../static/index.js";
import { readStateFile } from "../state/file.js";
import { peerOrigin, shortSource } from "../state/origin.js";
import type { StackProvider, StackResource } from "../state/stack.js";
import { managedIn, type TerraformResource } from "../state/tfstate.js";
import { type FieldInfo, staticMapping } from "./static-mapping.js";

interface Options {
  readonly name?: string | undefined;
  /** The manifest's folder. */
  readonly dir: string;
  readonly warn: (message: string) => void;
}

/** A new manifest's data, and notes on what the user still has to do. */
export interface Adoption {
  readonly manifest: object;
  readonly notes: string[];
}

interface AdoptedType {
  readonly type: string;
  readonly createFirst: boolean;
  /** The manifest's `renamed`, for the properties whose names in a static package differ from Terraform's. */
  readonly renamed?: ReadonlyMap<string, string>;
}

/** One package of a stack, as a provider of the manifest. */
interface Adopted {
  /** The provider's entry in the manifest. */
  readonly origin: {
    readonly source?: string;
    readonly version?: string | undefined;
    readonly path?: string;
    readonly adoptedFrom?: string;
  };
  /** The package's version in the stack. */
  readonly version: string | undefined;
  /**
   * Its types, by token. `createFirst` is false if the bridge deleted before it replaced, as tfmux does by
   * default.
   */
  readonly types: ReadonlyMap<string, AdoptedType>;
  readonly notes: readonly string[];
}

/** Builds a manifest that takes over the resources of an exported stack or a `.tfstate` without replacing any. */
export async function manifestFromState(file: string, options: Options): Promise<Adoption> {
  const state = await readStateFile(file);
  if ((state.engine === "pulumi" ? state.resources : managedIn(state)).length === 0)
    throw new TfmuxError("usage", `${file} has no resources.`);
  return state.engine === "pulumi"
    ? fromStack(file, state.resources, options)
    : fromTfstate(managedIn(state), options);
}

function fromTfstate(resources: readonly TerraformResource[], { name = "tf" }: Options): Adoption {
  const providers = new Map<string, object>();
  for (const address of new Set(resources.map(({ provider }) => provider))) {
    if (address.startsWith("terraform.io/builtin/")) continue;
    const key = firstFree(address.slice(address.lastIndexOf("/") + 1), (taken) => providers.has(taken), "");
    providers.set(key, { source: shortSource(address) });
  }
  return {
    manifest: { name, version: "1.0.0", providers: Object.fromEntries(providers) },
    notes: [
      "A .tfstate names no releases. Give each provider a `version`, and set its `adoptedFrom` to the version that wrote the state. Or use --from-lock.",
    ],
  };
}

async function fromStack(
  file: string,
  resources: readonly StackResource[],
  options: Options,
): Promise<Adoption> {
  const packages = groupBy(resources, ({ provider }) => [provider.name]);
  const notes: string[] = [];
  const adopted = new Map<string, Adopted>();
  for (const [key, own] of packages) {
    const tokens = [...new Set(own.map(({ token }) => token))].sort();
    try {
      const result = await adopt(own, options);
      const unmapped = tokens.filter((token) => !result.types.has(token));
      if (unmapped.length < tokens.length) adopted.set(key, result);
      notes.push(...result.notes);
      if (unmapped.length > 0)
        notes.push(`Not adopted, as no Terraform type has the token: ${unmapped.join(", ")}.`);
    } catch (error) {
      if (!(error instanceof TfmuxError)) throw error;
      notes.push(
        `Package ${key} is not adopted, as ${error.message.replace(/\.$/, "")}. Its types: ${tokens.join(", ")}.`,
      );
    }
  }
  if (adopted.size === 0)
    throw new TfmuxError("usage", [`Nothing in ${file} can be adopted.`, ...notes].join("\n"));

  // A single package keeps its name, so its configuration keys stay valid. For the dynamic bridge, its tokens
  // do too.
  const [first = "tf"] = adopted.keys();
  const name = options.name ?? (adopted.size === 1 ? first : "tf");
  const { rules, renames } = rulesFor(name, adopted);
  if (renames.length > 0)
    notes.push("Use the new tokens in the program; each aliases its old one:", ...renames);
  const regrouped = [...adopted.keys()].filter((key) => key !== name);
  if (regrouped.length > 0)
    notes.push(`Move the stack's configuration of ${regrouped.join(", ")} to the package ${name}.`);
  const version = adopted.get(name)?.version ?? "1.0.0";
  const providers = Object.fromEntries([...adopted].map(([key, { origin }]) => [key, origin]));
  return {
    manifest: {
      name,
      version,
      providers,
      ...(Object.keys(rules).length > 0 && { resources: rules }),
    },
    notes,
  };
}

function rulesFor(
  packageName: string,
  adopted: ReadonlyMap<string, Adopted>,
): { rules: object; renames: string[] } {
  const all = [...adopted.values()].flatMap(({ types }) => [...types]);
  const everywhere = all.every(([, { createFirst }]) => createFirst);
  const rules = new Map<string, { previousTokens?: string[]; replace?: string; renamed?: object }>();
  if (everywhere) rules.set("*", { replace: "createFirst" });
  const renames: string[] = [];
  for (const [token, { type, createFirst, renamed }] of all.sort(([, a], [, b]) =>
    a.type < b.type ? -1 : 1,
  )) {
    const current = defaultToken({ packageName, kind: "resources", name: type });
    const rule = { ...rules.get(type) };
    if (token !== current) {
      rule.previousTokens = [...(rule.previousTokens ?? []), token];
      renames.push(`  ${token} -> ${current}`);
    }
    if (renamed?.size) rule.renamed = Object.fromEntries(renamed);
    if (createFirst && !everywhere) rule.replace = "createFirst";
    if (Object.keys(rule).length > 0) rules.set(type, rule);
  }
  return { rules: Object.fromEntries(rules), renames };
}

async function adopt(resources: readonly StackResource[], options: Options): Promise<Adopted> {
  // If a stack uses several releases of a package, only the newest can read all of their states.
  const order = new Intl.Collator("en", { numeric: true }).compare;
  const provider = resources
    .map((resource) => resource.provider)
    .reduce((newest, other) => (order(other.version ?? "", newest.version ?? "") > 0 ? other : newest));
  const adopted = await (provider.base
    ? adoptDynamic(provider, resources, options)
    : adoptStatic(provider, resources));
  // The release that wrote the state is known only if there is a single one, and it is the one that was asked.
  const wasAsked = provider.base || installedReleases(provider.name).includes(provider.version ?? "");
  const { version } = adopted.origin;
  const isKnown = version && wasAsked && resources.every((one) => one.provider.version === provider.version);
  return isKnown ? { ...adopted, origin: { ...adopted.origin, adoptedFrom: version } } : adopted;
}

async function adoptDynamic(
  provider: StackProvider,
  resources: readonly StackResource[],
  { dir, warn }: Options,
): Promise<Adopted> {
  const origin = peerOrigin(provider);
  if (!origin) throw new TfmuxError("not-found", `the plugin ${provider.base?.plugin} serves it`);
  const subject = "path" in origin ? [origin.path] : [origin.source, origin.version];
  const pkg = await publishPackage([...subject, "--provider-name", provider.name], dir, {
    dryRun: true,
    warn,
  }).catch((error: unknown) => {
    throw error instanceof TfmuxError
      ? new TfmuxError(error.code, `its provider cannot be opened: ${error.message}`)
      : error;
  });
  await pkg.muxer.close();
  const types = resources.flatMap(({ token }) => {
    const type = pkg.resource(token)?.target.upstream;
    return type ? [[token, { type, createFirst: true }] as const] : [];
  });
  return { origin, version: provider.version, types: new Map(types), notes: [] };
}

/**
 * The properties, at any depth, whose names are not derived from their Terraform attributes, each with its
 * attribute.
 */
function renamesIn(fields: FieldInfo["fields"], within = ""): [string, string][] {
  return Object.entries(fields ?? {}).flatMap(([attribute, field]): [string, string][] => {
    const own = field?.name && ![attribute, pluralize(attribute)].map(camelCase).includes(field.name);
    const inner = renamesIn(field?.element?.fields ?? field?.fields, `${within}${attribute}.`);
    return own && field.name ? [[within + snakeCase(field.name), attribute], ...inner] : inner;
  });
}

async function adoptStatic(provider: StackProvider, resources: readonly StackResource[]): Promise<Adopted> {
  const mapping = await staticMapping(provider);
  const version = mapping.tfProviderVersion || undefined;
  const notes = [
    `Check the source${version ? "" : " and set the version"} of the provider ${provider.name}: its plugin does not name ${version ? "it" : "them"}.`,
  ];
  const refusals: string[] = [];
  const types = new Map<string, AdoptedType>();
  const used = new Map<string, Set<string>>();
  for (const { token, keys } of resources)
    used.set(token, new Set([...(used.get(token) ?? []), ...keys.inputs]));

  for (const [name, { tok, fields }] of Object.entries(mapping.resources)) {
    const inputs = used.get(tok);
    if (!inputs) continue;
    // A static package serves a type's former token from a copy of the type whose name ends in `_legacy`.
    const original = name.replace(/_legacy$/, "");
    const type = Object.hasOwn(mapping.resources, original) ? original : name;
    const attributes = mapping.provider.resources[name] ?? {};
    const renamed = new Map(renamesIn(fields));
    for (const [former, attribute] of renamed) {
      if (!Object.hasOwn(attributes, former)) continue;
      renamed.delete(former);
      if (inputs.has(camelCase(former)))
        refusals.push(
          `  ${tok}: its ${camelCase(former)} is Terraform's ${attribute}, and Terraform has another ${former}`,
        );
    }
    let isNamed = false;
    for (const [attribute, field] of Object.entries(fields ?? {})) {
      const property = field?.name || camelCase(attribute);
      if (!inputs.has(property) || !field?.default?.autonamed) continue;
      isNamed = true;
      if (attribute !== "name")
        notes.push(`In ${tok}, tfmux does not generate ${property}: set it for new resources.`);
    }
    // A static package deletes before it replaces unless it generated the name, and so does tfmux.
    types.set(tok, { type, createFirst: !(isNamed && inputs.has("__defaults")), renamed });
  }
  if (refusals.length > 0)
    throw new TfmuxError(
      "usage",
      `these properties cannot be told apart; \`tfmux attach\` keeps them as they are:\n${refusals.join("\n")}\n`,
    );
  return {
    origin: { source: `hashicorp/${mapping.name}`, version },
    version: provider.version,
    types,
    notes,
  };
}
