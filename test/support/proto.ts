/** Our `.proto` files as @grpc/proto-loader reads them, so that tests do not check the generated codecs against themselves. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { loadSync, type MessageTypeDefinition, type ServiceDefinition } from "@grpc/proto-loader";
import { lazy } from "../../src/base/index.js";
import type { Method } from "../../src/wire/index.js";

const DIR = join(import.meta.dirname, "../../proto");

const definitions = lazy(() =>
  loadSync(readdirSync(DIR), { includeDirs: [DIR], defaults: true, longs: Number }),
);

/** A method with the loader's codecs. The generated one gives only its path and its types. */
export function loadedMethod<Q, R>({ path }: Method<Q, R>): Method<Q, R> {
  const [, service = "", name = ""] = path.split("/");
  return (definitions()[service] as ServiceDefinition)[name] as unknown as Method<Q, R>;
}

/** Decodes a message by its full name. */
export function decodeLoaded<T extends object>(name: string, bytes: Uint8Array): T {
  return (definitions()[name] as unknown as MessageTypeDefinition<T, T>).deserialize(Buffer.from(bytes));
}
