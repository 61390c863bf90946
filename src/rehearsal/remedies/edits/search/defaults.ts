/** Finds the arguments that the code leaves unset and the new release would change, and writes their old values out. */

import { dotted, type FieldPath, startsWith } from "../evidence/fields.js";
import { defaults } from "../kinds/default.js";
import { isSuggestion } from "../rules.js";
import { problemsNow, type Search, screen } from "./screen.js";

/** `settled` are the paths to leave alone: those under `ignore_changes`, and those that had an edit of their own. */
export async function editDefaults(search: Search, settled: readonly FieldPath[]): Promise<void> {
  const { probe, block } = search;
  const { mode, file, instances, unit } = probe.declaration;
  // While a broken argument has no edit, any difference may come from leaving that argument out.
  if (mode === "provider" || block.questions.length > 0) return;

  const differing = (await problemsNow(search)).filter(
    ({ path, error }) => !error && !settled.some((other) => startsWith(path, other)),
  );
  // If the one difference in a data source is the default that it reports, its result is the same and it needs no edit.
  if (mode === "data" && differing.length === 1) return;
  const targets = block.edits.flatMap(({ candidate: { kind, target } }) =>
    target && kind !== "shape" ? dotted(target) : [],
  );
  for (const { path } of differing.filter((one) => !targets.includes(dotted(one.path))))
    for (const candidate of await defaults(probe, path, block.changes())) {
      const checked = await screen(search, candidate);
      if (block.accept(checked) || !(isSuggestion(checked.objections) || file.readOnlyReason)) continue;
      const reason = `${unit.after.version} would change \`${dotted(path)}\``;
      block.ask(file, probe.declaration.block.start, reason, [checked]);
    }
  if (instances.length > 0) return;
  for (const candidate of search.borrowable.filter(({ kind }) => kind === "default"))
    block.accept(await screen(search, candidate, true));
}
