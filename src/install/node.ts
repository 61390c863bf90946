/** The Node that a self-contained build carries. */
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { extract } from "tar-stream";
import { cacheDir, digestFile, TfmuxError } from "../base/index.js";
import { unpack } from "./archive.js";
import { createContext } from "./context.js";
import { createHttp, displayUrl } from "./http.js";
import { withStaging } from "./staging.js";
import type { InstallOptions } from "./types.js";

/** A release of Node: by platform, the end of its archive's name, and that archive's SHA-256. */
export interface NodeRelease {
  readonly version: string;
  readonly archives: Readonly<Record<string, readonly [suffix: string, sha256: string]>>;
}

/** The hashes are those of the release's SHASUMS256.txt. */
const RELEASE: NodeRelease = {
  version: "24.11.1",
  archives: {
    darwin_amd64: ["darwin-x64.tar.gz", "096081b6d6fcdd3f5ba0f5f1d44a47e83037ad2e78eada26671c252fe64dd111"],
    darwin_arm64: ["darwin-arm64.tar.gz", "b05aa3a66efe680023f930bd5af3fdbbd542794da5644ca2ad711d68cbd4dc35"],
    linux_amd64: ["linux-x64.tar.gz", "58a5ff5cc8f2200e458bea22e329d5c1994aa1b111d499ca46ec2411d58239ca"],
    linux_arm64: ["linux-arm64.tar.gz", "0dc93ec5c798b0d347f068db6d205d03dea9a71765e6a53922b682b91265d71f"],
    windows_amd64: ["win-x64.zip", "5355ae6d7c49eddcfde7d34ac3486820600a831bf81dc3bdca5c8db6a9bb0e76"],
    windows_arm64: ["win-arm64.zip", "ce9ee4e547ebdff355beb48e309b166c24df6be0291c9eaf103ce15f3de9e5b4"],
  },
};

/** The files of a Node. */
export interface NodeFiles {
  readonly binary: string;
  readonly licence?: string | undefined;
}

async function untar(archive: string, wanted: readonly string[], dir: string): Promise<void> {
  const entries = extract();
  async function save(): Promise<void> {
    for await (const entry of entries) {
      const { name } = entry.header;
      if (!wanted.includes(name)) {
        entry.resume();
        continue;
      }
      await mkdir(dirname(join(dir, name)), { recursive: true });
      await pipeline(entry, createWriteStream(join(dir, name), { mode: 0o755 }));
    }
  }
  await Promise.all([pipeline(createReadStream(archive), createGunzip(), entries), save()]);
}

/** From the cache, or else from nodejs.org or the mirror that `NODEJS_ORG_MIRROR` names. */
export async function fetchNode(
  platform: string,
  options: InstallOptions,
  { version, archives }: NodeRelease = RELEASE,
): Promise<NodeFiles> {
  const instead = `give one with --node ${platform}=FILE`;
  const [suffix, hash] = archives[platform] ?? [];
  if (!suffix || !hash) throw new TfmuxError("usage", `tfmux knows no Node for ${platform}, so ${instead}.`);
  const context = createContext(options);
  const stem = `node-v${version}-${suffix.replace(/\..*/, "")}`;
  const binary = suffix.endsWith(".zip") ? "node.exe" : "bin/node";
  const parent = join(cacheDir(context.env), "node");
  const files = { binary: join(parent, hash, binary), licence: join(parent, hash, "LICENSE") };
  if (existsSync(files.binary)) return files;
  if (context.offline)
    throw new TfmuxError(
      "not-found",
      `Node ${version} for ${platform} is not in the cache. Run once without --offline, or ${instead}.`,
    );

  const base = (context.env.NODEJS_ORG_MIRROR || "https://nodejs.org/dist").replace(/\/$/, "");
  const url = URL.parse(`${base}/v${version}/node-v${version}-${suffix}`);
  if (!url) throw new TfmuxError("usage", "NODEJS_ORG_MIRROR is not a URL. Correct it, or unset it.");
  const http = createHttp(context);
  await withStaging(parent, context, async (staging) => {
    if (existsSync(files.binary)) return;
    const [archive, content] = [join(staging, "archive"), join(staging, "content")];
    await http
      .download(url, archive, { label: `Node ${version}`, retries: undefined })
      .catch((cause: unknown) => {
        if (!(cause instanceof TfmuxError)) throw cause;
        throw new TfmuxError(
          "install",
          `${cause.message}\nSet NODEJS_ORG_MIRROR to a mirror of Node, or ${instead}.`,
          { cause },
        );
      });
    if ((await digestFile(archive)) !== hash) {
      throw new TfmuxError(
        "install",
        `${displayUrl(url)} does not have the SHA-256 that tfmux expects, so it is refused. Try again, or ${instead}.`,
      );
    }
    if (suffix.endsWith(".zip")) await unpack(archive, content);
    else await untar(archive, [`${stem}/${binary}`, `${stem}/LICENSE`], content);
    await rename(join(content, stem), join(parent, hash));
  }).finally(http.close);
  return files;
}
