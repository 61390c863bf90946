import protobuf from "protobufjs/minimal.js";

const RENAMED = new Map([
  ["GetProviderSchema", "GetSchema"],
  ["ValidateProviderConfig", "PrepareProviderConfig"],
  ["ValidateResourceConfig", "ValidateResourceTypeConfig"],
  ["ValidateDataResourceConfig", "ValidateDataSourceConfig"],
  ["ConfigureProvider", "Configure"],
  ["StopProvider", "Stop"],
]);

/** Protocol 5's path for a method of protocol 6. */
export function pathInProtocol5(path: string): string {
  const name = path.slice(path.lastIndexOf("/") + 1);
  return `/tfplugin5.Provider/${RENAMED.get(name) ?? name}`;
}

/** The fields of a message that lead to attributes, by number. */
interface Layout {
  [field: number]: Layout;
}
const ATTRIBUTE: Layout = {};
const BLOCK: Layout = { 2: ATTRIBUTE };
const SCHEMA: Layout = { 2: BLOCK };
BLOCK[3] = { 2: BLOCK };
const ENTRY: Layout = { 2: SCHEMA };
const CATALOGS: Layout = {
  1: SCHEMA,
  2: ENTRY,
  3: ENTRY,
  5: SCHEMA,
  8: ENTRY,
  9: ENTRY,
  11: { 2: { 1: SCHEMA } },
};

/**
 * Rewrites protocol 5's schema answer, in place, as protocol 6's. They differ in two field numbers of an
 * attribute, whose tags are one byte long in both, so megabytes of schema are never decoded.
 */
export function liftCatalogs(bytes: Uint8Array): void {
  const reader = protobuf.Reader.create(bytes);
  const visit = (layout: Layout, end: number): void => {
    while (reader.pos < end) {
      const tag = reader.uint32();
      const field = tag >>> 3;
      const inner = layout[field];
      if (layout === ATTRIBUTE && (field === 10 || field === 11)) bytes[reader.pos - 1] = tag + 8;
      if (inner) visit(inner, reader.uint32() + reader.pos);
      else reader.skipType(tag & 7);
    }
  };
  visit(CATALOGS, bytes.length);
}
