import { Agent, type Dispatcher, ProxyAgent } from "undici";
import { secureContextFor } from "./authorities.js";
import { proxyFor } from "./proxy.js";

/** Pools of connections, which stay empty until they are used. */
export interface Dispatchers {
  to(url: URL): Dispatcher;
  close(): Promise<void>;
}

/** Connects as OpenTofu would in this environment: through the same proxies, trusting the same authorities. */
export function createDispatchers(env: NodeJS.ProcessEnv): Dispatchers {
  const pools = new Map<string | undefined, Dispatcher>();
  function open(uri: string | undefined): Dispatcher {
    const tls = { secureContext: secureContextFor(env) };
    // Proxies often allow tunnels to port 443 only, so an http: URL is handed to them whole.
    return uri
      ? new ProxyAgent({ uri, requestTls: tls, proxyTls: tls, proxyTunnel: false })
      : new Agent({ connect: tls });
  }
  return {
    to(url) {
      const proxy = proxyFor(url, env)?.href;
      const pool = pools.get(proxy) ?? open(proxy);
      pools.set(proxy, pool);
      return pool;
    },
    async close() {
      await Promise.all([...pools.values()].map((pool) => pool.destroy()));
    },
  };
}
