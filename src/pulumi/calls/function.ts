import { didYouMean } from "../../base/index.js";
import { convert, isArray, isNull, isWhollyKnown, PathSet, type Value, ValueError } from "../../cty/index.js";
import { failure, triage } from "../../lifecycle/index.js";
import type { NamedParameter } from "../../naming/index.js";
import { rememberSecrets } from "../../secrets/index.js";
import type { ServedInvoke } from "../package/index.js";
import { fromProperty, holdsSecret, type Properties, toProperties, toProperty } from "../values/index.js";
import { createOperation, type Failure, type Invoked, NO_SECRETS, warnOfLoss } from "./operation.js";
import type { Session } from "./session.js";

type ServedFunction = Extract<ServedInvoke, { kind: "functions" }>;

/** Calls a provider function. If any argument is secret, so is the result. */
export async function callFunction(
  session: Session,
  served: ServedFunction,
  args: Properties,
): Promise<Invoked> {
  const { target, signature, parameters, variadic, result: shape } = served;
  const names = [...parameters, ...(variadic ? [variadic] : [])].map(({ property }) => property);
  const failures: Failure[] = [...args.keys()]
    .filter((key) => !names.includes(key))
    .map((property) => ({ property, reason: `there is no such argument.${didYouMean(property, names)}` }));

  function argument({ property, shape: slot }: NamedParameter, allowNull: boolean | undefined): Value {
    const { value, texts, strays } = fromProperty(slot, args.get(property) ?? null);
    rememberSecrets(texts);
    for (const { reason } of strays) failures.push({ property, reason });
    if (isNull(value) && !allowNull) failures.push({ property, reason: "a value is required" });
    try {
      return convert(slot.type, value);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      failures.push({ property, reason: error.message });
      return null;
    }
  }

  const values = parameters.map((parameter, index) =>
    argument(parameter, signature.parameters[index]?.allowNull),
  );
  const rest = variadic ? argument(variadic, true) : null;
  if (failures.length > 0) return { failures };

  const operation = {
    ...createOperation(session, { target, shape, urn: "" }, NO_SECRETS),
    name: ([index]: readonly unknown[]) => names[Math.min(Number(index), names.length - 1)] ?? "",
  };
  const response = await target.call("callFunction", {
    arguments: isArray(rest) ? [...values, ...rest] : values,
  });
  const errors = triage(operation, response);
  if (errors.length === 0 && !isWhollyKnown(response.result)) {
    errors.push({
      severity: "error",
      summary: "it returned unknown values, which is a bug in that provider",
    });
  }
  if (errors.length > 0) throw failure(operation, "call", errors);

  const secrets = holdsSecret(args) ? PathSet.all : PathSet.none;
  const options = { onLoss: warnOfLoss(operation) };
  if (shape.kind === "object" && !served.wrapped)
    return { result: toProperties(shape, response.result, secrets, options) };
  return { result: new Map([["result", toProperty(shape, response.result, secrets, options)]]) };
}
