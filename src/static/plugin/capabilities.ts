/**
 * The capabilities that a plugin declares in its answers to Handshake and Configure, and how to call a
 * release that has fewer than the engine was told of.
 */
import { TfmuxError } from "../../base/index.js";
import {
  decodeStruct,
  encodeStruct,
  holdsSecret,
  isObject,
  type Properties,
  revealAll,
  Secret,
} from "../../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import { mapField, readField, splitFields } from "../../wire/index.js";
import { ask, type Callable } from "./process.js";

/**
 * The encoded fields of an answer, each in hexadecimal. They are not decoded, so that capabilities which
 * tfmux does not know are compared and passed on too.
 */
export type Capabilities = readonly string[];

const flag = (number: number): string => Buffer.of(number << 3, 1).toString("hex");

/** The boolean fields of ConfigureResponse. */
export const CAN = {
  secrets: flag(1),
  preview: flag(2),
  references: flag(3),
  outputs: flag(4),
  autonaming: flag(5),
} as const;

/** The first four fields of the answer to Handshake, each as the equivalent field of ConfigureResponse. */
const HANDSHAKE_FLAGS = [CAN.secrets, CAN.references, CAN.outputs, CAN.autonaming];

/** The capability of implementing the call at all. It encodes to no bytes. */
export const IMPLEMENTED = "";

export const capabilitiesIn = (answer: Uint8Array | undefined): Capabilities =>
  answer ? [IMPLEMENTED, ...splitFields(answer).map((bytes) => Buffer.from(bytes).toString("hex"))] : [];

export const answerWith = (capabilities: Capabilities): Uint8Array =>
  Buffer.from(capabilities.join(""), "hex");

/** The capabilities that every one of these releases has. */
export const commonTo = ([first = [], ...others]: readonly Capabilities[]): Capabilities =>
  first.filter((one) => others.every((other) => other.includes(one)));

/**
 * The capabilities that the engine derives from both answers, as fields of ConfigureResponse. An answer to
 * Handshake overrides the flags of Configure's, and implies that previews are supported.
 */
export function inEffect(handshake: Capabilities, configure: Capabilities): Capabilities {
  if (!handshake.includes(IMPLEMENTED)) return configure;
  const known: readonly string[] = Object.values(CAN);
  const agreed = HANDSHAKE_FLAGS.filter((_, index) => handshake.includes(flag(index + 1)));
  return [CAN.preview, ...agreed, ...configure.filter((one) => !known.includes(one))];
}

/**
 * Makes each value of `result` secret whose counterpart in `given` holds a secret. The engine does the same
 * for a plugin that does not accept secrets.
 */
export function withSecrecyOf(given: Properties, result: Properties): Properties {
  return new Map(
    [...result].map(([key, item]) => {
      const source = given.get(key) ?? null;
      if (isObject(source) && isObject(item)) return [key, withSecrecyOf(source, item)];
      return [key, holdsSecret(source) && !(item instanceof Secret) ? new Secret(item) : item];
    }),
  );
}

/**
 * The calls about resources and functions. Each has the numbers of the request's fields that hold
 * properties, and a map from each such field of the answer to the request's field whose secrecy it inherits.
 */
const PROPERTY_FIELDS: Readonly<Record<string, readonly [number[], Record<number, number>]>> = {
  [rpc.check.path]: [[2, 3, 9], { 1: 3 }],
  [rpc.diff.path]: [[3, 4, 6], {}],
  [rpc.create.path]: [[2], { 2: 2 }],
  [rpc.update.path]: [[3, 4, 8], { 1: 4 }],
  [rpc.read.path]: [[3, 4], { 2: 3, 3: 4 }],
  [rpc.delete.path]: [[3, 5], {}],
  [rpc.invoke.path]: [[2], { 1: 2 }],
};

/** Whether a release with these capabilities would create or update something in answer to a call. */
function writes(path: string, request: Uint8Array, offers: Capabilities): boolean {
  const call = [rpc.create, rpc.update].find((one) => one.path === path);
  return call !== undefined && !(call.requestDeserialize(request).preview && offers.includes(CAN.preview));
}

/**
 * Wraps a release that no rule routes to, but that stored resources are still on, and that lacks capabilities
 * which the engine was told of. The release gets plain values in place of the secrets and resource references
 * that it does not accept. It is sent a Create or an Update only as a preview, and only if it supports
 * previews.
 */
export function withPlainValues(
  plugin: Callable,
  label: string,
  offers: Capabilities,
  lacking: Capabilities,
): Callable {
  const isPlain = lacking.includes(CAN.secrets) || lacking.includes(CAN.references);
  const plain = (struct: Uint8Array): Uint8Array =>
    encodeStruct(revealAll(decodeStruct(struct)) as Properties);
  return {
    async *call(path, request) {
      const [fields, sources = {}] = PROPERTY_FIELDS[path] ?? [];
      if (!fields || writes(path, request, offers))
        throw new TfmuxError(
          "manifest",
          `Only ${label} has this type, and it lacks capabilities of the SDK's release, such as previews or secrets. Pin the type to it with a rule in the manifest.`,
        );
      if (!isPlain) return yield* plugin.call(path, request);
      let answer = await ask(
        plugin,
        path,
        fields.reduce((bytes, number) => mapField(bytes, number, plain), request),
      );
      for (const [number, source] of Object.entries(sources)) {
        const given = decodeStruct(readField(request, source) ?? new Uint8Array());
        answer = mapField(answer, Number(number), (struct) =>
          encodeStruct(withSecrecyOf(given, decodeStruct(struct))),
        );
      }
      yield answer;
    },
  };
}
