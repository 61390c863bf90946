/** What the gate is asked about one resource of a static package. */
import { type Path, selectorOf, type Value } from "../../cty/index.js";
import type { ChangedSource } from "../../gate/index.js";
import { decodeStruct, formatPropertyPath, type Properties } from "../../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import type { Inputs } from "../plugin/schema.js";
import type { StaticRoute } from "../routes.js";
import { dataOf, inputAt, propertyAt } from "../values/cty.js";
import type { Masked } from "../values/masked.js";

/** One release, as it is used to judge one resource. */
export interface JudgedRelease {
  /** The inputs that the release accepts for the type. */
  readonly takes: Inputs;
  /** The inputs that the SDK which was used with the release can send. */
  readonly sdkSends: Inputs;
  /**
   * Sends the release a request in the engine's form, under the release's own token. Rejects with a
   * `TfmuxError`.
   */
  ask(step: "check" | "diff" | "read", request: Uint8Array): Promise<Uint8Array>;
  /**
   * The outputs that the release plans for a Diff request, from a preview of the Create or the Update. Undefined
   * if the release does not support previews.
   */
  preview(step: "create" | "update", diff: Uint8Array): Promise<Uint8Array | undefined>;
}

export interface DiffToJudge {
  readonly route: StaticRoute;
  /** The engine's Diff request, without tfmux's notes. */
  readonly request: Uint8Array;
  /** The inputs as the SDK sent them, before any Check. */
  readonly sent: Properties;
  readonly serving: JudgedRelease;
  /** Whether the resource was last checked by another release, or for another SDK, than today's. */
  readonly pending: boolean;
  /** The release that last checked the resource, if that is known. */
  readonly from: string | undefined;
  /** Opens the release that `from` names. Rejects if it is unknown or cannot be started. */
  earlier(): Promise<JudgedRelease>;
  changedSources(): Promise<ChangedSource[]>;
  readonly masked: Masked | undefined;
  /** Whether the engine marks which values are secret. It does not for a plugin that accepts no secrets. */
  readonly seesSecrets: boolean;
}

/** The field numbers of a Diff request. */
export const DIFF = { olds: 3, news: 4, ignoreChanges: 5 } as const;

/** A question with its request decoded. */
export interface Question extends DiffToJudge {
  readonly diff: ReturnType<typeof rpc.diff.requestDeserialize>;
  /** The stored outputs, the stored inputs, and the inputs as the serving release has checked them. */
  readonly properties: Readonly<Record<"state" | "oldInputs" | "inputs", Properties>>;
  /** The same three, as the gate compares them. */
  readonly values: Readonly<Record<"state" | "oldInputs" | "inputs", Value>>;
  /** The paths of the secrets in all that has been decoded for this question. */
  readonly secrets: Path[];
  /** Decodes a struct, and adds the paths of its secrets to `secrets`. */
  decode(struct: Uint8Array): Value;
}

export function decodeQuestion(given: DiffToJudge): Question {
  const diff = rpc.diff.requestDeserialize(given.request);
  const [state, oldInputs, inputs] = [diff.olds, diff.oldInputs, diff.news].map(decodeStruct) as [
    Properties,
    Properties,
    Properties,
  ];
  const secrets: Path[] = [];
  return {
    ...given,
    diff,
    properties: { state, oldInputs, inputs },
    values: {
      state: dataOf(state, secrets),
      oldInputs: dataOf(oldInputs, secrets),
      inputs: dataOf(inputs, secrets),
    },
    secrets,
    decode: (struct) => dataOf(decodeStruct(struct), secrets),
  };
}

/** Whether the program sets a value at a path, other than the default that its SDK sends. */
export function isWritten({ sent, serving }: Question, path: Path): boolean {
  const value = propertyAt(sent, path);
  return value !== null && value !== inputAt(serving.sdkSends, path).input?.default;
}

export const nameOf = (path: Path): string => formatPropertyPath(path.map(selectorOf));
