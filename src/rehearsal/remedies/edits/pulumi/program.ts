/**
 * The edits that a Pulumi program needs. The search for edits reads HCL, so each resource's stored inputs are written out
 * as an HCL block, and each edit that is found is translated back into Pulumi's names.
 */
import { isMap, type Value } from "../../../../cty/index.js";
import { loadHcl, parseHcl } from "../../../../hcl/index.js";
import type { StackResource } from "../../../../inventory/index.js";
import { holdsSecret } from "../../../../pulumi/values/index.js";
import { redact } from "../../../../secrets/index.js";
import type { TypeName } from "../../../plans/plan.js";
import { displayPath } from "../../../units/find.js";
import type { PulumiProject } from "../../../units/pulumi/project.js";
import type { ProgramEdit } from "../chosen.js";
import { isAbsent } from "../evidence/compare.js";
import { dotted, type FieldPath, type Fields, fieldAt, sharedScope } from "../evidence/fields.js";
import type { RecordedCall } from "../evidence/recording.js";
import { objectsAt, valuesAt } from "../evidence/values.js";
import { describeEdit } from "../report.js";
import type { CheckedEdit } from "../search/block-edits.js";
import { deriveEdits } from "../search/derive.js";
import type { UnitEvidence } from "../source/declarations.js";
import { literalText } from "../source/literal.js";

/** A resource of a stack that gets a new release. */
export interface ProgramResource {
  readonly resource: StackResource;
  /** Its type, as a pin names it. */
  readonly type: TypeName;
  /** Its stored inputs and state, as if a plan with no change had been recorded, and their fields in the old release. */
  readonly call: RecordedCall;
  readonly fields: Fields;
  /** The top-level names under its `ignoreChanges`, or `*`. */
  readonly ignored: readonly string[];
  /** A path of the old or the new release under Pulumi's names, if that release has it. */
  propertyOf(release: "before" | "after", path: FieldPath): string | undefined;
}

/** The resources that go from one release of a provider to another. */
export interface ProgramUpgrade extends Pick<UnitEvidence, "address" | "before" | "after"> {
  readonly resources: readonly ProgramResource[];
  /** Whether the package's manifest can have `renamed` for a type. */
  readonly canRename: boolean;
}

function bodyOf(fields: Fields, config: Value): string {
  const lines = [...(isMap(config) ? config : [])].flatMap(([name, value]) => {
    const { form, inner } = fields.get(name) ?? {};
    if (form === "block" && inner)
      return objectsAt(value, []).map((one) => `${name} {\n${bodyOf(inner, one)}}\n`);
    return value === null ? [] : `${name} = ${literalText({ isJson: false }, value)}\n`;
  });
  return lines.join("");
}

function blockOf({ call, fields, ignored }: ProgramResource, name: string): string {
  const lifecycle = `lifecycle {\nignore_changes = ${ignored.includes("*") ? "all" : `[${ignored.join(", ")}]`}\n}\n`;
  return `resource "${call.type}" "${name}" {\n${bodyOf(fields, call.config)}provider = own\n${lifecycle}}\n`;
}

/** The `renamed` entry for an edit that only gives an argument another name. A program cannot keep the old name of a block. */
function renameOf({ candidate: { kind, path, target }, screening }: CheckedEdit): ProgramEdit["renamed"] {
  const isInPlace = target?.length === path.length && sharedScope(path, target).length === path.length - 1;
  return kind === "rename" && isInPlace && !fieldAt(screening.probe.before, path)?.inner
    ? [dotted(path), target.at(-1) ?? ""]
    : undefined;
}

/** Whether the stack stores a secret in the top-level property of a path. */
function isSecretAt({ resource, propertyOf }: ProgramResource, [name = ""]: FieldPath): boolean {
  const { inputs, outputs } = resource.open();
  const property = propertyOf("before", [name]) ?? name;
  return [inputs, outputs].some((stored) => holdsSecret(stored.get(property) ?? null));
}

/** The values come from the stack and not from the program's text, so neither side is shown if one is secret. */
function diffOf(one: ProgramResource, { candidate, declaration }: CheckedEdit): string[] {
  const [instance] = declaration.instances;
  const { kind, path, target, change } = candidate;
  if (!instance || kind === "reference") return [];
  const isHidden = [path, target ?? path].some((at) => isSecretAt(one, at));
  const lines = (sign: string, release: "before" | "after", config: Value, at: FieldPath): string[] =>
    valuesAt(config, at)
      .filter((value) => !isAbsent(value))
      .map((value) => (isHidden ? "(sensitive)" : literalText({ isJson: true }, value)))
      .map((text) => `${sign}${one.propertyOf(release, at) ?? dotted(at)}: ${text}`);
  return [
    ...lines("-", "before", one.call.config, path),
    ...(target ? lines("+", "after", change(one.call.config, instance), target) : []),
  ];
}

/** A sentence of the report, with Pulumi's names in place of Terraform's. */
function inPulumiNames({ propertyOf }: ProgramResource, sentence: string): string {
  return sentence
    .replaceAll("ignore_changes", "ignoreChanges")
    .replace(/`([\w.]+)`/g, (whole, name: string) => {
      const property = propertyOf("before", name.split(".")) ?? propertyOf("after", name.split("."));
      return property ? `\`${property}\`` : whole;
    });
}

export async function programEdits(project: PulumiProject, upgrade: ProgramUpgrade): Promise<ProgramEdit[]> {
  const { address, before, after, resources, canRename } = upgrade;
  await loadHcl();
  const byAddress = new Map(resources.map((one, index) => [`${one.call.type}.r${index}`, one]));
  const file = parseHcl(resources.map((one, index) => blockOf(one, `r${index}`)).join(""), "stack.tf");
  const modules = [{ key: "", localNames: ["own"], files: [file] }];
  const calls = new Map([...byAddress].map(([key, { call }]) => [key, [call]]));
  const { edits, isSecret } = await deriveEdits(
    [{ address, before, after, modules, settings: [], calls }],
    (text) => redact(text) !== text,
  );

  // Blocks and attributes are written alike in a program, so a change between the two is no edit there.
  return edits
    .filter(({ candidate }) => candidate.kind !== "shape")
    .map((edit) => {
      const one = byAddress.get(edit.declaration.address) as ProgramResource;
      const { urn } = one.resource;
      const report = describeEdit(edit, diffOf(one, edit), isSecret);
      const place = project.locate(urn);
      return {
        project,
        type: one.type,
        renamed: canRename ? renameOf(edit) : undefined,
        report: {
          ...report,
          summary: inPulumiNames(one, report.summary),
          evidence: inPulumiNames(one, report.evidence),
          resource: urn.split("::").slice(3).join("::"),
          location: place && { ...place, file: displayPath(place.file) },
        },
      };
    });
}
