import { TfmuxError } from "../../base/index.js";
import {
  fromJson,
  fromMsgpack,
  isMap,
  parseJson,
  type Type,
  toMsgpack,
  type Value,
  ValueError,
} from "../../cty/index.js";
import {
  type Block,
  type Catalog,
  type FunctionSignature,
  hasFlag,
  impliedType,
  type Kind,
  type ProviderSchema,
  sensitiveTexts,
} from "../../schema/index.js";
import { rememberSecrets } from "../../secrets/index.js";
import type * as pb from "../../wire/generated/tfplugin.js";
import type { Init } from "../../wire/index.js";
import { NO_PRIVATE } from "../provider.js";
import { privateTexts } from "../secrets.js";
import { salvage } from "./salvage.js";

/** The kinds that a block describes. */
export type BlockKind = Exclude<Kind, "functions">;

/** Values are immutable, and most cross the wire several times. One that came from a provider goes back as it came. */
const encodings = new WeakMap<object, Encoding>();

interface Encoding {
  readonly type: Type;
  readonly msgpack: Uint8Array;
  /** The value, if it was decoded from these bytes. One that was encoded may decode to another form of itself. */
  readonly decoded?: Value;
}

/** Encodes and decodes the values of one call, and remembers the secrets among them. */
export class Exchange {
  /**
   * The errors of values that could not be decoded. Each such value is replaced by null, or by the part that could be
   * read.
   */
  readonly malformed: ValueError[] = [];
  /** The type or function that the call concerns. */
  readonly type: string;
  readonly schema: ProviderSchema;
  readonly #kind: BlockKind | undefined;
  /** State that goes back to the provider. A plan or a read that changes nothing answers with the same bytes. */
  #returned: Encoding | undefined;

  constructor(schema: ProviderSchema, kind: BlockKind | undefined, type: string) {
    this.type = type;
    this.schema = schema;
    this.#kind = kind;
  }

  /** The schema of the call's subject: the named type, or else the provider. */
  get block(): Block {
    return this.#kind ? named(this.schema[this.#kind], this.type).block : this.schema.provider.block;
  }

  get signature(): FunctionSignature {
    return named(this.schema.functions, this.type);
  }

  resource(type: string): Block {
    return named(this.schema.resources, type).block;
  }

  encodeAs(type: Type, value: Value): Init<pb.Encoded> {
    const known = isMap(value) ? encodings.get(value) : undefined;
    if (known?.type === type) {
      if (known.decoded) this.#returned ??= known;
      return known;
    }
    const encoding = { type, msgpack: toMsgpack(type, value) };
    if (isMap(value)) encodings.set(value, encoding);
    return encoding;
  }

  decodeAs(type: Type, encoded: pb.Encoded | undefined, block?: Block): Value {
    if (!encoded) return null;
    const { msgpack, json } = encoded;
    try {
      if (msgpack.length === 0)
        return json.length > 0 ? fromJson(type, parseJson(Buffer.from(json).toString())) : null;
      const same = this.#returned;
      if (same?.decoded && same.type === type && Buffer.compare(same.msgpack, msgpack) === 0)
        return same.decoded;
      const value = fromMsgpack(type, msgpack);
      if (isMap(value)) encodings.set(value, { type, msgpack, decoded: value });
      return value;
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      this.malformed.push(error);
      return block ? salvage(block, encoded) : null;
    }
  }

  encode(value: Value, block = this.block): Init<pb.Encoded> {
    rememberSecrets(sensitiveTexts(block, [value]));
    return this.encodeAs(impliedType(block), value);
  }

  decode(encoded: pb.Encoded | undefined, block = this.block): Value {
    const value = this.decodeAs(impliedType(block), encoded, block);
    rememberSecrets(sensitiveTexts(block, [value]));
    return value;
  }

  encodeIdentity(value: Value, type = this.type): Init<pb.EncodedIdentity> | undefined {
    const block = value === null ? undefined : this.schema.identities.get(type)?.block;
    return block && { data: this.encode(value, block) };
  }

  decodeIdentity(encoded: pb.EncodedIdentity | undefined, type = this.type): Value {
    const block = encoded && this.schema.identities.get(type)?.block;
    return block ? this.decode(encoded?.data, block) : null;
  }

  encodeMeta(value: Value = null): Init<pb.Encoded> | undefined {
    return this.schema.providerMeta && this.encode(value, this.schema.providerMeta.block);
  }

  decodeMeta(encoded: pb.Encoded | undefined): Value | undefined {
    return this.schema.providerMeta && this.decode(encoded, this.schema.providerMeta.block);
  }

  /** Passes private bytes on, in either direction, and remembers their text as secret. */
  private(bytes: Uint8Array): Uint8Array {
    rememberSecrets(privateTexts(bytes));
    return bytes.length === 0 ? NO_PRIVATE : bytes;
  }

  /**
   * Encodes stored JSON as bytes. A provider that fails to upgrade it may print it, so its secrets are registered for
   * hiding now.
   */
  stored(json: string): Uint8Array {
    try {
      if (json && hasFlag(this.block, "sensitive"))
        rememberSecrets(sensitiveTexts(this.block, [parseJson(json)]));
    } catch (error) {
      // The provider reports what is wrong with malformed JSON.
      if (!(error instanceof ValueError)) throw error;
    }
    return Buffer.from(json);
  }
}

function named<T>(catalog: Catalog<T>, name: string): T {
  const entry = catalog.get(name);
  if (!entry) throw new TfmuxError("not-found", `the provider has no ${name}`);
  return entry;
}
