import { ValueError } from "./error.js";
import { MAX_VALUES } from "./limits.js";
import { exactDouble, type Num, numberText, toNum } from "./number.js";

/** Lead bytes for a length of 8, 16 and 32 bits; `small` is the lead and the limit of the packed form. */
interface Family {
  readonly small?: readonly [lead: number, limit: number];
  readonly sized: readonly [number | undefined, number, number];
}

const TEXT: Family = { small: [0xa0, 32], sized: [0xd9, 0xda, 0xdb] };
export const ARRAY: Family = { small: [0x90, 16], sized: [undefined, 0xdc, 0xdd] };
export const MAP: Family = { small: [0x80, 16], sized: [undefined, 0xde, 0xdf] };
const BINARY: Family = { sized: [0xc4, 0xc5, 0xc6] };
const EXTENSION: Family = { sized: [0xc7, 0xc8, 0xc9] };
const NIL = 0xc0;
const FALSE = 0xc2;
const TRUE = 0xc3;
const FIXED_EXTENSION = 0xd4;

/** Writes msgpack items, knowing nothing of types. */
export class Writer {
  #buffer = Buffer.allocUnsafe(512);
  #length = 0;

  /** Makes room, and returns the offset at which to write. Read `#buffer` only after this. */
  #reserve(size: number): number {
    const offset = this.#length;
    this.#length += size;
    if (this.#length > this.#buffer.length) {
      const grown = Buffer.allocUnsafe(Math.max(this.#length, this.#buffer.length * 2));
      this.#buffer.copy(grown, 0, 0, offset);
      this.#buffer = grown;
    }
    return offset;
  }

  #lead(byte: number, size = 0): number {
    const offset = this.#reserve(1 + size);
    this.#buffer[offset] = byte;
    return offset + 1;
  }

  #raw(bytes: Uint8Array): void {
    const offset = this.#reserve(bytes.length);
    this.#buffer.set(bytes, offset);
  }

  header({ small, sized }: Family, length: number): void {
    if (small && length < small[1]) return void this.#lead(small[0] + length);
    const width = length < 0x100 && sized[0] ? 0 : length < 0x10000 ? 1 : 2;
    const offset = this.#lead(sized[width] ?? 0, 1 << width);
    this.#buffer.writeUIntBE(length, offset, 1 << width);
  }

  constant(value: null | boolean): void {
    this.#lead(value === null ? NIL : value ? TRUE : FALSE);
  }

  text(text: string): void {
    const size = Buffer.byteLength(text);
    this.header(TEXT, size);
    const offset = this.#reserve(size);
    this.#buffer.write(text, offset);
  }

  binary(bytes: Uint8Array): void {
    this.header(BINARY, bytes.length);
    this.#raw(bytes);
  }

  /** An integer if 64 bits hold it, a float if that is exact, and decimal text otherwise. */
  number(value: Num): void {
    if (typeof value === "number" && Number.isInteger(value) && value >= -32 && value < 128) {
      return void this.#lead(value & 0xff);
    }
    const text = numberText(value);
    const double =
      typeof value === "number" && !Number.isFinite(value) ? value : text.includes(".") && exactDouble(value);
    if (typeof double === "number") {
      const offset = this.#lead(0xcb, 8);
      this.#buffer.writeDoubleBE(double, offset);
    } else if (double === false && BigInt.asIntN(64, BigInt(text)) === BigInt(text)) {
      const offset = this.#lead(0xd3, 8);
      this.#buffer.writeBigInt64BE(BigInt(text), offset);
    } else {
      this.text(text);
    }
  }

  extension(code: number, payload: Uint8Array): void {
    if (payload.length === 1) this.#lead(FIXED_EXTENSION);
    else this.header(EXTENSION, payload.length);
    this.#lead(code);
    this.#raw(payload);
  }

  finish(): Buffer {
    return this.#buffer.subarray(0, this.#length);
  }
}

/** Reads msgpack items. Each method consumes an item of its own sort, and otherwise returns `undefined`. */
export class Reader {
  readonly #buffer: Buffer;
  #offset = 0;
  #budget = 2 * MAX_VALUES;

  constructor(bytes: Uint8Array) {
    this.#buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get done(): boolean {
    return this.#offset === this.#buffer.length;
  }

  #advance(size: number): number {
    if (size > this.#buffer.length - this.#offset) throw new ValueError([], "the msgpack data ends early");
    this.#offset += size;
    return this.#offset - size;
  }

  #peek(): number {
    return this.#buffer[this.#offset] ?? this.#advance(1);
  }

  #bytes(size: number): Buffer {
    return this.#buffer.subarray(this.#advance(size), this.#offset);
  }

  header({ small, sized }: Family): number | undefined {
    const lead = this.#peek();
    if (small && lead >= small[0] && lead < small[0] + small[1]) {
      this.#offset++;
      return lead - small[0];
    }
    const width = sized.indexOf(lead);
    return width < 0 ? undefined : this.#buffer.readUIntBE(this.#advance(1 + (1 << width)) + 1, 1 << width);
  }

  /** The length of an array or map, within the limit for the whole document. */
  count(family: Family): number | undefined {
    const length = this.header(family);
    this.#budget -= 2 * (length ?? 0);
    if (this.#budget < 0) throw new ValueError([], `the msgpack data holds more than ${MAX_VALUES} values`);
    return length;
  }

  constant(): null | boolean | undefined {
    const lead = this.#peek();
    if (lead !== NIL && lead !== TRUE && lead !== FALSE) return undefined;
    this.#offset++;
    return lead === NIL ? null : lead === TRUE;
  }

  /** Text, which may also come as binary. */
  text(): string | undefined {
    const size = this.header(TEXT) ?? this.header(BINARY);
    return size === undefined ? undefined : this.#buffer.toString("utf8", this.#advance(size), this.#offset);
  }

  number(): Num | undefined {
    const lead = this.#peek();
    if (lead < 0x80 || lead >= 0xe0) return this.#buffer.readInt8(this.#advance(1));
    if (lead < 0xca || lead > 0xd3) return undefined;
    const size = lead < 0xcc ? 4 << (lead - 0xca) : 1 << (lead & 3);
    const at = this.#advance(1 + size) + 1;
    if (lead < 0xcc) return toNum(size === 4 ? this.#buffer.readFloatBE(at) : this.#buffer.readDoubleBE(at));
    const signed = lead >= 0xd0;
    if (size === 8) return toNum(signed ? this.#buffer.readBigInt64BE(at) : this.#buffer.readBigUInt64BE(at));
    return signed ? this.#buffer.readIntBE(at, size) : this.#buffer.readUIntBE(at, size);
  }

  extension(): { code: number; payload: Buffer } | undefined {
    const power = this.#peek() - FIXED_EXTENSION;
    const fixed = power >= 0 && power <= 4;
    if (fixed) this.#offset++;
    const size = fixed ? 1 << power : this.header(EXTENSION);
    if (size === undefined) return undefined;
    return { code: this.#buffer.readInt8(this.#advance(1)), payload: this.#bytes(size) };
  }
}
