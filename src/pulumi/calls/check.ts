import { isMap, unknown, withAttribute } from "../../cty/index.js";
import { triage } from "../../lifecycle/index.js";
import { type Diagnostic, hasErrors } from "../../shim/index.js";
import { SOURCES_MARK, withoutMark } from "../state/index.js";
import { DEFAULTS, type Properties, reveal } from "../values/index.js";
import { chooseName, type Naming } from "./autoname.js";
import { keepDefaults, withDefault } from "./defaults.js";
import { decodeInputs, type Inputs, sealSensitive, UNREAD, unreadIn } from "./inputs.js";
import { type Failure, toFailures } from "./operation.js";
import { resolveBlobs } from "./resolve-blobs.js";
import { parseUrn, type Resource } from "./resource.js";

export interface Checked {
  readonly inputs: Properties;
  readonly failures: readonly Failure[];
}

/** How the two SDKs word an attribute that another one rules out, as `name_prefix` does `name`. */
const CONFLICT = /conflict|invalid (attribute )?combination/i;

/** Validates inputs as Terraform does, and returns them as they are to be stored. */
export async function check(
  resource: Resource,
  news: Properties,
  naming: Omit<Naming, "logicalName">,
): Promise<Checked> {
  const { mapping, target, session, urn } = resource;
  session.refreshed.delete(urn);
  const given = new Map(await resolveBlobs(mapping, withoutMark(news)));
  given.delete(DEFAULTS);
  given.delete(UNREAD);
  given.delete(SOURCES_MARK);
  const routing = session.sources.routing(target);
  if (routing !== undefined) given.set(SOURCES_MARK, routing);
  const unread = unreadIn(naming.olds).filter(
    (name) => !given.has(mapping.shape.fields.get(name)?.property ?? ""),
  );
  if (unread.length > 0) given.set(UNREAD, unread);

  async function validate(properties: Properties): Promise<[Properties, Inputs, readonly Diagnostic[]]> {
    const inputs = decodeInputs(mapping, properties);
    if (inputs.errors.length > 0) return [properties, inputs, inputs.errors];
    const config = unread.reduce(
      (result, name) => (isMap(result) ? withAttribute(result, name, unknown) : result),
      inputs.config,
    );
    return [properties, inputs, (await target.call("validateResource", { config })).diagnostics];
  }

  const field = mapping.autoname;
  const unnamed = field !== undefined && reveal(given.get(field.property)) === null;
  const name = unnamed ? chooseName(field, { ...naming, logicalName: parseUrn(urn).name }) : null;
  const named = field && name !== null ? withDefault(given, field.property, name) : given;
  const kept = keepDefaults(mapping.shape, naming.olds, named);
  let result = await validate(kept);
  if (kept !== named && hasErrors({ diagnostics: result[2] })) result = await validate(named);
  const conflicts = ({ severity, summary }: Diagnostic): boolean =>
    severity === "error" && CONFLICT.test(summary);
  if (name !== null && !field?.attribute?.required && result[2].some(conflicts))
    result = await validate(given);

  const [properties, inputs, diagnostics] = result;
  const errors = triage(resource.operation(inputs), { diagnostics });
  return {
    inputs: sealSensitive(mapping, properties),
    failures: toFailures(mapping.shape, inputs.paths, errors),
  };
}
