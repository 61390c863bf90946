import { domainToASCII } from "node:url";
import { TfmuxError } from "../base/index.js";

/** The registry of an address that names none. */
export const DEFAULT_HOST = "registry.opentofu.org";

/** A provider's identity in a registry, normalised so that equal addresses have equal fields. */
export interface SourceAddress {
  /** In ASCII and lower case, with the port unless it is 443. */
  readonly host: string;
  readonly namespace: string;
  readonly type: string;
}

const NAME = /^[\p{L}\p{N}]+(-[\p{L}\p{N}]+)*$/u;
const HOST = /^([^\s:/@?#\\%]+)(?::(\d{1,5}))?$/;

/** Reads `[[HOST/]NAMESPACE/]TYPE`. As in Terraform, a bare type belongs to `hashicorp`. */
export function parseSourceAddress(text: string): SourceAddress {
  const refuse = (reason: string): never => {
    throw new TfmuxError(
      "install",
      `${JSON.stringify(text)} is not a provider address: ${reason}. Write [HOST/]NAMESPACE/TYPE, such as hashicorp/random.`,
    );
  };
  const parts = text.split("/");
  if (parts.length > 3) refuse("it has more than three parts");
  const [type = "", namespace = "hashicorp", host = DEFAULT_HOST] = parts.reverse();
  for (const name of [namespace, type]) {
    if (!NAME.test(name)) refuse(`${JSON.stringify(name)} is not letters, digits and single inner dashes`);
  }
  if (/^terraform-/i.test(type)) refuse('the type is written without "terraform-provider-"');
  return {
    host: normaliseHost(host) ?? refuse(`${JSON.stringify(host)} is not a host name`),
    namespace: namespace.toLowerCase(),
    type: type.toLowerCase(),
  };
}

/** The full form, `HOST/NAMESPACE/TYPE`, which locks and state records hold. */
export function formatAddress({ host, namespace, type }: SourceAddress): string {
  return `${host}/${namespace}/${type}`;
}

/** `NAME[:PORT]` in the form in which hosts are compared, or undefined if it is no host. */
export function normaliseHost(text: string): string | undefined {
  const [, name = "", port = "443"] = HOST.exec(text) ?? [];
  const ascii = domainToASCII(name);
  if (!/^[a-z0-9_-]+(\.[a-z0-9_-]+)*$/.test(ascii) || Number(port) > 65535) return undefined;
  return Number(port) === 443 ? ascii : `${ascii}:${Number(port)}`;
}
