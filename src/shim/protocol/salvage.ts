import {
  fromJson,
  fromMsgpack,
  parseJson,
  stringType,
  type Type,
  type Value,
  ValueError,
} from "../../cty/index.js";
import { type Block, emptyValue, impliedType } from "../../schema/index.js";
import type { Encoded } from "../../wire/generated/tfplugin.js";

/** For msgpack's codes from 0xc0: bytes of length, fixed bytes after it, and values per unit of length. */
// biome-ignore format: a table
const LAYOUTS: readonly (readonly [number, number, number])[] = [
  [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [1, 0, 0], [2, 0, 0], [4, 0, 0], [1, 1, 0],
  [2, 1, 0], [4, 1, 0], [0, 4, 0], [0, 8, 0], [0, 1, 0], [0, 2, 0], [0, 4, 0], [0, 8, 0],
  [0, 1, 0], [0, 2, 0], [0, 4, 0], [0, 8, 0], [0, 2, 0], [0, 3, 0], [0, 5, 0], [0, 9, 0],
  [0, 17, 0], [1, 0, 0], [2, 0, 0], [4, 0, 0], [2, 0, 1], [4, 0, 1], [2, 0, 2], [4, 0, 2],
];

/** Where the msgpack value that starts at `start` ends; beyond the buffer if it is cut short. */
function skip(bytes: Buffer, start: number): number {
  let at = start;
  for (let pending = 1; pending > 0; pending--) {
    const code = bytes[at++];
    if (code === undefined) return Number.POSITIVE_INFINITY;
    const [width, fixed, values] = LAYOUTS[code - 0xc0] ?? [0, 0, 0];
    const length = width > 0 && at + width <= bytes.length ? bytes.readUIntBE(at, width) : 0;
    at += width + fixed + (values === 0 ? length : 0) + (code >> 5 === 5 ? code & 31 : 0);
    pending += values * length + (code >> 4 === 8 ? 2 * (code & 15) : code >> 4 === 9 ? code & 15 : 0);
  }
  return at;
}

type Member = [name: Value, decode: (type: Type) => Value];

function* members({ msgpack, json }: Encoded): Iterable<Member> {
  if (msgpack.length === 0) {
    const object = parseJson(Buffer.from(json).toString());
    if (object instanceof Map)
      for (const [name, member] of object) yield [name, (type) => fromJson(type, member)];
    return;
  }
  const bytes = Buffer.from(msgpack);
  const code = bytes.readUInt8();
  for (
    let at = code >> 4 === 8 ? 1 : code === 0xde ? 3 : code === 0xdf ? 5 : bytes.length;
    at < bytes.length;
  ) {
    const start = skip(bytes, at);
    const end = skip(bytes, start);
    yield [
      fromMsgpack(stringType, bytes.subarray(at, start)),
      (type) => fromMsgpack(type, bytes.subarray(start, end)),
    ];
    at = end;
  }
}

function unlessMalformed(work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
  }
}

/** The attributes that can still be read from a malformed object, with the others unset; null if there are none. */
export function salvage(block: Block, encoded: Encoded): Value {
  const { attributes } = impliedType(block);
  const kept = new Map<string, Value>();
  unlessMalformed(() => {
    for (const [name, decode] of members(encoded)) {
      const type = typeof name === "string" && attributes.get(name);
      if (type) unlessMalformed(() => kept.set(name, decode(type)));
    }
  });
  return kept.size === 0 ? null : new Map([...emptyValue(block), ...kept]);
}
