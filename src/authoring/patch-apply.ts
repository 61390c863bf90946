/** Runs a patch's hook around a create, update or delete. Whatever the hook does, what the provider made is saved. */
import { TfmuxError } from "../base/index.js";
import type { Block } from "../schema/index.js";
import { ABSENT, describeDiagnostic, hasErrors, type Request, type Response } from "../shim/index.js";
import { overlay, plain } from "./results.js";
import type { Sessions } from "./session.js";

type Answer = Response<"apply">;

interface Change extends Pick<Sessions, "run"> {
  readonly block: Block;
  readonly request: Request<"apply">;
  /** Calls the provider beneath. */
  apply(): Promise<Answer>;
}

export async function applyAround(
  hook: (context: never) => unknown,
  { block, request, apply, run }: Change,
): Promise<Answer> {
  const { prior, planned, config } = request;
  let last: Answer | undefined;
  let attempts: Promise<unknown> = Promise.resolve();
  let isOver = false;
  /**
   * False if the hook returned before the provider answered, in which case it cannot have handled the
   * provider's errors.
   */
  let wasAwaited = true;
  /**
   * The error that `proceed` threw. If the hook does not catch it, the provider's own diagnostics are
   * reported instead.
   */
  let failure: TfmuxError | undefined;

  async function attempt(): Promise<never> {
    // A failed create that left an object is never repeated, since that object would be lost.
    const mayCall = !last || (hasErrors(last) && (prior !== null || last.state === null));
    const answer = last && !mayCall ? last : await apply();
    last = answer;
    wasAwaited = !isOver;
    if (!hasErrors(answer)) return plain(answer.state);
    const errors = answer.diagnostics.filter(({ severity }) => severity === "error");
    failure = new TfmuxError("provider", errors.map(describeDiagnostic).join("\n"));
    throw failure;
  }

  function proceed(): Promise<never> {
    if (isOver) throw new TfmuxError("usage", "`proceed` was called after its hook had returned.");
    const result = attempts.then(attempt);
    attempts = result.catch(() => {});
    return result;
  }

  const unchanged = {
    ...(prior === null ? ABSENT : { ...planned, state: prior }),
    legacy: false,
    diagnostics: [],
  };
  const { answer, diagnostics } = await run<{ answer: Answer }>(
    async ({ context, diagnostics: reported }) => {
      const values = {
        prior: plain(prior),
        state: plain(prior),
        config: plain(config),
        planned: plain(planned.state),
      };
      let result: unknown;
      try {
        result = await hook({ ...context, ...values, proceed } as never);
      } catch (thrown) {
        if (thrown === undefined || thrown !== failure) throw thrown;
        return { answer: last ?? unchanged };
      } finally {
        isOver = true;
        await attempts;
      }
      const own = last ?? unchanged;
      const warnings = own.diagnostics.filter(({ severity }) => severity === "warning");
      if (!wasAwaited && hasErrors(own)) return { answer: own };
      if (hasErrors({ diagnostics: reported }) && result === undefined) return { answer: own };
      if (planned.state === null) return { answer: { ...own, ...ABSENT, diagnostics: warnings } };
      if (result === undefined && last) return { answer: last };
      if (result === undefined)
        throw new TfmuxError("usage", "The patch neither called `proceed` nor returned a state.");
      const base = last?.state ? last : planned;
      const state = overlay(block, base.state, result, context);
      return { answer: { ...own, ...base, state, diagnostics: warnings } };
    },
    () => ({ answer: unchanged }),
  );
  // A throw in one of the hook's callbacks ends `run` while the provider may still be at work.
  isOver = true;
  await attempts;
  const kept = answer === unchanged ? (last ?? answer) : answer;
  return { ...kept, diagnostics: [...kept.diagnostics, ...diagnostics] };
}
