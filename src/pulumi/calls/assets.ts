import { mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { extname, join, posix, relative, sep } from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import writeFileAtomic from "write-file-atomic";
import { ZipFile } from "yazl";
import { messageOf, sha256, TfmuxError } from "../../base/index.js";
import { Blob, holdsSecret, isObject, reveal, Secret } from "../values/index.js";

/** Relative to the program, so that the path in state is the same on every machine. */
const FOLDER = ".tfmux/assets";
const TAKES_PATH = /(^|_)(source|file|filename|path|zip_file)$/;
const TAKES_BASE64 = /base64|(^|_)b64($|_)/;

/** A fixed time and mode make an archive depend on its contents alone. */
const ENTRY = { mtime: new Date(1990, 0, 1), forceDosTimestamp: true };

function field({ fields }: Blob, name: string): string | undefined {
  const value = reveal(fields.get(name));
  return typeof value === "string" && value !== "" ? value : undefined;
}

async function download(uri: string): Promise<Buffer> {
  if (uri.startsWith("file:")) return readFile(fileURLToPath(uri));
  const response = await fetch(uri);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** The files of an archive that is a folder or a set of assets; `undefined` if it is packed already. */
async function filesOf(blob: Blob, prefix: string): Promise<[string, Buffer, number][] | undefined> {
  const [path, assets] = [field(blob, "path"), reveal(blob.fields.get("assets"))];
  const files: [string, Buffer, number][] = [];
  if (path !== undefined && (await stat(path)).isDirectory()) {
    for (const name of await readdir(path, { recursive: true })) {
      const file = join(path, name);
      const stats = await stat(file);
      const entry = posix.join(prefix, ...relative(path, file).split(sep));
      if (stats.isFile()) files.push([entry, await readFile(file), stats.mode & 0o100 ? 0o755 : 0o644]);
    }
  } else if (path !== undefined || field(blob, "uri") !== undefined) return undefined;
  for (const [name, wrapped] of isObject(assets) ? assets : []) {
    const member = reveal(wrapped);
    if (!(member instanceof Blob)) continue;
    const entry = posix.join(prefix, name);
    const nested =
      member.kind === "archive" ? await filesOf(member, entry) : [[entry, await contents(member), 0o644]];
    if (!nested) throw new Error(`${JSON.stringify(name)} is a packed archive; give its folder instead`);
    files.push(...(nested as [string, Buffer, number][]));
  }
  return files;
}

async function contents(blob: Blob): Promise<Buffer> {
  const files = blob.kind === "archive" ? await filesOf(blob, "") : undefined;
  if (files) {
    const zip = new ZipFile();
    for (const [name, data, mode] of files.sort(([a], [b]) => (a < b ? -1 : 1))) {
      zip.addBuffer(data, name, { ...ENTRY, mode: 0o100000 | mode });
    }
    zip.end();
    return buffer(zip.outputStream);
  }
  const [path, uri] = [field(blob, "path"), field(blob, "uri")];
  return path ? readFile(path) : uri ? download(uri) : Buffer.from(field(blob, "text") ?? "");
}

/** Writes contents under their hash, so that a change to them is a change to the attribute. */
async function place(blob: Blob, data: Buffer): Promise<string> {
  const extension = extname(field(blob, "path") ?? "") || (blob.kind === "archive" ? ".zip" : "");
  const path = `${FOLDER}/${sha256(data).slice(0, 32)}${extension}`;
  await mkdir(FOLDER, { recursive: true });
  await writeFile(`${FOLDER}/.gitignore`, "*\n");
  // The file is private, since its content may be secret although nothing marks it so.
  await writeFileAtomic(path, data, { mode: 0o600 });
  return path;
}

/**
 * The string that an asset or archive becomes. Schemas do not say what an attribute wants, so its name
 * decides: base64, a path, or else the text itself. An archive is never text.
 */
export async function blobText(blob: Blob, attribute: string, secret: boolean): Promise<string | Secret> {
  const hidden = holdsSecret(blob.fields);
  const base64 = TAKES_BASE64.test(attribute);
  const asPath = !base64 && (blob.kind === "archive" || TAKES_PATH.test(attribute));
  try {
    if (asPath && (secret || hidden)) throw new Error("it is secret, and would have to be written to a file");
    const data = await contents(blob);
    if (asPath) return await place(blob, data);
    const text = base64
      ? data.toString("base64")
      : new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(data);
    return hidden ? new Secret(text) : text;
  } catch (error) {
    throw new TfmuxError(
      "invalid-value",
      `The ${blob.kind} given for ${attribute} cannot be used: ${messageOf(error)}. Pass a string instead.`,
    );
  }
}
