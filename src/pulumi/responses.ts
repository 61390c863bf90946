import {
  type DiffResponse,
  ErrorResourceInitFailed,
  Status as StatusMessage,
} from "../wire/generated/pulumi_provider.js";
import { GrpcError, type Init, Status } from "../wire/index.js";
import { type Difference, LARGEST_FAILURE, type PartialFailure } from "./calls/index.js";
import { changedProperties, type DiffKind } from "./diff/index.js";
import { forDisplay } from "./engine.js";
import { encodeStruct } from "./values/index.js";

/** The values of `changes` in the answer to Diff. */
export const CHANGES = { unknown: 0, none: 1, some: 2 } as const;
const KINDS: Record<DiffKind, number> = {
  add: 0,
  "add-replace": 1,
  delete: 2,
  "delete-replace": 3,
  update: 4,
  "update-replace": 5,
};

/**
 * Builds the answer to Diff. A change of the state alone names no keys, since they would trigger
 * `replaceOnChanges`.
 */
export function diffResponse({
  changes,
  detail = new Map(),
  supplied,
  deleteFirst,
}: Difference): Init<DiffResponse> {
  const replaces = changedProperties(new Map([...detail].filter(([, kind]) => kind.endsWith("-replace"))));
  return {
    changes: CHANGES[changes],
    diffs: changedProperties(detail),
    replaces,
    deleteBeforeReplace: deleteFirst === true,
    // `inputDiff` is set for a value that the provider plans. The engine would otherwise show it as removed,
    // since it is not among the new inputs.
    detailedDiff: [...detail].map(([key, kind]) => ({
      key,
      value: { kind: KINDS[kind], inputDiff: supplied?.has(key) },
    })),
    hasDetailedDiff: changes !== "unknown",
  };
}

/** The error that makes the engine save a failed operation's state; `undefined` if the state is too large for it. */
export function initFailed(failure: PartialFailure, refreshBeforeUpdate: boolean): GrpcError | undefined {
  const message = forDisplay(failure.message);
  const value = ErrorResourceInitFailed.encode({
    id: failure.id,
    properties: encodeStruct(failure.outputs),
    reasons: [message],
    refreshBeforeUpdate,
  });
  if (value.length > LARGEST_FAILURE) return undefined;
  const details = [{ typeUrl: "type.googleapis.com/pulumirpc.ErrorResourceInitFailed", value }];
  return new GrpcError(
    Status.unknown,
    message,
    StatusMessage.encode({ code: Status.unknown, message, details }),
  );
}
