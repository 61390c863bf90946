/**
 * What an upgrade may do to files that roots share. A root that is not upgraded must rule the new release out afterwards
 * as it did before, or its next `init -upgrade` would take that release with no proof.
 */
import { dirname, join } from "node:path";
import { addition, holderOf } from "../../../hcl/index.js";
import { allowsVersion, hclString } from "../../../install/index.js";
import { type ChangeSet, isFile, merged, NO_CHANGES } from "../../changeset/change-set.js";
import { displayPath } from "../../units/find.js";
import { isPinPackage } from "../../units/root/lock.js";
import { isOverride, reread, type SourceFile, settingsIn } from "../../units/root/modules.js";
import {
  type Constraint,
  constraintOn,
  constraintsOf,
  localNamesOf,
  requirementsOf,
  shortAddress,
} from "../../units/root/requirements.js";
import type { ScannedRoot } from "../../units/scanned-roots.js";
import { edited, type FileSplice } from "./edit.js";
import { settingVersion } from "./requirement.js";

/** A root of either kind: one that moves, or one that stays. */
type Reader = Pick<ScannedRoot, "dir" | "modules">;
type Staying = () => readonly ScannedRoot[];

const reads = ({ modules }: Reader, path: string): boolean =>
  modules.some(({ files }) => files.some((file) => file.path === path));

function ownership(root: Reader, moving: readonly Reader[], staying: Staying): (file: SourceFile) => boolean {
  return ({ origin, hasError, path }) =>
    origin === "local" &&
    !hasError &&
    dirname(path) === root.dir &&
    !moving.some((other) => other !== root && reads(other, path)) &&
    !staying().some((other) => other !== root && other.uses(path));
}

/** The roots that stay, and that only this constraint keeps from a release. */
function relyingOn(
  { file, provider }: Constraint,
  version: string,
  moving: readonly Reader[],
  staying: Staying,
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

/** Adds a shared module's constraint to a root's own `required_providers`. Nothing, if its files cannot take it. */
function adding(
  root: Reader,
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
      ? settingVersion(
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

/** What may be done to the files of one of the `moving` roots. */
export function sharingOf(root: Reader, moving: readonly Reader[], staying: Staying) {
  return {
    /** Whether a file is this root's alone, and may be edited. */
    isOwn: ownership(root, moving, staying),
    canRaise: (constraint: Constraint, version: string): boolean =>
      constraint.file.origin === "local" &&
      relyingOn(constraint, version, moving, staying).every((other) =>
        adding(other, constraint, ownership(other, moving, staying), NO_CHANGES),
      ),
  };
}

/** Gives each root that stays the constraints which it relied on, and which are raised for the others. */
export function carrying(
  raised: readonly { readonly constraint: Constraint; readonly version: string }[],
  moving: readonly Reader[],
  staying: Staying,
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
      const splices = adding(other, constraint, ownership(other, moving, staying), present);
      if (!splices) continue;
      changes = merged(changes, edited(present, splices));
      notes.add(
        `${displayPath(other.dir)} is not upgraded, and now asks for ${constraint.provider} ${constraint.text} itself, as ${displayPath(constraint.file.path)} did.`,
      );
    }
  return { changes, notes: [...notes] };
}
