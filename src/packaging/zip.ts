/** Packs a plugin's files into the zip that a provider mirror holds. */
import { basename } from "node:path";
import { ZipFile } from "yazl";
import { h1 } from "../install/index.js";
import { digestOf, type PluginFiles } from "./files.js";

/** The file name under which an engine looks for a zip. */
export const archiveName = (address: string, version: string, platform: string): string =>
  `terraform-provider-${basename(address)}_${version}_${platform}.zip`;

/** Streams a zip, always with the same bytes for the same files. */
export function zipOf(files: PluginFiles): NodeJS.ReadableStream {
  const zip = new ZipFile();
  for (const [name, { content, executable }] of [...files].sort(([a], [b]) => (a < b ? -1 : 1))) {
    // A zip stores local time, so a local date gives the same bytes in every time zone.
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
