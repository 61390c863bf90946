/** Finds the changes of an upgrade that today's Diff does not show, and says which of those still have to stop. */
import { dynamicType, equals, type Path } from "../../cty/index.js";
import {
  changesOfUpgrade,
  isEmpty,
  isNotKnown,
  mixedChanges,
  NO_PLAN,
  orNotKnown,
  type Proposal,
} from "../../gate/index.js";
import { parsePropertyPath } from "../../pulumi/values/index.js";
import { mapField, withField } from "../../wire/index.js";
import type { Inputs } from "../plugin/schema.js";
import { dataAt, dataOf, inputAt, isLacking, propertyAt } from "../values/cty.js";
import { dropsArgument, earlierPlan } from "./earlier-plan.js";
import { pathsOf, proposalIn } from "./proposal.js";
import { DIFF, isWritten, type Question } from "./question.js";

/**
 * The paths beyond those of `own` that the serving release changes in answer to the request `diff`, and that the
 * earlier release does not change in answer to `earlierDiff`.
 */
async function changesBeyond(
  question: Question,
  own: Proposal,
  diff: Uint8Array,
  earlierDiff: () => Promise<Uint8Array>,
): Promise<Path[]> {
  const [full, shown] = [proposalIn(await question.serving.ask("diff", diff), question.values), pathsOf(own)];
  return changesOfUpgrade({
    ...NO_PLAN,
    plan: async () => ({ changes: full.changes.filter(({ path }) => !shown.covers(path)), forcing: [] }),
    earlierPlan: async (serving) => earlierPlan(question, serving, await earlierDiff()),
  });
}

const withoutIgnoring = (diff: Uint8Array): Uint8Array => mapField(diff, DIFF.ignoreChanges, () => undefined);

/** The paths that the upgrade would change if the resource had no `ignoreChanges`. */
export async function hiddenByIgnoring(question: Question, own: Proposal): Promise<Path[]> {
  const { serving, properties, masked } = question;
  const ignored = question.diff.ignoreChanges
    .map(parsePropertyPath)
    .flatMap((path): Path[] => (path[0] === "*" ? [...serving.sdkSends.keys()].map((key) => [key]) : [path]));
  if (ignored.length === 0) return [];
  const diff = withoutIgnoring(question.request);
  const found = await changesBeyond(question, own, diff, async () => diff);

  // For an ignored path, the engine replaces what the SDK sends with the stored value. No Diff can then show
  // that the SDK's default has changed, or that the argument has a new name. So the schemas are compared.
  const defaultOf = (inputs: Inputs, path: Path) => inputAt(inputs, path).input?.default;
  const unshown = ignored.filter(
    (path) =>
      defaultOf(serving.sdkSends, path) !== undefined || propertyAt(properties.oldInputs, path) === null,
  );
  if (unshown.length === 0) return found;
  const earlier = await orNotKnown(question.earlier);
  if (isNotKnown(earlier)) return [...found, ...unshown];
  const hasDropped =
    dropsArgument(question, earlier) ||
    (masked?.paths ?? []).some((path) => isLacking(serving.takes, parsePropertyPath(path)));
  const isChanged = (path: Path): boolean =>
    defaultOf(earlier.sdkSends, path) !== defaultOf(serving.sdkSends, path) ||
    (hasDropped && isLacking(earlier.takes, path));
  return [...found, ...unshown.filter(isChanged)];
}

/**
 * The paths that the upgrade would change after a refresh. `outputs` are those of the serving release's Read, and
 * `earlierOutputs` gives those of the earlier release's.
 */
export function hiddenUntilRefresh(
  question: Question,
  own: Proposal,
  outputs: Uint8Array,
  earlierOutputs: () => Promise<Uint8Array>,
): Promise<Path[]> {
  const from = (olds: Uint8Array): Uint8Array =>
    withField(withoutIgnoring(question.request), DIFF.olds, olds);
  return changesBeyond(question, own, from(outputs), async () => from(await earlierOutputs()));
}

/**
 * The stored masked paths that the program has not edited. A value that appears where the stored inputs have none is
 * no edit, since the engine drops what a program gives for a renamed argument while that is ignored.
 */
export function stillMasked(question: Question, { changes }: Proposal): Path[] {
  const givenAt = (path: Path) => dataOf(propertyAt(question.sent, path));
  const mixed = mixedChanges(changes, givenAt);
  function isEdited(path: Path): boolean {
    const last = dataAt(question.values.oldInputs, path);
    return isWritten(question, path) && !isEmpty(last) && !equals(dynamicType, givenAt(path), last);
  }
  return (question.masked?.paths ?? [])
    .map(parsePropertyPath)
    .filter((path) => !isEdited(path) || mixed.touches(path));
}
