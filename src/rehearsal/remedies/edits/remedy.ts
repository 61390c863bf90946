/** The loop's first remedy: edit the user's own files so that the new release plans what the old one does. */
import pLimit from "p-limit";
import { groupBy } from "../../../base/group-by.js";
import { redact } from "../../../secrets/index.js";
import { allOf } from "../../loop.js";
import type { Module } from "../../units/root/modules.js";
import { localNamesOf, shortAddress } from "../../units/root/requirements.js";
import type { Root } from "../../units/root/root.js";
import type { Context } from "../../units/unit.js";
import { findingsOf, type Remedy } from "../remedy.js";
import { createGatherer, recordableSteps } from "./gather.js";
import { type Rehearsed, readOnlyReason } from "./read-only.js";
import { type Derived, deriveEdits } from "./search/derive.js";
import { fileOf } from "./source/apply.js";
import type { CalledModule, UnitEvidence } from "./source/declarations.js";

export interface EditOptions extends Pick<Rehearsed, "everyRoot"> {
  readonly context: Context;
  /** How many units are planned at once. */
  readonly jobs: number;
}

const pathsOf = ({ modules }: Root): string[] =>
  modules.flatMap(({ files }) => files.map(({ path }) => path));

const modulesOf = (rehearsed: Rehearsed, root: Root, provider: string): CalledModule[] =>
  root.modules.map((module: Module) => ({
    key: module.address.replace(/module\.([^.]+)/g, "$1"),
    files: module.files.map((file) => ({
      ...file,
      readOnlyReason: readOnlyReason(rehearsed, root, module, file),
    })),
    localNames: localNamesOf(module, shortAddress(provider)),
  }));

/** Records the roots' plans on their deployed releases, and derives the edits of each provider from that. */
async function deriveForRoots(
  roots: readonly Root[],
  rehearsed: Rehearsed,
  { context, jobs }: EditOptions,
): Promise<Derived[]> {
  const [gatherer, limit] = [createGatherer(context), pLimit(jobs)];
  try {
    const gathering = roots.flatMap((root) => {
      const steps = recordableSteps(root);
      return (steps.length > 0 ? root.units : []).map(async (unit) =>
        (await limit(gatherer.gather, unit, steps)).map(
          (one): UnitEvidence => ({ ...one, modules: modulesOf(rehearsed, root, one.address) }),
        ),
      );
    });
    const derived: Derived[] = [];
    for (const [provider, units] of groupBy((await allOf(gathering)).flat(), ({ address }) => [address])) {
      // A root that shares a file and is on the new release already has instances that no recording shows.
      const unrecorded = roots
        .filter((root) => !recordableSteps(root).some((step) => step.provider === provider))
        .map((root) => ({
          ...(units[0] as UnitEvidence),
          modules: modulesOf(rehearsed, root, provider),
          serves: () => false,
          settings: [],
          calls: new Map(),
          isIncomplete: true,
        }));
      derived.push(await deriveEdits([...units, ...unrecorded], (text) => redact(text) !== text));
    }
    return derived;
  } finally {
    await gatherer.close();
  }
}

export function makeEdits(options: EditOptions): Remedy {
  return async (trial, attempt) => {
    const roots = [...trial.results.keys()].filter((project): project is Root => project.kind === "root");
    const hasError = [...trial.results.values()].flat().some(({ error }) => error);
    // Only the files of a root that the new release would refuse or change are edited.
    const editable = new Set(
      roots
        .filter((root) => recordableSteps(root).length > 0 && findingsOf(trial, root).length > 0)
        .flatMap(pathsOf),
    );
    if (hasError || editable.size === 0) return trial;

    const users = new Map(groupBy(roots, (root) => [...new Set(pathsOf(root))]));
    const sharing = roots.filter((root) => pathsOf(root).some((path) => editable.has(path)));
    const derived = await deriveForRoots(sharing, { roots, users, everyRoot: options.everyRoot }, options);
    return attempt({
      ...trial.choices,
      edits: {
        ...trial.choices.edits,
        users,
        edits: derived.flatMap(({ edits }) => edits).filter((edit) => editable.has(fileOf(edit).path)),
        questions: derived
          .flatMap(({ questions }) => questions)
          .filter(({ file }) => editable.has(file.path)),
        isSecret: (text) => derived.some(({ isSecret }) => isSecret(text)),
      },
    });
  };
}
