/**
 * Adapts the inputs of a call to the release that serves it, when that is not the release of the program's
 * SDK.
 */
import { decodeStruct, encodeStruct, identical, type Properties } from "../../pulumi/values/index.js";
import { describeRelease } from "../../upgrade/index.js";
import type { Instance } from "../instance.js";
import type { Releases } from "../plugin/releases.js";
import type { Inputs, StaticSchema } from "../plugin/schema.js";
import type { StaticRoute } from "../routes.js";
import { fitInputs } from "./inputs.js";

export interface Fitted {
  /** The inputs that the serving release accepts. */
  readonly takes: Inputs;
  /** The inputs that the program's SDK can send. */
  readonly sdkSends: Inputs;
  readonly inputs: Properties;
  /** `inputs`, encoded. These are the engine's own bytes unless something had to change. */
  readonly bytes: Uint8Array;
  /** One Check failure for each property that the serving release would silently drop. */
  readonly failures: { property: string; reason: string }[];
}

/** The inputs that a release accepts for a route's type, found by its token or else by its Terraform name. */
export function inputsOf(schema: StaticSchema, { kind, name, upstream }: StaticRoute): Inputs | undefined {
  return schema.inputsOf(kind, name) ?? schema.inputsOf(kind, schema.tokenOf(kind, upstream) ?? "");
}

/**
 * Adapts encoded inputs to a route's release. Returns undefined if that is the SDK's own release, which
 * accepts all that the SDK can send.
 */
export async function fitRoute(
  route: StaticRoute | undefined,
  bytes: Uint8Array,
  releases: Releases,
  instance: Instance,
): Promise<Fitted | undefined> {
  if (!route || route.owner.release.version === instance.program()) return undefined;
  const { release, schema } = route.owner;
  const takes = schema.inputsOf(route.kind, route.token) ?? new Map();
  const sdkSends = inputsOf(await releases.schema(instance.program()), route) ?? takes;
  const given = decodeStruct(bytes);
  const { inputs, unsupported } = fitInputs(given, takes, sdkSends);
  const reasonFor = (property: string): string =>
    release.version === instance.sdk()
      ? `${describeRelease(release)} has no ${property}.`
      : `${route.name} is pinned to ${describeRelease(release)}, which has no ${property}. Remove it, or lift the pin.`;
  const failures = unsupported.map((property) => ({ property, reason: reasonFor(property) }));
  return {
    takes,
    sdkSends,
    inputs,
    bytes: identical(given, inputs) ? bytes : encodeStruct(inputs),
    failures,
  };
}
