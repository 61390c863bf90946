import * as z from "zod";
import { TfmuxError } from "../base/index.js";
import { parseSourceAddress } from "./address.js";
import type { Context } from "./context.js";
import { isHash } from "./hashes.js";
import { type Http, linkFrom } from "./http.js";
import { checkSignature, needsSignature } from "./signature.js";
import { type Build, describeBuild, type Source } from "./source.js";

const Services = z.record(z.string(), z.unknown());

const Versions = z.object({
  versions: z.array(z.object({ version: z.string() })).nullish(),
  warnings: z.array(z.string()).nullish(),
});

const Download = z.object({
  protocols: z.array(z.string()).nullish(),
  os: z.string(),
  arch: z.string(),
  filename: z.string(),
  download_url: z.string(),
  shasum: z
    .string()
    .regex(/^[\da-f]{64}$/i)
    .toLowerCase(),
  shasums_url: z.string(),
  shasums_signature_url: z.string().nullish(),
  signing_keys: z
    .object({ gpg_public_keys: z.array(z.object({ ascii_armor: z.string() })).nullish() })
    .nullish(),
  packages: z.record(z.string(), z.object({ hashes: z.array(z.string()).nullish() })).nullish(),
});

/** Each provider's own registry, found by service discovery. */
export function createRegistrySource(context: Context, http: Http, retries: number | undefined): Source {
  const discovered = new Map<string, URL>();

  async function ask<T>(
    address: string,
    path: string,
    shape: z.ZodType<T>,
  ): Promise<{ body: T; url: URL } | undefined> {
    const { host, namespace, type } = parseSourceAddress(address);
    const base = discovered.get(host) ?? (await discover(host, context, http));
    discovered.set(host, base);
    return http.json(new URL(`${namespace}/${type}/${path}`, base), shape, host);
  }

  return {
    description: "its registry",
    async versions(address) {
      const { body } = (await ask(address, "versions", Versions)) ?? {};
      for (const warning of body?.warnings ?? []) context.warn(`The registry says of ${address}: ${warning}`);
      return body?.versions?.map(({ version }) => version) ?? [];
    },
    async offer(build) {
      const path = `${build.version}/download/${build.platform.replace("_", "/")}`;
      const found = await ask(build.address, path, Download);
      if (!found) return undefined;
      const { body, url } = found;
      checkTarget(build, body);

      const document = await http.bytes(linkFrom(url, body.shasums_url));
      const keys = body.signing_keys?.gpg_public_keys?.map((key) => key.ascii_armor) ?? [];
      if (needsSignature(build, keys, context)) {
        const link = body.shasums_signature_url;
        const signature = link ? await http.bytes(linkFrom(url, link)) : new Uint8Array();
        await checkSignature(build, { document, signature, keys }, context);
      }
      const sums = readSums(document);
      if (sums.get(body.filename) !== body.shasum) {
        throw new TfmuxError(
          "install",
          `The registry's checksum of ${describeBuild(build)} is not the one in the release's SHA256SUMS. Tell the registry's operator.`,
        );
      }
      const listed = Object.values(body.packages ?? {}).flatMap(({ hashes }) => hashes ?? []);
      return {
        location: { kind: "url", url: linkFrom(url, body.download_url), retries },
        expected: [`zh:${body.shasum}`],
        published: [...[...sums.values()].map((sum) => `zh:${sum}`), ...listed.filter(isHash)],
      };
    },
  };
}

async function discover(host: string, { config }: Context, http: Http): Promise<URL> {
  const wellKnown = new URL(`https://${host}/.well-known/terraform.json`);
  const configured = config.services.get(host);
  const found = configured ? undefined : await http.json(wellKnown, Services);
  const link = configured?.get("providers.v1") ?? found?.body["providers.v1"];
  if (typeof link !== "string") {
    const where = configured ? "its host block in the CLI configuration" : wellKnown.href;
    throw new TfmuxError(
      "install",
      `${host} is not a provider registry: ${where} names no providers.v1 service.`,
    );
  }
  return linkFrom(found?.url ?? wellKnown, link.replace(/\/?$/, "/"));
}

function checkTarget(build: Build, { os, arch, protocols }: z.infer<typeof Download>): void {
  if (`${os}_${arch}` !== build.platform) {
    throw new TfmuxError("install", `Asked for ${describeBuild(build)}, the registry offered ${os}_${arch}.`);
  }
  if (protocols?.length && !protocols.some((protocol) => /^[56](\.|$)/.test(protocol))) {
    throw new TfmuxError(
      "install",
      `${describeBuild(build)} speaks plugin protocol ${protocols.join(", ")}, and tfmux needs 5 or 6. Choose another version.`,
    );
  }
}

/** Checksums by file name. */
function readSums(document: Buffer): Map<string, string> {
  const lines = document.toString().matchAll(/^([\da-f]{64})[ \t]+\*?(\S+)/gim);
  return new Map([...lines].map(([, sum = "", name = ""]) => [name, sum.toLowerCase()]));
}
