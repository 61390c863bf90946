import type { Context } from "./context.js";
import { tokenFor, tokenVariable } from "./credentials.js";
import { netrcLogin } from "./netrc.js";

/** The credentials of a request. A redirect is a new request, so a secret never follows one to another server. */
export interface Authorization {
  /** The value of the `Authorization` header for a URL, if it gets one. */
  header(url: URL): Promise<string | undefined>;
  /** What to do when `url` has answered 401 or 403. */
  advice(url: URL): Promise<string>;
}

/** The ways to authorize the requests that begin at one URL. */
export interface Authorizer {
  /**
   * For the registry's and mirror's JSON documents. `host` is the registry that named the URL. As in OpenTofu, the
   * request carries that host's token.
   */
  withToken(start: URL, host?: string): Authorization;
  /** For files, which OpenTofu never asks for with a token. */
  withoutToken(start: URL): Authorization;
  /** For an archive that was refused, if `.netrc` has a login for its host. */
  fromNetrc(start: URL): Authorization | undefined;
}

const basic = (login: string): string => `Basic ${Buffer.from(login).toString("base64")}`;

export function createAuthorizer(context: Context): Authorizer {
  const tokens = new Map<string, Promise<string | undefined>>();

  function tokenOf(host: string): Promise<string | undefined> {
    const token = tokens.get(host) ?? tokenFor(host, context);
    tokens.set(host, token);
    return token;
  }

  const inUrl = (start: URL, url: URL): string | undefined =>
    start.username && url.origin === start.origin
      ? basic(decodeURIComponent(`${start.username}:${start.password}`))
      : undefined;

  return {
    withToken(start, host = start.host) {
      async function ownerOf(url: URL): Promise<string | undefined> {
        if (url.protocol !== "https:") return undefined;
        for (const owner of url.origin === start.origin ? [host, url.host] : [url.host]) {
          if (await tokenOf(owner)) return owner;
        }
        return undefined;
      }
      return {
        async header(url) {
          const owner = await ownerOf(url);
          return owner ? `Bearer ${await tokenOf(owner)}` : inUrl(start, url);
        },
        async advice(url) {
          if (url.protocol !== "https:")
            return "Unlike OpenTofu, tfmux sends no token unencrypted. Have the registry serve its API over HTTPS.";
          const owner = await ownerOf(url);
          if (owner) return `The token for ${owner} was refused; renew it.`;
          const redirected = url.origin !== start.origin;
          const wanted = redirected ? url.host : host;
          const why = redirected
            ? "Unlike OpenTofu, tfmux lets no token follow a redirect to another host or port. "
            : "";
          return `${why}Set ${tokenVariable(wanted)}, or add a credentials "${wanted}" block to the CLI configuration.`;
        },
      };
    },
    withoutToken: (start) => ({
      header: async (url) => inUrl(start, url),
      advice: async () =>
        "As in OpenTofu, files are asked for without a token; an archive's host may have a login in ~/.netrc.",
    }),
    fromNetrc(start) {
      const login = start.protocol === "https:" ? netrcLogin(start.host, context.env) : undefined;
      if (login === undefined) return undefined;
      return {
        header: async (url) => (url.origin === start.origin ? basic(login) : undefined),
        advice: async () => `The login for ${start.host} in .netrc was refused; renew it.`,
      };
    },
  };
}
