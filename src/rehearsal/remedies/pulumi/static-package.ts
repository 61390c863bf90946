/** The files of an upgrade for a static package: its manifest, its launchers, and their entries in Pulumi.yaml. */
import { existsSync } from "node:fs";
import satisfies from "semver/functions/satisfies.js";
import { projectFileOf } from "../../../assembly/index.js";
import { groupBy } from "../../../base/group-by.js";
import { TfmuxError } from "../../../base/index.js";
import { type Entry, editManifest, type ManifestData, manifestData } from "../../../manifest/index.js";
import { isExact } from "../../../muxer/index.js";
import { firstFree } from "../../../naming/index.js";
import { newestFirst, providerToken, sdkChanges } from "../../../static/index.js";
import { type ChangeSet, merged, NO_CHANGES } from "../../changeset/change-set.js";
import type { TypeName } from "../../plans/plan.js";
import type { PulumiProject } from "../../units/pulumi/project.js";
import type { StaticMove } from "../../units/pulumi/static-package.js";
import { withAccepted } from "../accept.js";
import type { Decision, PackageProposal } from "../remedy.js";
import { attachChanges, INSTALL_PLUGIN } from "./launchers.js";

const KINDS = ["resources", "dataSources"] as const;

const WORK_DIR =
  "The engine finds tfmux, and so the pins and the gate, only through Pulumi.yaml. An inline Automation API program needs a `workDir` that has one";

/**
 * The range of SDK releases that a new pin applies to. It is only needed if the program has other SDK releases, which
 * the pin must not affect.
 */
function sdkRange({ sdks, from, to }: StaticMove): string | undefined {
  const order = newestFirst([...sdks, to]);
  const [above, below] = [order[order.indexOf(to) - 1], order[order.indexOf(from ?? to) + 1]];
  return [below && `>${below}`, above && `<${above}`].filter(Boolean).join(" ") || undefined;
}

/**
 * The manifest with these types pinned by token. An existing pin of a single type is removed, unless it is for another
 * SDK release, or for a type that only stacks outside this rehearsal may use. Rules with patterns stay as they are.
 */
function withPins(
  data: ManifestData,
  move: StaticMove,
  held: readonly TypeName[],
  isPartial: boolean,
): ManifestData {
  const { name, pkg, from, to, server } = move;
  const entries = new Map(Object.entries(data.providers));
  const [main] = move.routes.members;
  const mainEntry = entries.get(main?.key ?? "");
  // A URL may hold credentials, which a manifest must not.
  const url = server &&
    !/[@?]/.test(server) &&
    !pkg.providers.some((one) => one.pluginDownloadURL) && { pluginDownloadURL: server };
  if (main && mainEntry)
    entries.set(main.key, { ...mainEntry, ...(mainEntry.version !== undefined && { version: to }), ...url });

  const seen = new Set(move.resources.flatMap(({ token }) => move.routes.of("resources", token)?.rule ?? []));
  const isFor = (sdk: string, range: unknown): boolean =>
    !range || satisfies(sdk, String(range), { includePrerelease: true });
  const sections = KINDS.map((kind) => {
    const rules = new Map<string, Entry>();
    for (const [pattern, rule] of Object.entries(data[kind] ?? {})) {
      const { provider, ...rest } = rule;
      const entry = entries.get(String(provider));
      const isLifted =
        isExact({ pattern }) &&
        entry &&
        isFor(from ?? to, entry.sdk) &&
        (!isPartial || (kind === "resources" && seen.has(pattern)));
      if (!isLifted) rules.set(pattern, rule);
      else if (Object.keys(rest).length > 0) rules.set(pattern, rest);
    }
    for (const type of held.filter((one) => one.kind === kind)) {
      const version = move.deployedOf(type) ?? to;
      const [major] = version.split(".");
      const label = `${name}_${major === to.split(".")[0] ? version.replace(/\W/g, "_") : major}`;
      const key =
        [...entries].find(([, entry]) => entry.version === version && isFor(to, entry.sdk))?.[0] ??
        firstFree(label, (one) => entries.has(one), "_");
      const sdk = sdkRange(move);
      entries.set(key, entries.get(key) ?? { plugin: name, version, ...(sdk && { sdk }) });
      rules.set(type.type, { ...rules.get(type.type), provider: key });
    }
    return [kind, rules] as const;
  });

  const named = new Set(sections.flatMap(([, rules]) => [...rules.values()].map(({ provider }) => provider)));
  // An entry that no rule names is still kept if it has settings, since the gate, a refresh or a delete may start that
  // release.
  const kept = [...entries].filter(
    ([key, entry]) =>
      key === main?.key || named.has(key) || entry.config || entry.renamed || entry.pluginDownloadURL,
  );
  const { resources: _, dataSources: __, ...rest } = data;
  const filled = sections.flatMap(([kind, rules]) =>
    rules.size > 0 ? [[kind, Object.fromEntries(rules)]] : [],
  );
  return { ...rest, providers: Object.fromEntries(kept), ...Object.fromEntries(filled) };
}

/**
 * Compares the two SDKs' schemas, for what a preview with the old SDK cannot show. `obstacles` are the reasons why the
 * SDK cannot be upgraded yet, and `edits` are the changes that the program needs when it is.
 */
function beyondPreview(
  { name, from, to, hasSdk, resources, schemas }: StaticMove,
  held: readonly TypeName[],
) {
  const [old, next] = [schemas.get(from ?? ""), schemas.get(to)];
  const [obstacles, edits] = [new Set<string>(), new Set<string>()];
  if (!old || !next) return { obstacles, edits };
  const stored = new Map(
    groupBy(
      resources.filter(({ awaitsDeletion }) => !awaitsDeletion),
      ({ token }) => [token],
    ),
  );
  const types = [
    ...[...stored.keys()].map((type) => ({ kind: "resources" as const, type })),
    ...held.flatMap(({ kind, type }) => (kind === "dataSources" ? { kind, type } : [])),
  ];
  const defaults = (subject: string, found: ReturnType<typeof sdkChanges>): void => {
    for (const { path, value } of hasSdk ? found.defaults : [])
      obstacles.add(
        `${subject} has ${path}: ${JSON.stringify(value)}, which the SDK sends by default, and ${to}'s does not. ` +
          "Write that value in the program and move the SDK, but run this again before `pulumi up`.",
      );
  };
  for (const { kind, type } of types) {
    const token = next.nameOf(type) ? type : next.tokenOf(kind, old.nameOf(type) ?? "");
    const [before, after] = [old.inputsOf(kind, type), token && next.inputsOf(kind, token)];
    if (!before) continue;
    if (!after)
      obstacles.add(
        `${name} ${to} has no ${type}, and a pin cannot put it into the SDK. Take it out of the program and the stacks first.`,
      );
    else if (token !== type)
      edits.add(
        `In the new SDK, ${type} is ${token}.${kind === "resources" ? " Give each such resource an alias to its old type." : ""}`,
      );
    for (const { open } of after ? (stored.get(type) ?? []) : []) {
      const found = sdkChanges(open().inputs, before, after || before);
      defaults(`A ${type}`, found);
      if (held.some((one) => one.type === type))
        for (const path of found.lacking)
          edits.add(
            `The new SDK has no ${path} for ${type}. Take it out of the program: the pin keeps its value.`,
          );
    }
  }
  for (const { config } of new Set(resources.map(({ provider }) => provider))) {
    const found = sdkChanges(config(), old.settings, next.settings);
    defaults(`A ${providerToken(name)}`, found);
    for (const key of found.lacking.filter((path) => old.settings.has(path))) {
      const { terraformName } = old.settings.get(key) ?? {};
      const [own, input] =
        [...next.settings].find(([, one]) => terraformName && one.terraformName === terraformName) ?? [];
      const shape =
        input?.nesting === old.settings.get(key)?.nesting
          ? ""
          : input?.nesting === "list"
            ? ", as a list of one"
            : ", with no list around it";
      if (own) edits.add(`With the new SDK, give each stack's setting ${key} as ${own}${shape}.`);
    }
  }
  return { obstacles, edits };
}

/**
 * Proposes the files for one static package. `base` has the changes for the project's other packages, which share
 * Pulumi.yaml.
 */
export async function proposeStaticPackage(
  project: PulumiProject,
  move: StaticMove,
  decision: Decision,
  base: ChangeSet,
): Promise<PackageProposal> {
  const { name, file, text, sdks, from, to } = move;
  const isOwn = ({ provider }: TypeName): boolean => provider === name;
  const held = decision.held.filter(isOwn);
  const { obstacles, edits } = beyondPreview(move, held);
  if (obstacles.size > 0)
    throw new TfmuxError("upgrade", [`The SDK cannot move to ${name} ${to} yet.`, ...obstacles].join("\n"));
  const todo = from
    ? [`Move the program's SDK to ${name} ${to}${move.hasSdk ? ", with its package manager" : ""}.`]
    : [];
  const proposal = { postWriteSteps: [], todo, programEdits: [...edits], isGated: true };

  // A clean upgrade leaves nothing of tfmux behind, unless the gate has to protect stacks that were not rehearsed.
  const accepted = decision.accepted === "all" ? "all" : decision.accepted.filter(isOwn);
  const isNeeded = held.length > 0 || accepted.length > 0;
  const projectFile = projectFileOf(project.dir);
  if (!isNeeded && !existsSync(file) && !(projectFile && project.isPartial))
    return { ...proposal, changes: NO_CHANGES };

  const keys =
    accepted === "all"
      ? accepted
      : accepted.filter(({ type, key }) => key !== "upgradeUpdate" || !move.stateOnly.has(type));
  const data = withAccepted(
    withPins(manifestData(text, file), move, held, project.isPartial),
    keys,
    () => to,
  );
  const changes = new Map([[file, { content: editManifest(text, file, data) }]]);
  // A manifest that allows every change is only planned with and never written, so it needs no Pulumi.yaml.
  if (!projectFile && accepted === "all") return { ...proposal, changes };
  if (!projectFile)
    throw new TfmuxError(
      "usage",
      `This upgrade needs tfmux attached, and there is no Pulumi.yaml here. ${WORK_DIR}. Run this in that folder.`,
    );

  const releases = Object.values(data.providers).flatMap(({ version }) =>
    version === undefined ? [] : String(version),
  );
  const attached = attachChanges(base, project.dir, file, name, [to, ...newestFirst([...sdks, ...releases])]);
  if (await move.mayBeInline())
    todo.push(`${WORK_DIR}: if one deploys these stacks, give it this project's folder.`);
  return { ...proposal, changes: merged(changes, attached), postWriteSteps: [INSTALL_PLUGIN] };
}
