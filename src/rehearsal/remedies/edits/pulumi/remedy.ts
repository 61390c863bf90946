/**
 * Edits under Pulumi. tfmux does not change a program, so it prints each edit that the direct calls confirm. A rename
 * needs no change to the program, and goes into the manifest as `renamed`, which the engine's preview then proves.
 */
import { groupBy } from "../../../../base/group-by.js";
import { TfmuxError } from "../../../../base/index.js";
import type { Value } from "../../../../cty/index.js";
import { loadHcl } from "../../../../hcl/index.js";
import type { Stack, StackProvider } from "../../../../inventory/index.js";
import type { Mapping } from "../../../../naming/index.js";
import { configure } from "../../../../pulumi/calls/index.js";
import { openPackage } from "../../../../pulumi/package/index.js";
import { fromProperties, type memberShape } from "../../../../pulumi/values/index.js";
import { redact, SecretFinder } from "../../../../secrets/index.js";
import type { ChangeSet } from "../../../changeset/change-set.js";
import { displayPath } from "../../../units/find.js";
import type { PulumiProject } from "../../../units/pulumi/project.js";
import type { TfmuxPackageMove } from "../../../units/pulumi/tfmux-package.js";
import { findingsOf, type Remedy } from "../../remedy.js";
import type { ProgramEdit } from "../chosen.js";
import { isAbsent } from "../evidence/compare.js";
import { dotted, type FieldPath, sharedScope } from "../evidence/fields.js";
import { valuesAt } from "../evidence/values.js";
import { describeEdit } from "../report.js";
import type { CheckedEdit } from "../search/block-edits.js";
import { deriveEdits } from "../search/derive.js";
import { literalText } from "../source/literal.js";
import { addressAt, type Moving, stackEvidence } from "./stack.js";

/** A path under Pulumi's names, if the mapping has it. */
function propertyOf({ shape }: Mapping, path: FieldPath): string | undefined {
  let within: ReturnType<typeof memberShape> = shape;
  const names = path.map((name) => {
    while (within && "element" in within) within = within.element;
    const field = within?.kind === "object" ? within.fields.get(name) : undefined;
    within = field?.shape;
    return field?.property;
  });
  return names.includes(undefined) ? undefined : names.join(".");
}

function describe(
  project: PulumiProject,
  { resource, before, after }: Moving,
  edit: CheckedEdit,
  isSecret: (text: string) => boolean,
): ProgramEdit {
  const { kind, path, target, change } = edit.candidate;
  const [instance] = edit.declaration.instances;
  const lines = (sign: string, mapping: Mapping, config: Value, at: FieldPath | undefined): string[] =>
    (at ? valuesAt(config, at) : []).flatMap((value) =>
      isAbsent(value)
        ? []
        : `${sign}${propertyOf(mapping, at ?? []) ?? dotted(at ?? [])}: ${literalText({ isJson: true }, value)}`,
    );
  const diff =
    instance && kind !== "reference"
      ? [
          ...lines("-", before.mapping, instance.config, path),
          ...lines("+", after.mapping, change(instance.config, instance), target),
        ]
      : [];
  const named = (text: string): string =>
    text.replaceAll("ignore_changes", "ignoreChanges").replace(/`([\w.]+)`/g, (whole, name: string) => {
      const property =
        propertyOf(before.mapping, name.split(".")) ?? propertyOf(after.mapping, name.split("."));
      return property ? `\`${property}\`` : whole;
    });
  const { summary, evidence, ...rest } = describeEdit(edit, diff, isSecret);
  const place = project.locate(resource.urn);
  const isRename =
    kind === "rename" &&
    target?.length === path.length &&
    sharedScope(path, target).length === path.length - 1;
  return {
    project,
    type: { kind: "resources", type: after.target.name, provider: edit.declaration.unit.address },
    renamed:
      isRename && !edit.screening.probe.before.get(path[0] ?? "")?.inner === (path.length === 1)
        ? [dotted(path), target.at(-1) ?? ""]
        : undefined,
    report: {
      ...rest,
      summary: named(summary),
      evidence: named(evidence),
      resource: resource.urn.split("::").slice(3).join("::"),
      location: place && { ...place, file: displayPath(place.file) },
    },
  };
}

async function editsOf(
  project: PulumiProject,
  own: TfmuxPackageMove,
  stack: Stack,
  provider: StackProvider,
  changes: ChangeSet,
): Promise<ProgramEdit[]> {
  if (provider.name !== own.name || provider.base?.plugin !== "tfmux") return [];
  const open = (parameter: Uint8Array) => openPackage(parameter, own.current.loaded.baseDir, () => {});
  const [old, next] = [
    await open(provider.base.parameter),
    await open((await own.published(changes)).pkg.parameter),
  ];
  try {
    for (const pkg of [old, next]) await configure({ pkg, secrets: new Set() }, provider.config());
    const moving = stack.resources.flatMap((resource): Moving[] => {
      const [before, after] = [old.resource(resource.token), next.resource(resource.token)];
      const isOwn = resource.provider.urn === provider.urn && !resource.awaitsDeletion;
      const moves = before?.target.owner.release.fingerprint !== after?.target.owner.release.fingerprint;
      return isOwn && moves && before && after ? [{ resource, before, after }] : [];
    });
    const [found, secrets] = [[] as ProgramEdit[], new SecretFinder()];
    for (const [, all] of groupBy(moving, ({ before, after }) => [
      `${before.target.owner.key} ${after.target.owner.key}`,
    ])) {
      const evidence = await stackEvidence(
        all as [Moving],
        old,
        next,
        fromProperties(old.config.shape, provider.config()).value,
        secrets,
      );
      const { edits, isSecret } = await deriveEdits(
        [evidence],
        (text) => secrets.reveals(text) || redact(text) !== text,
      );
      const byAddress = new Map(all.map((one, index) => [addressAt(one, index), one]));
      // Blocks and attributes are written alike in a program.
      for (const edit of edits.filter(({ candidate }) => candidate.kind !== "shape"))
        found.push(describe(project, byAddress.get(edit.declaration.address) as Moving, edit, isSecret));
    }
    return found;
  } catch (error) {
    // If a release cannot be started or configured, the preview has reported that already.
    if (!(error instanceof TfmuxError) || error.code === "cancelled") throw error;
    return [];
  } finally {
    await Promise.all([old.muxer.close(), next.muxer.close()]);
  }
}

export const editPrograms: Remedy = async (trial, attempt) => {
  const programs: ProgramEdit[] = [];
  for (const project of [...trial.results.keys()].filter(
    (one): one is PulumiProject => one.kind === "pulumi",
  )) {
    // One error in a preview may hide other changes, so all resources that get a new release are tried, and not only those with findings.
    if (findingsOf(trial, project).length === 0 || trial.proposal.obstacles.has(project)) continue;
    await loadHcl();
    for (const own of project.packages.filter((one): one is TfmuxPackageMove => one.kind === "own"))
      for (const stack of project.stacks)
        for (const provider of stack.providers)
          programs.push(...(await editsOf(project, own, stack, provider, trial.proposal.changes)));
  }
  return programs.length === 0
    ? trial
    : attempt({ ...trial.choices, edits: { ...trial.choices.edits, programs } });
};
