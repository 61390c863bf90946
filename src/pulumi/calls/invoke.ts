import { TfmuxError } from "../../base/index.js";
import { isWhollyKnown, PathSet } from "../../cty/index.js";
import { ask, failure, triage } from "../../lifecycle/index.js";
import { type Properties, toProperties } from "../values/index.js";
import { callFunction } from "./function.js";
import { decodeInputs } from "./inputs.js";
import { createOperation, type Invoked, toFailures, warnOfLoss } from "./operation.js";
import { resolveBlobs } from "./resolve-blobs.js";
import { secretsIn } from "./secrecy.js";
import type { Session } from "./session.js";

/** Reads a data source, opens an ephemeral resource or calls a function. */
export async function invoke(session: Session, token: string, args: Properties): Promise<Invoked> {
  const served = session.pkg.invoke(token);
  if (!served) {
    const message = `Package ${session.pkg.name} does not serve ${token}. \`tfmux routes\` lists what it does.`;
    throw new TfmuxError("not-found", message);
  }
  if (served.kind === "functions") return callFunction(session, served, args);

  const { target, mapping } = served;
  const inputs = decodeInputs(mapping, await resolveBlobs(mapping, args));
  const { config } = inputs;
  const operation = createOperation(session, { target, shape: mapping.shape, urn: "" }, inputs);
  const ephemeral = served.kind === "ephemeralResources";
  const errors =
    inputs.errors.length > 0
      ? inputs.errors
      : triage(
          operation,
          await target.call(ephemeral ? "validateEphemeral" : "validateDataSource", { config }),
        );
  if (errors.length > 0) return { failures: toFailures(mapping.shape, inputs.paths, errors) };

  const result = ephemeral
    ? await session.leases.open(operation, config)
    : (await ask(operation, "read", "readDataSource", { config })).state;
  if (result === null || !isWhollyKnown(result)) {
    const summary = `it returned ${result === null ? "null" : "unknown values"}, which is a bug in that provider`;
    throw failure(operation, "read", [{ severity: "error", summary }]);
  }
  if (!ephemeral) session.sources.note(target, config, result);
  const secrets = ephemeral ? PathSet.all : secretsIn(session, mapping.block, result, inputs);
  return { result: toProperties(mapping.shape, result, secrets, { onLoss: warnOfLoss(operation) }) };
}
