/** What a plugin can do, as it says in Handshake or Configure, and what to do for one that can do less. */
import { TfmuxError } from "../base/index.js";
import {
  decodeStruct,
  encodeStruct,
  holdsSecret,
  isObject,
  type Properties,
  revealAll,
  Secret,
} from "../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { mapField, readField, splitFields } from "../wire/index.js";
import { ask, type Callable } from "./process.js";

/** The fields of an answer, each as hexadecimal bytes, so that those which tfmux does not know count too. */
export type Capabilities = readonly string[];

const flag = (number: number): string => Buffer.of(number << 3, 1).toString("hex");

/** The flags of ConfigureResponse. */
export const CAN = {
  secrets: flag(1),
  preview: flag(2),
  references: flag(3),
  outputs: flag(4),
  autonaming: flag(5),
} as const;

/** The first four flags of the answer to Handshake, as ConfigureResponse has them. */
const HANDSHAKE_FLAGS = [CAN.secrets, CAN.references, CAN.outputs, CAN.autonaming];

/** Stands for there being an answer at all. It has no bytes. */
export const ANSWERS = "";

export const capabilitiesIn = (answer: Uint8Array | undefined): Capabilities =>
  answer ? [ANSWERS, ...splitFields(answer).map((bytes) => Buffer.from(bytes).toString("hex"))] : [];

export const answerWith = (capabilities: Capabilities): Uint8Array =>
  Buffer.from(capabilities.join(""), "hex");

export const commonTo = ([first = [], ...others]: readonly Capabilities[]): Capabilities =>
  first.filter((one) => others.every((other) => other.includes(one)));

/** What the engine makes of both answers, in the terms of Configure's. A handshake outranks it, and implies previews. */
export function inEffect(handshake: Capabilities, configure: Capabilities): Capabilities {
  if (!handshake.includes(ANSWERS)) return configure;
  const known: readonly string[] = Object.values(CAN);
  const agreed = HANDSHAKE_FLAGS.filter((_, index) => handshake.includes(flag(index + 1)));
  return [CAN.preview, ...agreed, ...configure.filter((one) => !known.includes(one))];
}

/** `result` with the secrecy of `given`, which a plugin could not be told of. This is the engine's rule. */
export function withSecrecyOf(given: Properties, result: Properties): Properties {
  return new Map(
    [...result].map(([key, item]) => {
      const source = given.get(key) ?? null;
      if (isObject(source) && isObject(item)) return [key, withSecrecyOf(source, item)];
      return [key, holdsSecret(source) && !(item instanceof Secret) ? new Secret(item) : item];
    }),
  );
}

/** The calls that write nothing new: the fields of the request that are properties, and by field of the answer, its source. */
const PROPERTY_FIELDS: Readonly<Record<string, readonly [number[], Record<number, number>]>> = {
  [rpc.check.path]: [[2, 3, 9], { 1: 3 }],
  [rpc.diff.path]: [[3, 4, 6], {}],
  [rpc.read.path]: [[3, 4], { 2: 3, 3: 4 }],
  [rpc.delete.path]: [[3, 5], {}],
};

/**
 * A release that only the state names, and that lacks some of what the engine was told. It reads and deletes what it
 * made, with the values that the engine would have sent it. It gets no other call, since it could take a preview for real.
 */
export function withPlainValues(plugin: Callable, label: string, lacking: Capabilities): Callable {
  const isPlain = lacking.includes(CAN.secrets) || lacking.includes(CAN.references);
  const plain = (struct: Uint8Array): Uint8Array =>
    encodeStruct(revealAll(decodeStruct(struct)) as Properties);
  return {
    async *call(path, request) {
      const [fields, sources = {}] = PROPERTY_FIELDS[path] ?? [];
      if (!fields)
        throw new TfmuxError(
          "manifest",
          `Only ${label} has this type, and it can do less than the SDK's release. Pin the type to it with a rule in the manifest.`,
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
