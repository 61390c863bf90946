/**
 * Makes a root's `required_providers` ask for the packages of its pins, and restores its own constraints
 * afterwards.
 */
import { addition, entry, holderOf, removal } from "../../../../hcl/index.js";
import { hclString } from "../../../../install/index.js";
import { type ChangeSet, merged, NO_CHANGES } from "../../../changeset/change-set.js";
import { isPinPackage } from "../../../units/root/lock.js";
import { type Module, reread, type SourceFile } from "../../../units/root/modules.js";
import { constraintsOf, localNamesOf, requirementsOf } from "../../../units/root/requirements.js";
import { liftedIn, withOverride } from "./override-file.js";
import { type FileSplice, withSplices } from "./splices.js";

export interface RequiringRoot {
  /** The root's folder. Under Terragrunt, this differs from the folder of the root module. */
  readonly dir: string;
  readonly module: Module;
  /** Whether only this root uses a file, so that tfmux may edit it. */
  isOwn(file: SourceFile): boolean;
}

/**
 * The splices that set a provider's version in the root's own `required_providers`. Undefined if that is not
 * enough, because an entry is missing or may not be edited, or a provider block has a `version` too.
 */
export function versionSplices(
  { module, isOwn }: RequiringRoot,
  provider: string,
  version: string,
): FileSplice[] | undefined {
  const constraints = constraintsOf(module).filter((one) => one.provider === provider);
  const entries = localNamesOf(module, provider).map((name) => requirementsOf(module).get(name));
  if (constraints.some(({ block }) => block)) return undefined;
  const splices: FileSplice[] = [];
  for (const required of entries) {
    if (!required || !isOwn(required.file)) return undefined;
    const { file, name, entry: written } = required;
    const [value, object] = [constraints.find((one) => one.name === name)?.attribute.value, written.value];
    if (value) splices.push({ file, start: value.start, end: value.end, text: hclString(version) });
    else if (object.kind !== "object" || object.members.some((one) => one.name === "version"))
      return undefined;
    else {
      const holder = holderOf(file, { ...object, attributes: () => object.members, blocks: () => [] }, true);
      const after = object.members.find((one) => one.name === "source");
      const line = entry(file, "version", hclString(version));
      splices.push(...addition(file, holder, () => line, after).map((one) => ({ ...one, file })));
    }
  }
  return splices;
}

/**
 * Makes a root require these versions, by `NAMESPACE/TYPE`: in its own `required_providers` if possible, and
 * otherwise in an override file. `restored` has, for each provider that is no longer pinned, the constraint
 * that replaces the package's version.
 */
export function requireVersions(
  base: ChangeSet,
  root: RequiringRoot,
  versions: ReadonlyMap<string, string>,
  restored: ReadonlyMap<string, string | undefined>,
): ChangeSet {
  const module = reread(root.module, base);
  const overridden = new Map<string, string>();
  const splices = [...versions].flatMap(([provider, version]) => {
    const isOverridden = liftedIn(NO_CHANGES, root.dir).includes(provider);
    const own = isOverridden ? undefined : versionSplices({ ...root, module }, provider, version);
    if (!own) overridden.set(provider, version);
    return own ?? [];
  });
  for (const { provider, name, text, file, attribute } of constraintsOf(module)) {
    if (!restored.has(provider) || !isPinPackage(text) || file.origin !== "local") continue;
    const isBare = requirementsOf(module).get(name)?.entry === attribute;
    const constraint = restored.get(provider) ?? (isBare ? ">= 0.0.0" : undefined);
    const { start, end } = attribute.value;
    // In an entry on one line, the comma before `version` was added with it, so it is removed with it.
    const comma = /,[ \t]*$/.exec(file.text.slice(0, attribute.start).slice(-80))?.[0].length;
    const gone = comma ? { start: attribute.start - comma, end, text: "" } : removal(file, attribute);
    splices.push({ file, ...(constraint ? { start, end, text: hclString(constraint) } : gone) });
  }
  return merged(withSplices(base, splices), withOverride(base, module, overridden, root.dir));
}
