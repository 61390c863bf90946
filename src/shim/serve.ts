import type { SubProvider } from "./provider.js";
import type { Reattached } from "./server.js";

/**
 * Makes this process a provider binary of protocol 6: go-plugin's handshake, AutoMTLS, and an exit as soon as
 * the engine asks for one or is gone. Resolves once it is listening.
 */
export async function serveProvider(provider: SubProvider): Promise<void> {
  // Whoever imports the shim only to call providers never loads the server.
  const { listen } = await import("./server.js");
  await listen(provider);
}

/**
 * Serves a provider from `open` to each engine that attaches with `TF_REATTACH_PROVIDERS`. A private one listens in a
 * folder that only this user can enter, where the system has such sockets.
 */
export async function serveReattached(
  open: () => Promise<SubProvider>,
  { isPrivate = false } = {},
): Promise<Reattached> {
  const { listenReattached } = await import("./server.js");
  return listenReattached(open, isPrivate);
}
