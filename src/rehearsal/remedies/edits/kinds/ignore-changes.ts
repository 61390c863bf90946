/** An entry of `ignore_changes` follows its argument to the new name, or is removed if the argument has no successor. */
import { membersAt, removal, textAt } from "../../../../hcl/index.js";
import type { Candidate, Writer } from "../candidate.js";
import { reshapedLink } from "../evidence/destination.js";
import { dotted, fieldAt } from "../evidence/fields.js";
import { linksFrom } from "../evidence/links.js";
import { meansTheSame } from "../evidence/names.js";
import { NO_CHANGE, type Probe } from "../evidence/probe.js";
import type { Reference } from "../source/references.js";
import { possibleSuccessorOf } from "./idle.js";
import { redirectSplices } from "./reference.js";

const removeEntry =
  (written: string): Writer =>
  (file, body) => {
    const [list] = membersAt(body, ["lifecycle", "ignore_changes"]);
    const items = list?.form === "attribute" && list.value.kind === "tuple" ? list.value.items : [];
    const item = items.find((one) => textAt(file, one) === written);
    // The last entry of a one-line list has no comma of its own and takes the one before it, as a member in JSON does.
    return (
      item && [removal({ ...file, isJson: file.isJson || /^ *\]/.test(file.text.slice(item.end)) }, item)]
    );
  };

/** `argumentEdit` is the edit of the ignored argument itself, if there is one. */
export async function ignoreChangesEdit(
  probe: Probe,
  reference: Reference,
  argumentEdit: Candidate | undefined,
): Promise<Candidate | undefined> {
  const { path, file, entry } = reference;
  const field = fieldAt(probe.before, path);
  if (!field || !entry) return undefined;
  const common = { kind: "reference", path, change: NO_CHANGE } as const;
  const isReshaped = Boolean(fieldAt(probe.after, path));
  const known = isReshaped ? reshapedLink(probe, path) : argumentEdit?.link;
  const links = known ? [known] : await linksFrom(probe, path, "argument");
  const link = links.find(({ target }) => meansTheSame(path, target)) ?? links[0];
  if (!link || argumentEdit?.kind === "idle")
    return {
      ...common,
      summary: `\`${dotted(path)}\` is removed from \`ignore_changes\`.`,
      evidence: `${probe.declaration.unit.after.version} has no \`${dotted(path)}\` to ignore`,
      removal: {
        changesNothing: true,
        isNeverSet: false,
        mayVary: true,
        possibleSuccessor: possibleSuccessorOf({ probe, path, field, links: [] }),
      },
      write: removeEntry(textAt(file, entry)),
    };
  return {
    ...common,
    target: link.target,
    link,
    namesAgree: meansTheSame(path, link.target),
    // An entry has no value to convert, so a link that names the very argument is enough.
    isConfirmed: link.named === link.target || link === known,
    alternatives: links.map(({ named }) => dotted(named)).filter((name) => name !== dotted(link.named)),
    summary: `\`ignore_changes\` follows \`${dotted(path)}\`${isReshaped ? " into its new shape" : ` to \`${dotted(link.target)}\``}.`,
    evidence: link.says,
    write: { file, splices: redirectSplices(probe, reference, link.target) },
  };
}
