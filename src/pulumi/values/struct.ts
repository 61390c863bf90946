import protobuf from "protobufjs/minimal.js";
import { MAX_DEPTH, Unknown, unknown, ValueError } from "../../cty/index.js";
import { Blob, isList, type Properties, type Property, Secret } from "./property.js";

/**
 * Pulumi marks secrets, assets and other special values as an "envelope": an object with this key, whose
 * value says which kind.
 */
export const SIGNATURE = "4dabf18193072939515e22adb298388d";
export const SECRET = "1b47061264138c4ac30d75fd1eb44270";
const BLOBS = { asset: "c44067f5952c0a294b673a41bacd8c17", archive: "0def7320c3a5731c473e5ecbe6d01bc7" };
const REFERENCE = "5cf8f73096256a8f31e491e813e4eb8e";
const OUTPUT = "d0e6a833031e9bbcd3f4e8bde6ca49a4";

/** Strings that stand for an unknown. The first can stand for any type. */
const ANY_UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const UNKNOWNS = new Set([
  ANY_UNKNOWN,
  "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
  "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
  "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
  "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
  "030794c1-ac77-496b-92df-f27374a8bd58",
  "e48ece36-62e2-4504-bad9-02848725956a",
]);

/** Tags of google.protobuf.Value, and of the first and second fields of Struct, ListValue and map entries. */
const TAG = {
  null: 8,
  number: 17,
  string: 26,
  bool: 32,
  struct: 42,
  list: 50,
  first: 10,
  second: 18,
} as const;

/** Converts an envelope to the value that it stands for. Any other object is returned as it is. */
export function openEnvelope(object: Properties): Property {
  const signature = object.get(SIGNATURE);
  if (signature === undefined) return object;
  if (signature === SECRET) return new Secret(object.get("value") ?? null);
  if (signature === BLOBS.asset) return new Blob("asset", object);
  if (signature === BLOBS.archive) return new Blob("archive", object);
  if (signature === REFERENCE)
    return object.has("id") ? object.get("id") || unknown : (object.get("urn") ?? null);
  if (signature !== OUTPUT) return object;
  const value = object.has("value") ? (object.get("value") ?? null) : unknown;
  return object.get("secret") === true ? new Secret(value) : value;
}

/** Decodes a google.protobuf.Struct. */
export function decodeStruct(bytes: Uint8Array): Properties {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const reader = protobuf.Reader.create(buffer);
  const nested = (): number => reader.uint32() + reader.pos;

  function struct(end: number, depth: number): Properties {
    const object = new Map<string, Property>();
    while (reader.pos < end) {
      reader.uint32();
      let key = "";
      let item: Property = null;
      for (const entryEnd = nested(); reader.pos < entryEnd; ) {
        if (reader.uint32() === TAG.first) key = reader.string();
        else item = value(nested(), depth + 1);
      }
      object.set(key, item);
    }
    return object;
  }

  function value(end: number, depth: number): Property {
    if (depth > MAX_DEPTH) throw new ValueError([], `a property is nested more than ${MAX_DEPTH} deep`);
    const tag = reader.pos < end ? reader.uint32() : TAG.null;
    if (tag === TAG.number) return reader.double();
    if (tag === TAG.bool) return reader.bool();
    if (tag === TAG.struct) return openEnvelope(struct(nested(), depth));
    if (tag === TAG.string) {
      const text = reader.string();
      return text.length === ANY_UNKNOWN.length && UNKNOWNS.has(text) ? unknown : text;
    }
    if (tag !== TAG.list) {
      reader.pos = end;
      return null;
    }
    const items: Property[] = [];
    for (const listEnd = nested(); reader.pos < listEnd; ) {
      reader.uint32();
      items.push(value(nested(), depth + 1));
    }
    return items;
  }

  return struct(buffer.length, 0);
}

/** Encodes a google.protobuf.Struct. */
export function encodeStruct(properties: Properties): Uint8Array {
  const writer = protobuf.Writer.create();

  function struct(entries: Iterable<readonly [string, Property]>): void {
    for (const [key, item] of entries) {
      writer.uint32(TAG.first).fork().uint32(TAG.first).string(key);
      value(TAG.second, item);
      writer.ldelim();
    }
  }

  function value(tag: number, item: Property): void {
    writer.uint32(tag).fork();
    if (item === null) writer.uint32(TAG.null).uint32(0);
    else if (typeof item === "string") writer.uint32(TAG.string).string(item);
    else if (typeof item === "number") writer.uint32(TAG.number).double(item);
    else if (typeof item === "boolean") writer.uint32(TAG.bool).bool(item);
    else if (item instanceof Unknown) writer.uint32(TAG.string).string(ANY_UNKNOWN);
    else {
      writer.uint32(isList(item) ? TAG.list : TAG.struct).fork();
      if (isList(item)) for (const member of item) value(TAG.first, member);
      else if (item instanceof Secret) struct(Object.entries({ [SIGNATURE]: SECRET, value: item.value }));
      else struct(item instanceof Blob ? new Map(item.fields).set(SIGNATURE, BLOBS[item.kind]) : item);
      writer.ldelim();
    }
    writer.ldelim();
  }

  struct(properties);
  return writer.finish();
}
