/** A plugin's files as the archive that mirrors hold. */
import { basename } from "node:path";
import { ZipFile } from "yazl";
import { h1 } from "../install/index.js";
import { digestOf, type PluginFiles } from "./files.js";

/** The name by which an engine finds an archive. */
export const archiveName = (address: string, version: string, platform: string): string =>
  `terraform-provider-${basename(address)}_${version}_${platform}.zip`;

/** The same files give the same bytes. */
export function zipOf(files: PluginFiles): NodeJS.ReadableStream {
  const zip = new ZipFile();
  for (const [name, { content, executable }] of [...files].sort(([a], [b]) => (a < b ? -1 : 1))) {
    // A zip stores local time, so this is the same in every zone.
    const options = {
      mtime: new Date(2000, 0, 1),
      forceDosTimestamp: true,
      mode: executable ? 0o100755 : 0o100644,
    };
    if (typeof content === "object" && "copyOf" in content) zip.addFile(content.copyOf, name, options);
    else zip.addBuffer(Buffer.from(content), name, options);
  }
  zip.end();
  return zip.outputStream;
}

/** The `h1:` hash that an engine's lock has for these files. */
export async function hashOf(files: PluginFiles): Promise<string> {
  const digests = new Map<string, string>();
  for (const [name, file] of files) digests.set(name, await digestOf(file));
  return h1(digests);
}
