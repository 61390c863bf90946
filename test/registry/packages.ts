import { buffer } from "node:stream/consumers";
import * as pgp from "openpgp";
import { ZipFile } from "yazl";

/** Zips files by name. A name ending in `/` is a folder; `modes` overrides a file's Unix mode. */
export function zip(
  files: Record<string, string | Buffer>,
  modes: Record<string, number> = {},
): Promise<Buffer> {
  const archive = new ZipFile();
  const mtime = new Date(2020, 0);
  for (const [name, content] of Object.entries(files)) {
    if (name.endsWith("/")) archive.addEmptyDirectory(name, { mtime });
    else
      archive.addBuffer(Buffer.from(content), name, {
        mtime,
        mode: modes[name] ?? 0o100755,
        compressionLevel: 1,
      });
  }
  archive.end();
  return buffer(archive.outputStream);
}

/** A publisher's OpenPGP key. */
export interface Signer {
  readonly publicKey: string;
  sign(document: string): Promise<Uint8Array>;
}

/** Makes a key. `expired` gives one that lapsed after it signed, or, as a registry's stale copy shows it, before. */
export async function createSigner(expired?: "after signing" | "before signing"): Promise<Signer> {
  const userIDs = [{ name: "tfmux tests" }];
  const date = new Date(2020, 0);
  const { privateKey } = await pgp.generateKey({ userIDs, date, format: "object" });
  const shown = expired
    ? await pgp.reformatKey({ privateKey, userIDs, date, keyExpirationTime: 3600 })
    : undefined;
  return {
    publicKey: shown?.publicKey ?? privateKey.toPublic().armor(),
    sign: async (document) =>
      pgp.sign({
        message: await pgp.createMessage({ binary: Buffer.from(document) }),
        signingKeys: privateKey,
        detached: true,
        format: "binary",
        date: expired === "after signing" ? date : new Date(2021, 0),
      }),
  };
}
