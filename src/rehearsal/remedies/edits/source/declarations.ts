/** The `resource`, `data` and `provider` blocks of one provider in all units' modules, each with its recorded instances. */
import { groupBy } from "../../../../base/group-by.js";
import {
  attributeOf,
  type Block,
  type HclFile,
  type Holder,
  holderOf,
  textAt,
} from "../../../../hcl/index.js";
import type { ProviderSchema, Schema } from "../../../../schema/index.js";
import { blockOf } from "../../../plans/from-terraform.js";
import type { Mode, RecordedCall } from "../evidence/recording.js";
import type { Release } from "../evidence/release.js";

export interface SourceFile extends HclFile {
  /** Why it may not be edited, as a sentence. */
  readonly readOnlyReason?: string | undefined;
}

/** One module as a unit calls it. */
export interface CalledModule {
  /** The names of the `module` blocks that lead to it, joined by dots. Empty for the root module. */
  readonly key: string;
  readonly files: readonly SourceFile[];
  /** The names that its `required_providers` gives the provider. */
  readonly localNames: readonly string[];
}

/** All that the edits know about one provider in one unit. */
export interface UnitEvidence {
  /** The provider's source address, with its host. */
  readonly address: string;
  readonly before: Release;
  readonly after: Release;
  /** The releases of the major versions between the two, for their deprecation messages. */
  readonly between?: (() => Promise<readonly Release[]>) | undefined;
  /** In a pinned root, whether `before` serves a type. Elsewhere it serves all. */
  readonly serves?: ((mode: Mode, type: string) => boolean) | undefined;
  readonly modules: readonly CalledModule[];
  /** One call for each different configuration of the provider. */
  readonly settings: readonly RecordedCall[];
  /** By instance address. An instance has no call if the provider was not asked about it, as for a read during apply. */
  readonly calls: ReadonlyMap<string, readonly RecordedCall[]>;
  /** Whether the calls are missing, or come from an earlier revision of the files. */
  readonly isIncomplete?: boolean | undefined;
}

export interface RecordedInstance extends RecordedCall {
  readonly address: string;
  readonly unit: UnitEvidence;
}

/** A module's files. Units that call the same files share one of these. */
export interface SourceModule {
  readonly files: readonly SourceFile[];
  /** By the address within the module, such as `data.a_b.c`. */
  readonly declarations: Map<string, Declaration>;
  /** The modules that it calls, by the name of the `module` block. */
  readonly children: Map<string, SourceModule>;
  /** The `module` blocks that call it. */
  readonly callers: { readonly module: SourceModule; readonly name: string }[];
  /** Whether it is some unit's root module, whose variables are set from outside. */
  isRoot: boolean;
}

/** One `resource`, `data` or `provider` block. It exists once, however many modules and units use its file. */
export interface Declaration {
  readonly mode: Mode;
  /** Empty for a provider block. */
  readonly type: string;
  /** Such as `a_b.c`, `data.a_b.c` or `provider.a`. */
  readonly address: string;
  /** The modules that have its file: several if the file is linked into them, or Terragrunt adds different files to it. */
  readonly modules: SourceModule[];
  readonly file: SourceFile;
  readonly block: Block;
  readonly holder: Holder;
  /** The first unit whose old release serves it, and the two releases' schemas there. */
  readonly unit: UnitEvidence;
  readonly schemas: { readonly before: ProviderSchema; readonly after: ProviderSchema };
  readonly instances: RecordedInstance[];
  /** Whether it may have instances besides those that were recorded. */
  hasUnseenInstances: boolean;
}

export function schemaFor(all: ProviderSchema, mode: Mode, type: string): Schema | undefined {
  return mode === "provider" ? all.provider : (mode === "data" ? all.dataSources : all.resources).get(type);
}

/** The provider's local name for a block: that of its `provider` argument, or the first word of its type. */
function localNameOf(file: HclFile, { type, labels, body }: Block): string | undefined {
  const given = type === "provider" ? undefined : attributeOf(body, "provider");
  if (given) return /[\w-]+/.exec(textAt(file, given.value))?.[0];
  return type === "provider" ? labels[0] : labels[0]?.split("_")[0];
}

/** Each kind of block, with its number of labels. */
const MODES = [
  ["provider", 1],
  ["resource", 2],
  ["data", 2],
] as const;

/** Gives a unit's recorded calls to the declarations of each of its modules, by the module's key. */
function addInstances(unit: UnitEvidence, declared: ReadonlyMap<string, readonly Declaration[]>): void {
  const addresses = new Map(groupBy([...unit.calls.keys()], (address) => [blockOf(address)]));
  const providerBlocks = [...declared.values()].flat().filter(({ mode }) => mode === "provider");
  // A call does not say which provider block it is for, and the engine does not configure a block that nothing uses.
  for (const one of providerBlocks) {
    one.instances.push(...unit.settings.map((call) => ({ ...call, address: one.address, unit })));
    one.hasUnseenInstances ||= unit.settings.length < providerBlocks.length;
  }
  for (const [key, declarations] of declared)
    for (const one of declarations) {
      one.hasUnseenInstances ||= Boolean(unit.isIncomplete);
      const prefix = key ? key.split(".").map((name) => `module.${name}`) : [];
      for (const address of addresses.get([...prefix, one.address].join(".")) ?? []) {
        const calls = unit.calls.get(address) ?? [];
        one.hasUnseenInstances ||= calls.length === 0;
        one.instances.push(...calls.map((call) => ({ ...call, address, unit })));
      }
    }
}

/** The modules of all units, and the provider's blocks in them. */
export async function readDeclarations(
  units: readonly UnitEvidence[],
): Promise<{ modules: SourceModule[]; declarations: Declaration[] }> {
  const modules = new Map<string, SourceModule>();
  /** By file and offset. An edit changes a block for everything that uses the file, so it must see all their instances. */
  const declarations = new Map<string, Declaration>();
  const declaredIn = new Map<SourceModule, Declaration[]>();

  const pathsOf = ({ files }: CalledModule): string => JSON.stringify(files.map(({ path }) => path));
  const withSchemas = await Promise.all(
    units.map(async (unit) => {
      const [before, after] = await Promise.all([unit.before.schema(), unit.after.schema()]);
      return { unit, schemas: { before, after } };
    }),
  );
  const usersOf = new Map(groupBy(withSchemas, ({ unit }) => unit.modules.map(pathsOf)));

  function read(called: CalledModule): SourceModule {
    const [{ files, localNames }, users = []] = [called, usersOf.get(pathsOf(called))];
    const module: SourceModule = {
      files,
      declarations: new Map(),
      children: new Map(),
      callers: [],
      isRoot: false,
    };
    const own: Declaration[] = [];
    for (const [mode, labels] of MODES)
      for (const file of files)
        for (const block of file.body.blocks(mode, labels)) {
          const type = mode === "provider" ? "" : (block.labels[0] ?? "");
          if (!localNames.includes(localNameOf(file, block) ?? "")) continue;
          const key = `${file.path}:${block.body.start}`;
          const user = users.find(
            ({ unit, schemas }) =>
              (unit.serves?.(mode, type) ?? true) && schemaFor(schemas.before, mode, type),
          );
          const declaration =
            declarations.get(key) ??
            (user && {
              ...user,
              mode,
              type,
              address: [...(mode === "resource" ? [] : [mode]), ...block.labels].join("."),
              modules: [],
              file,
              block,
              holder: holderOf(file, block.body),
              instances: [],
              hasUnseenInstances: false,
            });
          if (!declaration) continue;
          declarations.set(key, declaration);
          declaration.modules.push(module);
          own.push(declaration);
        }
    // An override file repeats an address, and comes last. References lead to the original block.
    for (const one of own.toReversed()) module.declarations.set(one.address, one);
    declaredIn.set(module, own);
    return module;
  }

  for (const unit of units) {
    const byKey = new Map<string, SourceModule>();
    for (const called of unit.modules.toSorted((a, b) => a.key.length - b.key.length)) {
      const module = modules.get(pathsOf(called)) ?? read(called);
      modules.set(pathsOf(called), module);
      const names = called.key.split(".");
      const [caller, name] = [byKey.get(names.slice(0, -1).join(".")), names.at(-1) ?? ""];
      if (caller) {
        caller.children.set(name, module);
        module.callers.push({ module: caller, name });
      } else module.isRoot = true;
      byKey.set(called.key, module);
    }
    addInstances(unit, new Map([...byKey].map(([key, module]) => [key, declaredIn.get(module) ?? []])));
  }
  return { modules: [...modules.values()], declarations: [...declarations.values()] };
}
