import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";
import { TfmuxError } from "../base/index.js";
import { readText } from "./files.js";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Pools of connections, which stay empty until they are used. */
export interface Dispatchers {
  to(url: URL): Dispatcher;
  close(): Promise<void>;
}

/** Connects as OpenTofu would in this environment: through the same proxies, trusting the same extra roots. */
export function createDispatchers(env: NodeJS.ProcessEnv): Dispatchers {
  const setting = (name: string): string => env[name] || env[name.toLowerCase()] || "";
  const proxy = (name: string): string => {
    const value = setting(name);
    const url = value === "" || value.includes("://") ? value : `http://${value}`;
    if (url && !URL.canParse(url))
      throw new TfmuxError("config", `${name} is not a URL. Write http://HOST:PORT.`);
    return url;
  };
  let pools: { direct: Dispatcher; proxied: Dispatcher } | undefined;
  const open = (): NonNullable<typeof pools> => {
    const roots = [env.SSL_CERT_FILE, env.NODE_EXTRA_CA_CERTS].flatMap((file) => file || []);
    const tls = env.SSL_CERT_FILE ? { secureContext: trusting(roots.map(readText)) } : {};
    const proxies = {
      httpProxy: proxy("HTTP_PROXY"),
      httpsProxy: proxy("HTTPS_PROXY"),
      noProxy: setting("NO_PROXY"),
    };
    return {
      direct: new Agent({ connect: tls }),
      proxied: new EnvHttpProxyAgent({ ...proxies, connect: tls, proxyTls: tls }),
    };
  };
  return {
    to(url) {
      pools ??= open();
      return LOOPBACK.test(url.hostname) ? pools.direct : pools.proxied;
    },
    async close() {
      await Promise.all([pools?.direct.destroy(), pools?.proxied.destroy()]);
    },
  };
}

const contexts = new Map<string, SecureContext>();

/** Parsing the usual roots takes longer than a request, so it is not done for each connection. */
function trusting(extraRoots: readonly string[]): SecureContext {
  const key = extraRoots.join();
  const context = contexts.get(key) ?? createSecureContext({ ca: [...rootCertificates, ...extraRoots] });
  contexts.set(key, context);
  return context;
}
