/**
 * Decides what an upgrade may do to files that several roots share. A root that is not upgraded must still
 * rule the new release out afterwards, or its next `init -upgrade` would take that release without any proof.
 */
import { dirname, join } from "node:path";
import { addition, holderOf } from "../../../../hcl/index.js";
import { allowsVersion, hclString } from "../../../../install/index.js";
import { type ChangeSet, isFile, merged, NO_CHANGES } from "../../../changeset/change-set.js";
import { displayPath } from "../../../units/find.js";
import { isPinPackage } from "../../../units/root/lock.js";
import { isOverride, reread, type SourceFile, settingsIn } from "../../../units/root/modules.js";
import {
  type Constraint,
  constraintOn,
  constraintsOf,
  localNamesOf,
  requirementsOf,
  shortAddress,
} from "../../../units/root/requirements.js";
import type { ScannedRoot } from "../../../units/scanned-roots.js";
import { versionSplices } from "./required-providers.js";
import { type FileSplice, withSplices } from "./splices.js";

/** Any root, whether it is upgraded or not. */
type AnyRoot = Pick<ScannedRoot, "dir" | "modules">;
type OtherRoots = () => readonly ScannedRoot[];

const reads = ({ modules }: AnyRoot, path: string): boolean =>
  modules.some(({ files }) => files.some((file) => file.path === path));

function ownership(
  root: AnyRoot,
  moving: readonly AnyRoot[],
  staying: OtherRoots,
): (file: SourceFile) => boolean {
  return ({ origin, hasError, path }) =>
    origin === "local" &&
    !hasError &&
    dirname(path) === root.dir &&
    !moving.some((other) => other !== root && reads(other, path)) &&
    !staying().some((other) => other !== root && other.uses(path));
}

/** The roots that are not upgraded, and that would admit `version` if this constraint were raised. */
function relyingOn(
  { file, provider }: Constraint,
  version: string,
  moving: readonly AnyRoot[],
  staying: OtherRoots,
): ScannedRoot[] {
  const holds = (one: Constraint): boolean =>
    one.provider === provider &&
    !allowsVersion(one.text, version) &&
    !moving.some((root) => reads(root, one.file.path));
  return staying().filter(
    ({ uses, modules, locked }) =>
      uses(file.path) &&
      !modules.flatMap(constraintsOf).some(holds) &&
      !locked.some((one) => shortAddress(one.address) === provider && isPinPackage(one.version)),
  );
}

/**
 * The splices that add a shared module's constraint to a root's own `required_providers`. Undefined if the
 * root has no file that tfmux may edit for that.
 */
function constraintSplices(
  root: AnyRoot,
  constraint: Constraint,
  isOwn: (file: SourceFile) => boolean,
  base: ChangeSet,
): FileSplice[] | undefined {
  const { provider, text } = constraint;
  if (!root.modules[0] || isFile(join(root.dir, "terragrunt.hcl"))) return undefined;
  const module = reread(root.modules[0], base);
  const [name = ""] = localNamesOf(module, provider);
  const required = requirementsOf(module).get(name);
  if (required) {
    const terms = [constraintOn([module], provider), text]
      .flatMap((one) => one.split(","))
      .map((term) => term.trim());
    const isSame = shortAddress(required.source ?? name) === provider;
    return isSame
      ? versionSplices(
          { dir: root.dir, module, isOwn },
          provider,
          [...new Set(terms)].filter(Boolean).join(", "),
        )
      : undefined;
  }
  const caller = root.modules.find(({ files }) => files.some(({ path }) => path === constraint.file.path));
  const source = (caller && requirementsOf(caller).get(constraint.name)?.source) ?? provider;
  const line = `${name} = { source = ${hclString(source)}, version = ${hclString(text)} }`;
  const isEditable = (file: SourceFile): boolean => isOwn(file) && !file.isJson && !isOverride(file.path);
  const listed = settingsIn(module, "required_providers").find(({ file }) => !isOverride(file.path));
  const file = listed?.file ?? module.files.find(isEditable);
  if (!file || !isEditable(file)) return undefined;
  if (listed)
    return addition(file, holderOf(file, listed.block.body), () => line).map((one) => ({ ...one, file }));
  const end = file.text.length;
  const block = `${file.text.endsWith("\n") ? "" : "\n"}\nterraform {\n  required_providers {\n    ${line}\n  }\n}\n`;
  return [{ file, start: end, end, text: block }];
}

/**
 * Says which files and constraints the upgrade of `root` may change. `moving` are all the roots that are
 * upgraded.
 */
export function editRightsOf(root: AnyRoot, moving: readonly AnyRoot[], staying: OtherRoots) {
  return {
    /** Whether only this root uses a file, so that tfmux may edit it. */
    isOwn: ownership(root, moving, staying),
    canRaise: (constraint: Constraint, version: string): boolean =>
      constraint.file.origin === "local" &&
      relyingOn(constraint, version, moving, staying).every((other) =>
        constraintSplices(other, constraint, ownership(other, moving, staying), NO_CHANGES),
      ),
  };
}

/**
 * Copies each constraint that is raised in a shared module into the roots that are not upgraded and relied on
 * it.
 */
export function copyRaisedConstraints(
  raised: readonly { readonly constraint: Constraint; readonly version: string }[],
  moving: readonly AnyRoot[],
  staying: OtherRoots,
  base: ChangeSet,
): { changes: ChangeSet; notes: string[] } {
  let changes = NO_CHANGES;
  const notes = new Set<string>();
  const unique = new Map(
    raised.map((one) => [`${one.constraint.file.path}:${one.constraint.attribute.start}`, one]),
  );
  for (const { constraint, version } of unique.values())
    for (const other of relyingOn(constraint, version, moving, staying)) {
      const present = merged(base, changes);
      const splices = constraintSplices(other, constraint, ownership(other, moving, staying), present);
      if (!splices) continue;
      changes = merged(changes, withSplices(present, splices));
      notes.add(
        `${displayPath(other.dir)} is not upgraded, and now asks for ${constraint.provider} ${constraint.text} itself, as ${displayPath(constraint.file.path)} did.`,
      );
    }
  return { changes, notes: [...notes] };
}
