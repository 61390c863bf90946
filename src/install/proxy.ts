import { BlockList, isIP } from "node:net";
import { domainToASCII } from "node:url";
import { TfmuxError } from "../base/index.js";

/** Never proxied, whatever `NO_PROXY` says. */
const LOOPBACK = ["127.0.0.0/8", "::1"];

/** The proxy that a Go program such as OpenTofu would use for a URL. Each scheme has its own variable only. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const setting = (name: string): string => env[name] || env[name.toLowerCase()] || "";
  const [variable, usualPort] = url.protocol === "https:" ? ["HTTPS_PROXY", "443"] : ["HTTP_PROXY", "80"];
  const value = setting(variable);
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const exceptions = [...LOOPBACK, ...setting("NO_PROXY").split(",")];
  if (value === "" || host === "localhost") return undefined;
  if (exceptions.some((entry) => exempts(entry.trim(), host, url.port || usualPort))) return undefined;
  const proxy = URL.parse(value.includes("://") ? value.replace(/^socks5h:/, "socks5:") : `http://${value}`);
  if (proxy && ["http:", "https:", "socks5:"].includes(proxy.protocol)) return proxy;
  throw new TfmuxError(
    "config",
    `${variable} is not an http:, https: or socks5: URL. Write http://HOST:PORT.`,
  );
}

/** An entry is `*`, a CIDR range, or an address or domain with an optional port. A leading dot means subdomains only. */
function exempts(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (isIP(network)) return isWithin(host, network, Number(bits));
  const [, name = entry, onlyPort = port] =
    /^\[(.+)\]:(\d+)$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== port) return false;
  if (isIP(name)) return isWithin(host, name);
  const domain = domainToASCII(name.replace(/^\*?\./, ""));
  if (domain === "" || isIP(host)) return false;
  return host.endsWith(`.${domain}`) || (host === domain && !/^\*?\./.test(name));
}

function isWithin(host: string, network: string, bits?: number): boolean {
  const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 4 ? "ipv4" : "ipv6");
  const widest = isIP(network) === 4 ? 32 : 128;
  if (!isIP(host) || (bits ?? 0) > widest) return false;
  const range = new BlockList();
  range.addSubnet(network, bits ?? widest, familyOf(network));
  return range.check(host, familyOf(host));
}
