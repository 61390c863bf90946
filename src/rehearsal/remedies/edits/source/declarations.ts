/** The blocks that use the provider, in all units' modules, each with the instances that the units have of it. */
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
  readonly fixed?: string | undefined;
}

/** One module as a unit calls it. */
export interface CalledModule {
  /** The names of the calls that lead to it, joined by dots. Empty for the root. */
  readonly key: string;
  readonly dir: string;
  readonly files: readonly SourceFile[];
  /** What it calls the provider. */
  readonly localNames: readonly string[];
}

/** All that the edits know of one unit. */
export interface UnitEvidence {
  /** The provider's source address, with its host. */
  readonly address: string;
  readonly before: Release;
  readonly after: Release;
  /** The releases of the major versions between the two, for their deprecation messages. */
  readonly between?: (() => Promise<readonly Release[]>) | undefined;
  readonly modules: readonly CalledModule[];
  readonly settings: readonly RecordedCall[];
  /** An address with no call is an instance that the provider was not asked about, such as a deferred read. */
  readonly calls: ReadonlyMap<string, readonly RecordedCall[]>;
  /** Whether the calls come from an earlier revision of the files. */
  readonly isStale?: boolean | undefined;
}

export interface Observed extends RecordedCall {
  readonly address: string;
  readonly unit: UnitEvidence;
}

/** A folder of files, which several units may share. */
export interface SourceModule {
  readonly files: readonly HclFile[];
  /** By the address within the module, such as `data.a_b.c`. */
  readonly declarations: Map<string, Declaration>;
  /** By the name of the call. */
  readonly children: Map<string, SourceModule>;
}

export interface Declaration {
  readonly mode: Mode;
  readonly type: string;
  /** Such as `a_b.c`, `data.a_b.c` or `provider.a`. */
  readonly address: string;
  readonly module: SourceModule;
  readonly file: HclFile;
  readonly block: Block;
  readonly holder: Holder;
  /** The first unit that uses it, and the two releases' schemas there. */
  readonly unit: UnitEvidence;
  readonly schemas: { readonly before: ProviderSchema; readonly after: ProviderSchema };
  readonly instances: Observed[];
  /** Whether it may have values that no instance shows. */
  isPartlySeen: boolean;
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

const MODES = [
  ["provider", 1],
  ["resource", 2],
  ["data", 2],
] as const;

/** Parses each module once, however many units call it. Provider blocks come first. */
export async function readDeclarations(
  units: readonly UnitEvidence[],
): Promise<{ modules: SourceModule[]; declarations: Declaration[] }> {
  const modules = new Map<string, SourceModule>();
  const declared = new Map<SourceModule, Declaration[]>();

  function read(
    { files, localNames }: CalledModule,
    unit: UnitEvidence,
    schemas: Declaration["schemas"],
  ): SourceModule {
    const module: SourceModule = { files, declarations: new Map(), children: new Map() };
    const found = MODES.flatMap(([mode, labels]) =>
      files.flatMap((file) =>
        file.body.blocks(mode, labels).flatMap((block): Declaration[] => {
          const type = mode === "provider" ? "" : (block.labels[0] ?? "");
          if (!localNames.includes(localNameOf(file, block) ?? "") || !schemaFor(schemas.before, mode, type))
            return [];
          const address = [...(mode === "resource" ? [] : [mode]), ...block.labels].join(".");
          const holder = holderOf(file, block.body);
          return [
            {
              mode,
              type,
              address,
              module,
              file,
              block,
              holder,
              unit,
              schemas,
              instances: [],
              isPartlySeen: false,
            },
          ];
        }),
      ),
    );
    for (const one of found.toReversed()) module.declarations.set(one.address, one);
    declared.set(module, found);
    return module;
  }

  for (const unit of units) {
    const schemas = { before: await unit.before.schema(), after: await unit.after.schema() };
    const addresses = new Map<string, string[]>();
    for (const address of unit.calls.keys())
      addresses.get(blockOf(address))?.push(address) ?? addresses.set(blockOf(address), [address]);
    const byKey = new Map<string, SourceModule>();
    for (const called of unit.modules.toSorted((a, b) => a.key.length - b.key.length)) {
      const module = modules.get(called.dir) ?? read(called, unit, schemas);
      modules.set(called.dir, module);
      byKey.set(called.key, module);
      const names = called.key ? called.key.split(".") : [];
      if (called.key) byKey.get(names.slice(0, -1).join("."))?.children.set(names.at(-1) ?? "", module);
      for (const one of declared.get(module) ?? []) {
        one.isPartlySeen ||= Boolean(unit.isStale);
        if (one.mode === "provider")
          one.instances.push(...unit.settings.map((call) => ({ ...call, address: one.address, unit })));
        for (const address of addresses.get(
          [...names.map((name) => `module.${name}`), one.address].join("."),
        ) ?? []) {
          const calls = unit.calls.get(address) ?? [];
          one.isPartlySeen ||= calls.length === 0;
          one.instances.push(...calls.map((call) => ({ ...call, address, unit })));
        }
      }
    }
  }
  const all = [...declared.values()].flat();
  const isProvider = ({ mode }: Declaration): number => Number(mode === "provider");
  return { modules: [...modules.values()], declarations: all.sort((a, b) => isProvider(b) - isProvider(a)) };
}
