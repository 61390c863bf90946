/** Finds out what one release of a static package would do to a resource, in the form that the gate compares. */
import { dynamicType, isArray, isMap, type Path, PathSet, type Value } from "../../cty/index.js";
import { type Change, differences, type Proposal } from "../../gate/index.js";
import { CHANGES } from "../../pulumi/responses.js";
import { parsePropertyPath } from "../../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import { dataAt } from "../values/cty.js";
import { changedIn, forcingIn } from "../values/diff-response.js";
import type { JudgedRelease, Question } from "./question.js";

export const pathsOf = ({ changes }: Proposal): PathSet => PathSet.of(changes.map(({ path }) => path));

/** The request for a preview of the step that follows a Diff request. */
export function previewRequest(step: "create" | "update", diff: Uint8Array): Uint8Array {
  const { id, urn, olds, oldInputs, news, ignoreChanges } = rpc.diff.requestDeserialize(diff);
  return step === "create"
    ? rpc.create.requestSerialize({ urn, properties: news, preview: true })
    : rpc.update.requestSerialize({ id, urn, olds, oldInputs, news, ignoreChanges, preview: true });
}

/**
 * Converts an answer to Diff into the gate's proposal. If the plugin names no path, the inputs are compared,
 * as the engine does in that case.
 */
export function proposalIn(answer: Uint8Array, { state, oldInputs, inputs }: Question["values"]): Proposal {
  const diff = rpc.diff.responseDeserialize(answer);
  let paths: Path[] = changedIn(diff).map(parsePropertyPath);
  if (paths.length === 0 && diff.changes !== CHANGES.none)
    paths = differences(dynamicType, oldInputs, inputs).map(({ path }) => path);
  if (paths.length === 0 && diff.changes === CHANGES.some) paths = [["id"]];
  return {
    changes: paths.map((path) => ({ path, before: dataAt(state, path), after: dataAt(inputs, path) })),
    forcing: forcingIn(diff).map(parsePropertyPath),
  };
}

/** The outputs that a release plans for a Diff request, if it can tell. */
export async function plannedBy(
  question: Question,
  release: JudgedRelease,
  diff: Uint8Array,
  { forcing }: Proposal,
): Promise<Value | undefined> {
  const outputs = await release.preview(forcing.length > 0 ? "create" : "update", diff);
  return outputs && question.decode(outputs);
}

const holdsObjects = (value: Value): boolean => isMap(value) || (isArray(value) && value.some(holdsObjects));

/** The objects, and the lists and sets of objects, that exist already and in which a proposal changes whole objects. */
function changedAsWholes({ changes }: Proposal, state: Value): Path[] {
  const paths = changes
    .filter(({ before, after }) => holdsObjects(before) || holdsObjects(after))
    .map(({ path }) => {
      // The members of a set may come in another order in the outputs than in the inputs.
      const index = path.findIndex((step) => typeof step === "number");
      return index < 0 ? path : path.slice(0, index);
    });
  return [...PathSet.of(paths.filter((path) => holdsObjects(dataAt(state, path))))];
}

/**
 * The serving release's proposal, with the planned values of the objects that it changes as wholes. A Diff does not
 * say what changes inside such an object, and the inputs do not show a default that the provider fills in while it
 * plans.
 */
export async function withPlannedObjects(question: Question, proposal: Proposal): Promise<Proposal> {
  const { serving, request, values } = question;
  const paths = changedAsWholes(proposal, values.state);
  if (paths.length === 0) return proposal;
  const planned = (await plannedBy(question, serving, request, proposal)) ?? values.inputs;
  const whole = paths.map(
    (path): Change => ({
      path,
      before: dataAt(values.state, path),
      after: dataAt(planned, path),
      compound: true,
    }),
  );
  const inside = PathSet.of(paths);
  return { ...proposal, changes: [...proposal.changes.filter(({ path }) => !inside.covers(path)), ...whole] };
}
