import { createHash, hash } from "node:crypto";
import { createReadStream } from "node:fs";

/** SHA-256, in hex. */
export function sha256(data: string | Uint8Array): string {
  return hash("sha256", data);
}

/** A file's SHA-256, in hex. */
export async function digestFile(path: string): Promise<string> {
  const digest = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 22 })) digest.update(chunk);
  return digest.digest("hex");
}
