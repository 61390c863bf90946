import { TfmuxError } from "./error.js";

declare const WebAssembly: { Memory: new (limits: { initial: number }) => unknown };

/** Node reserves 10 GB of addresses for WebAssembly. Where `ulimit -v` forbids that, a library that uses it ends the process. */
export function requireWasm(purpose: string): void {
  try {
    new WebAssembly.Memory({ initial: 1 });
  } catch (cause) {
    const message = `tfmux needs WebAssembly to ${purpose}, and Node cannot start it under this limit on virtual memory. Set NODE_OPTIONS=--disable-wasm-trap-handler, or raise \`ulimit -v\`.`;
    throw new TfmuxError("limit", message, { cause });
  }
}
