import { rootCertificates } from "node:tls";
import { type Dispatcher, EnvHttpProxyAgent } from "undici";
import { TfmuxError } from "../base/index.js";
import { readText } from "./files.js";

/** Connects as OpenTofu would in this environment: through the same proxies, trusting the same extra roots. */
export function createDispatcher(env: NodeJS.ProcessEnv): Dispatcher {
  const setting = (name: string): string => env[name] || env[name.toLowerCase()] || "";
  const proxy = (name: string): string => {
    const value = setting(name);
    const url = value === "" || value.includes("://") ? value : `http://${value}`;
    if (url && !URL.canParse(url))
      throw new TfmuxError("config", `${name} is not a URL. Write http://HOST:PORT.`);
    return url;
  };
  const roots = [env.SSL_CERT_FILE, env.NODE_EXTRA_CA_CERTS].flatMap((file) => file || []);
  const tls = env.SSL_CERT_FILE ? { ca: [...rootCertificates, ...roots.map(readText)] } : {};
  const noProxy = setting("NO_PROXY");
  return new EnvHttpProxyAgent({
    httpProxy: proxy("HTTP_PROXY"),
    httpsProxy: proxy("HTTPS_PROXY"),
    noProxy: noProxy === "*" ? noProxy : `${noProxy},localhost,127.0.0.1,[::1]`,
    connect: tls,
    proxyTls: tls,
  });
}
