import { lazy } from "../base/index.js";
import { compareText, describeType, sameType, type Type } from "../cty/index.js";
import { blockMapping, configMapping, type Mapping, resourceMapping, sharedPrefix } from "../naming/index.js";
import {
  type Block,
  type Catalog,
  type Documented,
  type FunctionSignature,
  KINDS,
  type Kind,
  type ProviderSchema,
  type Schema,
} from "../schema/index.js";
import { compareFields } from "./fields.js";
import { CHANGES, type Difference, deprecationOf, type Finding, SEVERITIES } from "./finding.js";
import { type Named, probableType } from "./renames.js";

type Entry = Schema | FunctionSignature;

/** The changes that old state or configuration does not fit, and that therefore call for a state upgrader. */
const NEED_UPGRADER = new Set<Difference["change"]>(["removed", "retyped", "renested", "required"]);

/**
 * What changes from one release of a provider to another, breaking changes first. `only` narrows it to those resource
 * types, and the provider's configuration.
 */
export function compareSchemas(
  before: ProviderSchema,
  after: ProviderSchema,
  only?: ReadonlySet<string>,
  kinds: readonly Kind[] = only ? ["resources"] : KINDS,
): Finding[] {
  const findings: Finding[] = [];
  const report = (
    kind: Finding["kind"],
    type: string,
    differences: Difference[],
    sameVersion = false,
  ): void => {
    for (const difference of differences) {
      const noVersionBump = sameVersion && NEED_UPGRADER.has(difference.change);
      findings.push({ severity: CHANGES[difference.change], kind, type, ...difference, noVersionBump });
    }
  };

  const [oldConfig, newConfig] = [configMapping(before.provider.block), configMapping(after.provider.block)];
  report("provider", "provider", compareFields(oldConfig.shape, newConfig.shape));

  const prefix = sharedPrefix(before.resources.keys()) ?? "provider";
  for (const kind of kinds) {
    const olds: Catalog<Entry> = before[kind];
    const news: Catalog<Entry> = after[kind];
    const added = [...news.keys()].filter((name) => !olds.has(name));
    const candidates = lazy(() => added.map((name) => named(name, news.get(name))));
    for (const type of olds.keys()) {
      const old = only && !only.has(type) ? undefined : olds.get(type);
      if (!old) continue;
      const now = news.get(type);
      if (!now) {
        const renamedTo = probableType(named(type, old), candidates());
        report(kind, type, [
          {
            change: "type-removed",
            path: [],
            message: "removed",
            renamedTo,
            deprecation: deprecationOf(docsOf(old)),
          },
        ]);
      } else if ("block" in old && "block" in now) {
        const map = (block: Block): Mapping =>
          kind === "resources"
            ? resourceMapping(block, { packageName: prefix, type, prefix })
            : blockMapping(block);
        const fields = compareFields(map(old.block).shape, map(now.block).shape);
        report(
          kind,
          type,
          [...versions(kind, old, now), ...deprecation(old, now), ...fields],
          kind === "resources" && old.version === now.version,
        );
      } else if ("returns" in old && "returns" in now)
        report(kind, type, [...signatures(old, now), ...deprecation(old, now)]);
    }
    for (const type of only ? [] : added)
      report(kind, type, [{ change: "type-added", path: [], message: "added" }]);
  }

  const rank = ({ severity, kind }: Finding): number =>
    SEVERITIES.indexOf(severity) * 10 + KINDS.indexOf(kind as Kind);
  return findings.sort((a, b) => rank(a) - rank(b) || compareText(a.type, b.type));
}

function docsOf(entry: Entry): Documented {
  return "block" in entry ? entry.block : entry;
}

function named(name: string, entry: Entry | undefined): Named {
  if (entry && "block" in entry)
    return { name, fields: new Set([...entry.block.attributes.keys(), ...entry.block.blocks.keys()]) };
  return { name, fields: new Set(entry?.parameters.map((parameter) => parameter.name)) };
}

function versions(kind: Kind, { version: from }: Schema, { version: to }: Schema): Difference[] {
  if (kind !== "resources" || from === to) return [];
  if (from < to)
    return [
      {
        change: "version-raised",
        path: [],
        message: `schema version ${from} becomes ${to}: stored state is upgraded`,
      },
    ];
  const message = `schema version ${from} falls to ${to}, so stored state is refused; if the numbering was reset, set schemaVersions: {${from}: ${to}}`;
  return [{ change: "version-reset", path: [], message }];
}

function deprecation(old: Entry, now: Entry): Difference[] {
  if (docsOf(old).deprecated || !docsOf(now).deprecated) return [];
  return [
    { change: "deprecated", path: [], message: "now deprecated", deprecation: deprecationOf(docsOf(now)) },
  ];
}

function signatures(old: FunctionSignature, now: FunctionSignature): Difference[] {
  // A function that gains a variadic parameter still takes every call that it took.
  const typesOf = ({ parameters, variadic, returns }: FunctionSignature): Type => ({
    kind: "tuple",
    elements: [
      ...parameters.map(({ type }) => type),
      returns,
      ...(old.variadic && variadic ? [variadic.type] : []),
    ],
  });
  if (old.parameters.length === now.parameters.length && sameType(typesOf(old), typesOf(now))) return [];
  const show = ({ parameters, variadic, returns }: FunctionSignature): string => {
    const all = [
      ...parameters.map(({ type }) => describeType(type)),
      ...(variadic ? [`${describeType(variadic.type)}...`] : []),
    ];
    return `(${all.join(", ")}) -> ${describeType(returns)}`;
  };
  return [{ change: "signature-changed", path: [], message: `${show(old)} becomes ${show(now)}` }];
}
