/** Writes the description that an editor shows for a type whose provider gives none. */

import type { Target } from "../../muxer/index.js";
import { withoutPrefix } from "../../schema/index.js";
import { describeRelease } from "../../upgrade/index.js";

/** What each kind is called, and its folder on Terraform's site. OpenTofu's differs only in the hyphen of data sources. */
const KINDS: Partial<Record<Target["kind"], readonly [noun: string, folder: string]>> = {
  resources: ["resource", "resources"],
  dataSources: ["data source", "data-sources"],
  ephemeralResources: ["ephemeral resource", "ephemeral-resources"],
  functions: ["function", "functions"],
};

/** The type's page on a public registry. A provider from a file or another registry has none that is known. */
function pageOf({ kind, upstream, owner: { release } }: Target): string | undefined {
  if (release.fingerprint !== release.version) return undefined;
  const [host, ...rest] = release.address.split("/");
  const [provider, folder] = [rest.join("/"), KINDS[kind]?.[1] ?? ""];
  const page = encodeURIComponent(kind === "functions" ? upstream : withoutPrefix(upstream));
  if (host === "registry.terraform.io")
    return `https://${host}/providers/${provider}/${release.version}/docs/${folder}/${page}`;
  if (host !== "registry.opentofu.org") return undefined;
  const site = `https://search.opentofu.org/provider/${provider}/v${release.version}`;
  return kind === "ephemeralResources" ? site : `${site}/docs/${folder.replace("-", "")}/${page}`;
}

/** The upstream type, the serving release and where to read more, as Markdown. */
export function describeOrigin(target: Target): string {
  const { kind, upstream, owner } = target;
  const page = pageOf(target);
  const origin = `The ${KINDS[kind]?.[0] ?? "type"} \`${upstream}\` of ${describeRelease(owner.release)}.`;
  return page ? `${origin} See [its documentation](${page}).` : origin;
}
