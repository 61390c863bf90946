import type { Fields } from "./protobuf.js";
import { type Schemas, wireType } from "./schemas.js";
import { msgpackTree, parseExactly, type Tree, toTree, type WireType } from "./tree.js";

/** The calls that are compared, under one name for both protocols. */
export type CallKind =
  "configure" | "validate" | "upgrade" | "move" | "read" | "plan" | "apply" | "import" | "data";

/** One request that a provider received. */
export interface Call {
  readonly kind: CallKind;
  /** The resource type or data source; for `configure`, the provider. */
  readonly type: string;
  /** The release that received it. */
  readonly version: string;
  readonly request: { readonly [part: string]: Tree };
}

type Reader = (request: Fields, field: number, type: WireType | undefined) => Tree;

const value: Reader = (request, field, type) => {
  const [msgpack, json] = [request.message(field).bytes(1), request.message(field).text(2)];
  if (msgpack?.length) return msgpackTree(msgpack, type);
  return json ? toTree(parseExactly(json), type) : "(absent)";
};
const stored: Reader = (request, field, type) => {
  const json = request.message(field).text(1);
  return json ? toTree(parseExactly(json), type) : "(absent)";
};
const meta: Reader = (request, field) => value(request, field, undefined);
const identity: Reader = (request, field) => value(request.message(field), 1, undefined);
const storedIdentity: Reader = (request, field) => stored(request, field, undefined);
const bytes: Reader = (request, field) => JSON.stringify(request.bytes(field)?.toString("latin1") ?? "");
const integer: Reader = (request, field) => String(request.number(field));
const writeOnlyAllowed: Reader = (request, field) => String(request.message(field).number(2) === 1);

type Layout = [kind: CallKind, typeField: number, parts: Record<string, [field: number, read: Reader]>];

const configure: Layout = ["configure", 0, { config: [2, value] }];
const validate: Layout = ["validate", 1, { config: [2, value], writeOnlyAllowed: [3, writeOnlyAllowed] }];

const LAYOUTS = new Map<string, Layout>(
  Object.entries<Layout>({
    Configure: configure,
    ConfigureProvider: configure,
    ValidateResourceTypeConfig: validate,
    ValidateResourceConfig: validate,
    UpgradeResourceState: ["upgrade", 1, { schemaVersion: [2, integer], state: [3, stored] }],
    MoveResourceState: [
      "move",
      5,
      {
        sourceProvider: [1, bytes],
        sourceType: [2, bytes],
        schemaVersion: [3, integer],
        state: [4, stored],
        private: [6, bytes],
        identity: [7, storedIdentity],
      },
    ],
    ReadResource: [
      "read",
      1,
      { state: [2, value], private: [3, bytes], meta: [4, meta], identity: [6, identity] },
    ],
    PlanResourceChange: [
      "plan",
      1,
      {
        prior: [2, value],
        proposed: [3, value],
        config: [4, value],
        private: [5, bytes],
        meta: [6, meta],
        identity: [8, identity],
      },
    ],
    ApplyResourceChange: [
      "apply",
      1,
      {
        prior: [2, value],
        planned: [3, value],
        config: [4, value],
        private: [5, bytes],
        meta: [6, meta],
        identity: [7, identity],
      },
    ],
    ImportResourceState: ["import", 1, { id: [2, bytes], identity: [4, identity] }],
    ReadDataSource: ["data", 1, { config: [2, value], meta: [3, meta] }],
  }),
);

/** What is known of the provider that a request went to. */
export interface Recipient {
  readonly name: string;
  readonly version: string;
  readonly schemas: Schemas;
}

/** Decodes a request, if it is of a kind that is compared. Identity is left out unless it is asked for. */
export function decodeCall(
  method: string,
  fields: Fields,
  to: Recipient,
  withIdentity: boolean,
): Call | undefined {
  const layout = LAYOUTS.get(method);
  if (!layout) return undefined;
  const [kind, typeField, parts] = layout;
  const type = kind === "configure" ? to.name : fields.text(typeField);
  const catalog = kind === "data" ? to.schemas.dataSources : to.schemas.resources;
  const block = kind === "configure" ? to.schemas.provider : catalog.get(type);
  const request = Object.entries(parts)
    .filter(([part]) => withIdentity || part !== "identity")
    .map(([part, [field, read]]) => [part, read(fields, field, block && wireType(block))]);
  return { kind, type, version: to.version, request: Object.fromEntries(request) };
}
