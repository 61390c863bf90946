import type { SubProvider } from "./provider.js";

/**
 * Makes this process a provider binary of protocol 6: go-plugin's handshake, AutoMTLS, and an exit as soon as
 * the engine asks for one or is gone. Resolves once it is listening.
 */
export async function serveProvider(provider: SubProvider): Promise<void> {
  // Whoever imports the shim only to call providers never loads the server.
  const { listen } = await import("./server.js");
  await listen(provider);
}

/** Serves a provider from `open` to each engine that attaches with `TF_REATTACH_PROVIDERS`, and gives the port. */
export async function serveReattached(open: () => Promise<SubProvider>): Promise<number> {
  const { listenReattached } = await import("./server.js");
  return listenReattached(open);
}
