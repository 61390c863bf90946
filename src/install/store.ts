import { constants, existsSync } from "node:fs";
import { copyFile, mkdir, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { digestFile, messageOf, sha256, TfmuxError } from "../base/index.js";
import { unpack } from "./archive.js";
import { buildDir, contentDir, findInstalled, type Installed, openEntry, writeReceipt } from "./cache.js";
import type { Context } from "./context.js";
import { executableIn } from "./files.js";
import { filesUnder, hashFiles, mergeHashes, overlap } from "./hashes.js";
import { displayUrl, type Http } from "./http.js";
import { type Build, describeBuild, type Offer } from "./source.js";
import { withStaging } from "./staging.js";

/** A build to bring into the cache. */
export interface StoreRequest {
  readonly build: Build;
  readonly offer: Offer;
  /** The hashes of a lock entry, one of which the package must match. */
  readonly locked?: readonly string[] | undefined;
}

/** Puts an offered package in the cache, unless those bytes are there. Other processes see the entry only once it has been checked. */
export async function store(request: StoreRequest, context: Context, http: Http): Promise<Installed> {
  const { build, offer, locked } = request;
  const wanted = locked ?? (await identify(offer));
  const dir = buildDir(context.cache, build);
  const cached = (): Promise<Installed | undefined> => findInstalled(context.cache, build, wanted);
  return (
    (await cached()) ??
    withStaging(dir, context, async (staging) => {
      const meanwhile = await cached();
      if (meanwhile) return meanwhile;
      const draft = join(staging, "entry");
      await mkdir(draft);
      const matches = await fill(request, draft, http);
      const entry = join(dir, sha256(matches.join()).slice(0, 16));
      if (existsSync(entry) && !(await openEntry(entry)))
        await rename(entry, join(staging, "damaged")).catch(() => {});
      // If this fails because another process has published the same bytes, those will do.
      const failure = await rename(draft, entry).catch(messageOf);
      const installed = await openEntry(entry);
      if (installed) return installed;
      throw new TfmuxError(
        "install",
        `Cannot add ${describeBuild(build)} to the cache: ${failure ?? "its files changed"}. Remove ${dir} and try again.`,
      );
    })
  );
}

/** The hashes by which an offered package would be found in the cache. */
export async function identify({ location, expected }: Offer): Promise<readonly string[]> {
  if (location.kind === "url") return expected;
  if (location.kind === "zip") return [`zh:${await digestFile(location.path)}`];
  return [await hashFiles(location.path, await filesUnder(location.path))];
}

/** Makes `entry` a checked cache entry, and gives the hashes that it matches. */
async function fill(request: StoreRequest, entry: string, http: Http): Promise<string[]> {
  const { build, offer } = request;
  const { location } = offer;
  const content = contentDir(entry);
  const zipHashes: string[] = [];
  let contentHashes: [string, ...string[]];
  if (location.kind === "dir") {
    contentHashes = [await copyFolder(location.path, content)];
  } else {
    const archive = location.kind === "url" ? `${entry}.zip` : location.path;
    if (location.kind === "url") {
      await http.download(location.url, archive, {
        label: `${build.address} ${build.version}`,
        retries: location.retries,
      });
    }
    zipHashes.push(`zh:${await digestFile(archive)}`);
    // If all the expected hashes are of the archive itself, it is checked before it is unpacked.
    if (offer.expected.every((hash) => hash.startsWith("zh:"))) checkOffered(request, zipHashes);
    contentHashes = await unpack(archive, content).catch((error) => {
      throw new TfmuxError("install", `Cannot unpack ${originOf(offer)}: ${messageOf(error)}.`, {
        cause: error,
      });
    });
  }
  const matches = [...contentHashes, ...zipHashes];
  checkOffered(request, matches);
  checkLocked(request, matches);

  const stem = `terraform-provider-${basename(build.address)}`;
  const executable = executableIn(content, stem);
  if (!executable)
    throw new TfmuxError(
      "install",
      `${originOf(offer)} holds no file named ${stem}, so it is not ${build.address}.`,
    );
  const [h1] = contentHashes;
  const lockable = mergeHashes([h1], zipHashes, offer.published);
  writeReceipt(entry, { h1, matches, lockable, executable, files: await filesUnder(content) });
  return matches;
}

async function copyFolder(from: string, to: string): Promise<string> {
  const paths = await filesUnder(from);
  for (const path of paths) {
    await mkdir(dirname(join(to, path)), { recursive: true });
    await copyFile(join(from, path), join(to, path), constants.COPYFILE_FICLONE);
  }
  return hashFiles(to, paths);
}

function checkOffered({ build, offer }: StoreRequest, matches: readonly string[]): void {
  if (offer.expected.length === 0 || overlap(matches, offer.expected)) return;
  throw new TfmuxError(
    "install",
    `${originOf(offer)} does not have the checksum that was published for ${describeBuild(build)}, so it is refused. Expected ${offer.expected.join(" or ")}; got ${matches.join(", ")}. Try again, and if it stays so, tell whoever runs that server.`,
  );
}

function checkLocked({ build, offer, locked }: StoreRequest, matches: readonly string[]): void {
  if (!locked || overlap(matches, locked)) return;
  throw new TfmuxError(
    "install",
    `${describeBuild(build)} from ${originOf(offer)} matches none of its locked hashes, so it is refused; it has ${matches.join(", ")}. Either its bytes have changed, or the lock was made on another platform from a mirror. If you trust this package, run \`tfmux install --platform ${build.platform}\` and make the SDK or build again.`,
  );
}

function originOf({ location }: Offer): string {
  return location.kind === "url" ? displayUrl(location.url) : location.path;
}
