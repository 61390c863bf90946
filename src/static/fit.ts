/** Fits the inputs of a call to the release that serves it, where that is not the SDK's. */
import { decodeStruct, encodeStruct, identical, type Properties } from "../pulumi/values/index.js";
import { describeRelease } from "../upgrade/index.js";
import { fitInputs } from "./inputs.js";
import type { Instance } from "./instance.js";
import type { Releases } from "./releases.js";
import type { StaticRoute } from "./routes.js";
import type { Inputs, StaticSchema } from "./schema.js";

export interface Fitted {
  /** What the serving release takes, and what the program's SDK can send. */
  readonly takes: Inputs;
  readonly sdkSends: Inputs;
  readonly inputs: Properties;
  /** The same, encoded: the engine's own bytes, unless something had to change. */
  readonly bytes: Uint8Array;
  /** One for each property that the release would drop. */
  readonly failures: { property: string; reason: string }[];
}

/** What a release takes for a route's type, under the same token or else the same Terraform name. */
export function inputsOf(schema: StaticSchema, { kind, name, upstream }: StaticRoute): Inputs | undefined {
  return schema.inputsOf(kind, name) ?? schema.inputsOf(kind, schema.tokenOf(kind, upstream) ?? "");
}

/** Nothing if the SDK's own release serves the call, since that takes all that the SDK can send. */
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
  const { inputs, strays } = fitInputs(given, takes, sdkSends);
  const reasonFor = (property: string): string =>
    release.version === instance.sdk()
      ? `${describeRelease(release)} has no ${property}.`
      : `${route.name} is pinned to ${describeRelease(release)}, which has no ${property}. Remove it, or lift the pin.`;
  const failures = strays.map((property) => ({ property, reason: reasonFor(property) }));
  return {
    takes,
    sdkSends,
    inputs,
    bytes: identical(given, inputs) ? bytes : encodeStruct(inputs),
    failures,
  };
}
