/** The loop's first remedy: edit the users' own files so that the new release plans what the old one does. */
import { isUtf8 } from "node:buffer";
import pLimit from "p-limit";
import { groupBy } from "../../../base/group-by.js";
import { redact } from "../../../secrets/index.js";
import { bytesIn, NO_CHANGES } from "../../changeset/change-set.js";
import { allOf } from "../../loop.js";
import { displayPath } from "../../units/find.js";
import { isPinPackage } from "../../units/root/lock.js";
import { callsOf, type Module, type SourceFile } from "../../units/root/modules.js";
import { requirementsOf, shortAddress, sourceOf } from "../../units/root/requirements.js";
import type { Root } from "../../units/root/root.js";
import type { ScannedRoot } from "../../units/scanned-roots.js";
import type { Context } from "../../units/unit.js";
import { findingsOf, type Remedy } from "../remedy.js";
import { type Derived, deriveEdits } from "./derive.js";
import { createGatherer, type PlainStep } from "./gather.js";
import { fileOf } from "./source/apply.js";
import type { CalledModule, UnitEvidence } from "./source/declarations.js";

const pathsOf = ({ modules }: Root): string[] =>
  modules.flatMap(({ files }) => files.map(({ path }) => path));

const plainSteps = ({ steps }: Root): PlainStep[] =>
  steps.filter((step): step is PlainStep =>
    Boolean(step.deployed && step.from !== step.to && ![step.deployed.version, step.to].some(isPinPackage)),
  );

/** Names the call that brings a downloaded module in, with the version that it asks for. */
function downloadedBy({ modules }: Root, { address }: Module): string {
  const outermost = modules.find(
    (one) => one.isDownloaded && `${address}.`.startsWith(`${one.address}.`),
  ) ?? { address, source: "" };
  const [, caller = "", name = ""] = /^(?:(.*)\.)?module\.([^.]+)$/.exec(outermost.address) ?? [];
  const version = callsOf(modules.find((one) => one.address === caller) ?? { files: [] }).get(name)?.version;
  const named = `\`${outermost.source}\`${version ? ` at \`${version}\`` : ""}`;
  return `It is in \`${outermost.address}\` (${named}), which is downloaded and so is never edited. Raise that module, and judge the change with \`--since\`.`;
}

function localNamesOf(module: Module, provider: string): string[] {
  const implied = provider.slice(provider.lastIndexOf("/") + 1);
  return [...new Set([implied, ...requirementsOf(module).keys()])].filter(
    (name) => shortAddress(sourceOf(module, name)) === shortAddress(provider),
  );
}

export interface EditOptions {
  readonly context: Context;
  readonly jobs: number;
  /** All roots of the repository, rehearsed or not. */
  everyRoot(): readonly ScannedRoot[];
}

export function makeEdits({ context, jobs, everyRoot }: EditOptions): Remedy {
  return async (trial, attempt) => {
    const roots = [...trial.results.keys()].filter((project): project is Root => project.kind === "root");
    const hasError = [...trial.results.values()].flat().some(({ error }) => error);
    const wanted = new Set(
      roots
        .filter((root) => plainSteps(root).length > 0 && findingsOf(trial, root).length > 0)
        .flatMap(pathsOf),
    );
    if (hasError || wanted.size === 0) return trial;
    const users = new Map(groupBy(roots, (root) => [...new Set(pathsOf(root))]));

    /** Why a file may not be edited. An edit counts as proven only if every unit that uses the file was planned. */
    function fixed(root: Root, module: Module, { path, origin }: SourceFile): string | undefined {
      if (origin === "downloaded") return downloadedBy(root, module);
      if (origin === "generated")
        return "Its file is generated, so the change belongs in the generator's input.";
      if (!isUtf8(bytesIn(NO_CHANGES, path) ?? Buffer.alloc(0)))
        return "Its file is not UTF-8 text. Save it as UTF-8.";
      const other = everyRoot().find(({ dir, uses }) => uses(path) && !roots.some((one) => one.dir === dir));
      if (other)
        return `\`${displayPath(other.dir)}\` uses its file too, and is not rehearsed. Upgrade both in one run.`;
      const partial = users.get(path)?.find(({ isPartial }) => isPartial);
      return (
        partial &&
        `Other workspaces of \`${partial.name}\` use its file too, and are not rehearsed. Leave out \`--workspace\`.`
      );
    }

    const modulesOf = (root: Root, provider: string): CalledModule[] =>
      root.modules.map((module) => ({
        key: module.address.replace(/module\.([^.]+)/g, "$1"),
        // Terragrunt's units have one source and different generated files.
        dir: JSON.stringify(module.files.map(({ path }) => path)),
        files: module.files.map((file) => ({ ...file, fixed: fixed(root, module, file) })),
        localNames: localNamesOf(module, provider),
      }));

    const gatherer = createGatherer(context);
    const parts: Derived[] = [];
    try {
      const limit = pLimit(jobs);
      const concerned = roots.filter((root) => pathsOf(root).some((path) => wanted.has(path)));
      const gathering = concerned.flatMap((root) =>
        (plainSteps(root).length > 0 ? root.units : []).map(async (unit) =>
          (await limit(gatherer.gather, unit, plainSteps(root))).map(
            (one): UnitEvidence => ({ ...one, modules: modulesOf(root, one.address) }),
          ),
        ),
      );
      for (const [provider, units] of groupBy((await allOf(gathering)).flat(), ({ address }) => [address])) {
        // A root that is on the new release already, or on a pin, has values that no recording shows.
        const unseen = concerned.filter(
          (root) => !plainSteps(root).some((step) => step.provider === provider),
        );
        const blanks = unseen.map((root) => ({
          ...(units[0] as UnitEvidence),
          modules: modulesOf(root, provider),
          settings: [],
          calls: new Map(),
          isStale: true,
        }));
        parts.push(await deriveEdits([...units, ...blanks], (text) => redact(text) !== text));
      }
    } finally {
      await gatherer.close();
    }
    return attempt({
      ...trial.choices,
      edits: {
        ...trial.choices.edits,
        users,
        edits: parts.flatMap(({ edits }) => edits).filter((edit) => wanted.has(fileOf(edit).path)),
        questions: parts.flatMap(({ questions }) => questions).filter(({ file }) => wanted.has(file.path)),
        isSecret: (text) => parts.some(({ isSecret }) => isSecret(text)),
      },
    });
  };
}
