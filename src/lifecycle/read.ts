import { TfmuxError } from "../base/index.js";
import { isWhollyKnown, type Value } from "../cty/index.js";
import { normalizeBlocks } from "../objchange/index.js";
import { withoutWriteOnly } from "../schema/index.js";
import type { Instance } from "../shim/index.js";
import { schemaOf } from "../upgrade/index.js";
import { ask, describeProvider, failure, type Operation } from "./operation.js";

/** The object as it is now; its state is null if it is gone. */
export async function readInstance(operation: Operation, prior: Instance): Promise<Instance> {
  const { block } = schemaOf(operation.target);
  const response = await ask(operation, "read", "read", prior);
  if (!isWhollyKnown(response.state) || !isWhollyKnown(response.identity)) {
    throw failure(operation, "read", [
      {
        severity: "error",
        summary: "it returned unknown values, which is a bug there. The stored state is kept.",
      },
    ]);
  }
  const state = withoutWriteOnly(block, normalizeBlocks(block, response.state));
  return { state, private: response.private, identity: response.identity };
}

/** Finds an object by its import ID, or by `identity` if that is not null. Its state is null if there is none. */
export async function importInstance(operation: Operation, id: string, identity: Value): Promise<Instance> {
  const { target } = operation;
  const { imported } = await ask(operation, "import", "import", {
    id: identity === null ? id : "",
    identity,
  });
  const [found, ...others] = imported.filter(({ type }) => type === target.upstream);
  if (!found || others.length > 0) {
    throw new TfmuxError(
      "not-found",
      `${describeProvider(target)} found ${found ? "several objects" : "no object"} of type ${target.upstream} ` +
        "for that ID. Its documentation gives the form of the import ID.",
    );
  }
  if (imported.length > 1) {
    const types = imported.filter((other) => other !== found).map(({ type }) => type);
    operation.warn({
      severity: "warning",
      summary: `The import also found ${types.join(", ")}; import these separately.`,
    });
  }
  const instance = { state: found.state, private: found.private, identity: found.identity };
  return instance.state === null ? instance : readInstance(operation, instance);
}
