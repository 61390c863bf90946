import { AsyncResource } from "node:async_hooks";

function bind(this: AsyncResource, callback: () => unknown): () => unknown {
  return () => this.runInAsyncScope(callback);
}

/**
 * Runs `send`, which starts one HTTP/2 request. Node binds a callback for each, and hangs a deprecated property on it
 * that nothing reads; making that costs about a tenth of the plugin's time. No other code runs while the method is replaced.
 */
export function withPlainBind<T>(send: () => T): T {
  const methods: { bind: unknown } = AsyncResource.prototype;
  const original = methods.bind;
  methods.bind = bind;
  try {
    return send();
  } finally {
    methods.bind = original;
  }
}
