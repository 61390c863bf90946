/** Asks the earlier release of a static package what it would change. */
import { PathSet } from "../../cty/index.js";
import type { EarlierProposal, NotKnown, Proposal } from "../../gate/index.js";
import { encodeStruct, type Properties } from "../../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import { withField } from "../../wire/index.js";
import { dataAt, isLacking } from "../values/cty.js";
import { fitInputs, sdkChanges, withEarlierDefaults, withUnsendable } from "../values/inputs.js";
import { pathsOf, plannedBy, proposalIn } from "./proposal.js";
import { DIFF, isWritten, type JudgedRelease, type Question } from "./question.js";

/** Whether the stored inputs have an argument that the serving release lacks. */
export const dropsArgument = ({ properties, serving }: Question, earlier: JudgedRelease): boolean =>
  sdkChanges(properties.oldInputs, earlier.takes, serving.takes).lacking.length > 0;

/**
 * The earlier release's answer to the request `diff`, given today's program as the earlier SDK would have sent it.
 * `own` is the serving release's proposal.
 */
export async function earlierPlan(
  question: Question,
  own: Proposal,
  diff: Uint8Array,
): Promise<EarlierProposal | NotKnown> {
  const { sent, serving, properties } = question;
  const earlier = await question.earlier();
  const undefaulted = withEarlierDefaults(sent, properties.oldInputs, serving.sdkSends, earlier.sdkSends);
  const fitted = fitInputs(undefaulted, earlier.takes, serving.sdkSends);
  const kept = withUnsendable(fitted.inputs, properties.oldInputs, earlier.takes, serving.sdkSends);
  async function check(inputs: Properties) {
    const { urn, oldInputs: olds } = question.diff;
    const request = rpc.check.requestSerialize({ urn, olds, news: encodeStruct(inputs) });
    return rpc.check.responseDeserialize(await earlier.ask("check", request));
  }
  let checked = await check(kept?.inputs ?? fitted.inputs);
  if (kept && checked.failures.length > 0) checked = await check(fitted.inputs);
  const { inputs: news = new Uint8Array(), failures } = checked;
  // A failure's reason may quote a value, so it is shown only if secrets are known and can be hidden.
  const refused = failures
    .map(({ property, reason }) => (question.seesSecrets ? reason : property))
    .filter(Boolean);
  if (failures.length > 0)
    return { notKnown: `It refuses today's inputs${refused.length > 0 ? `: ${refused.join("; ")}` : ""}.` };

  const [inputs, asked] = [question.decode(news), withField(diff, DIFF.news, news)];
  const theirs = proposalIn(await earlier.ask("diff", asked), { ...question.values, inputs });
  // Two releases may name one change at different depths, so the earlier release's changes are reported
  // under the serving release's paths.
  const [changed, forced] = [pathsOf(theirs), PathSet.of(theirs.forcing)];
  const shared = own.changes.filter(({ path }) => changed.touches(path));
  const planned = shared.some(({ compound }) => compound)
    ? await plannedBy(question, earlier, asked, theirs)
    : undefined;
  const lacked = own.changes
    .map(({ path }) => path)
    .filter((path) => !changed.touches(path) && isLacking(earlier.takes, path));
  return {
    changes: shared.map((one) => ({ ...one, after: dataAt((one.compound && planned) || inputs, one.path) })),
    forcing: own.forcing.filter((path) => forced.touches(path)),
    newAttributes: PathSet.of(lacked),
    newArguments: PathSet.of(lacked.filter((path) => isWritten(question, path))),
    droppedArgument: kept !== undefined || dropsArgument(question, earlier),
  };
}
