/** The files of an upgrade that needs no pin: the roots' version constraints, and the engine's lock. */
import { groupBy } from "../../base/group-by.js";
import { allowsVersion } from "../../install/index.js";
import { type ChangeSet, textIn } from "../changeset/change-set.js";
import type { Diagnostic } from "../plans/plan.js";
import { constraintAllowingAll, withConstraints } from "../units/root/constraints.js";
import { type Locked, withLocked } from "../units/root/lock.js";
import { type Module, reread } from "../units/root/modules.js";
import { type Constraint, constraintOn, constraintsOf, shortAddress } from "../units/root/requirements.js";
import type { Root } from "../units/root/root.js";
import type { ScannedRoot } from "../units/scanned-roots.js";

/** A constraint that rules out the release which a root is to get. */
export interface BlockingConstraint {
  readonly root: Root;
  readonly module: Module;
  readonly constraint: Constraint;
  readonly version: string;
}

export function blockingIn(root: Root, base: ChangeSet): BlockingConstraint[] {
  return root.modules.flatMap((module) =>
    constraintsOf(reread(module, base)).flatMap((constraint) => {
      const version = root.steps.find(({ provider }) => shortAddress(provider) === constraint.provider)?.to;
      return version && !allowsVersion(constraint.text, version) ? { root, module, constraint, version } : [];
    }),
  );
}

/** The error for a blocking constraint that tfmux must not edit, because its file is downloaded or generated. */
export function describeBlocking({ module, constraint, version }: BlockingConstraint): Diagnostic {
  const { file, attribute, name, text } = constraint;
  const asks = `asks for ${name} ${text}, which rules out ${version}`;
  const message =
    file.origin === "generated"
      ? `A generated file ${asks}. Change the constraint where it is generated, in Terragrunt's \`generate\` block or Terramate's \`generate_hcl\`, and run this again.`
      : `${module.address || "The unit's module"} is downloaded from ${module.source || "elsewhere"}, and ${asks}. Raise the module's version; \`--since\` judges that.`;
  return {
    message,
    address: module.address || undefined,
    refersTo: [],
    location: { file: file.path, line: attribute.line },
  };
}

/**
 * Rewrites these constraints to allow the new releases. If a root that is not upgraded uses the same file, the
 * constraint is widened, so that it still allows that root's release.
 */
export function raiseConstraints(
  blocking: readonly BlockingConstraint[],
  staying: () => readonly ScannedRoot[],
  base: ChangeSet,
): ChangeSet {
  const alike = groupBy(blocking, ({ constraint }) => [
    `${constraint.file.path}:${constraint.attribute.start}`,
  ]);
  const texts = alike.map(([, users]) => {
    const { constraint } = users[0] as BlockingConstraint;
    const kept = staying()
      .filter((other) => other.uses(constraint.file.path))
      .flatMap(({ locked }) => locked.filter(({ address }) => shortAddress(address) === constraint.provider))
      .map(({ version }) => version)
      .filter((version) => allowsVersion(constraint.text, version));
    return [
      constraint,
      constraintAllowingAll(constraint.text, [...users.map(({ version }) => version), ...kept]),
    ] as const;
  });
  return withConstraints(base, texts);
}

/**
 * A root's lock with these releases, and with the constraints that the root's files have once the changes in `base` are
 * made.
 */
export function lockWith(root: Root, pins: readonly Locked[], base: ChangeSet): ChangeSet {
  const modules = root.modules.map((module) => reread(module, base));
  const blocks = [...pins, ...root.unlocked].map((pin) => ({
    constraints: constraintOn(modules, pin.address),
    ...pin,
  }));
  return new Map([
    [root.lockFile, { content: withLocked(textIn(base, root.lockFile), root.engine.name, blocks) }],
  ]);
}
