/** Finds an edit for each reference to a declaration's attribute that is gone, has another shape or has another value. */

import type { Candidate } from "../candidate.js";
import { type Destination, findDestination, hasAnotherValue } from "../evidence/destination.js";
import { dotted, fieldAt } from "../evidence/fields.js";
import { ignoreChangesEdit } from "../kinds/ignore-changes.js";
import { isBrokenReference, referenceEdit } from "../kinds/reference.js";
import type { Reference } from "../source/references.js";
import type { CheckedEdit } from "./block-edits.js";
import type { Search } from "./screen.js";

/** `proven` are the edits that have passed for other declarations of the type. */
export async function editReferences(
  { probe, block }: Search,
  references: readonly Reference[],
  proven: readonly CheckedEdit[],
): Promise<void> {
  const { instances, unit } = probe.declaration;
  const changes = block.changes();
  // Hundreds of references may name one attribute, so each attribute is looked into once.
  const changed = new Map<string, boolean>();
  const destinations = new Map<string, Destination | undefined>();

  async function* candidatesFor(reference: Reference): AsyncGenerator<CheckedEdit> {
    const name = dotted(reference.path);
    const about = (edits: readonly CheckedEdit[]): Candidate[] =>
      edits.map(({ candidate }) => candidate).filter(({ path }) => dotted(path) === name);
    const argumentEdit = about(block.edits).find(({ kind }) => kind !== "reference");
    if (reference.form === "ignored") {
      const candidate = await ignoreChangesEdit(probe, reference, argumentEdit);
      const isProven =
        Boolean(argumentEdit) || about(proven).some((one) => one.summary === candidate?.summary);
      if (candidate) yield block.check(candidate, { isBorrowed: instances.length === 0 && isProven });
      return;
    }
    if (!destinations.has(name))
      destinations.set(name, await findDestination(probe, reference.path, changes, argumentEdit));
    const destination = destinations.get(name);
    if (destination) yield block.check(await referenceEdit(probe, reference, destination, changes));
    const link = about(proven).find((one) => one.referenceValues || one.kind === "rename")?.link;
    if (link)
      yield block.check(await referenceEdit(probe, reference, { link }, changes), { isBorrowed: true });
  }

  async function resolve(reference: Reference, problem: string): Promise<void> {
    const failed: CheckedEdit[] = [];
    for await (const checked of candidatesFor(reference)) {
      if (block.accept(checked)) return;
      failed.push(checked);
    }
    block.ask(reference.file, reference.nameAt.start, `${unit.after.version} ${problem}`, failed);
  }

  for (const reference of references) {
    const name = dotted(reference.path);
    if (!changed.has(name)) changed.set(name, await hasAnotherValue(probe, reference.path, changes));
    if (isBrokenReference(probe, reference))
      await resolve(
        reference,
        fieldAt(probe.after, reference.path)
          ? `holds \`${name}\` in another shape`
          : `has no \`${name}\` to refer to`,
      );
    else if (reference.form !== "ignored" && changed.get(name))
      await resolve(reference, `gives \`${name}\` another value`);
  }
}
