import { assemble, type Definition, decodeParameter, encodeParameter, loadPin } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { type RelayCall, relayOf, type SubProvider, serveProvider, withRelay } from "../shim/index.js";
import { createMuxedProvider } from "./muxed-provider.js";

type Addressed = Definition & {
  readonly servedAddress?: unknown;
};

/** A parameter that also says under which address it is served, which no engine tells its provider. */
export function withServedAddress(parameter: Uint8Array, servedAddress: string): Uint8Array {
  const definition: Addressed = { ...decodeParameter(parameter), servedAddress };
  return encodeParameter(definition);
}

async function openPin(file: string): Promise<SubProvider> {
  const { address, definition, ...place } = await loadPin(file, process.cwd());
  const muxer = await assemble(definition, {
    ...place,
    servedAs: address.slice(address.lastIndexOf("/") + 1),
  });
  return createMuxedProvider(muxer, { address, checks: definition.checks !== "off" });
}

async function open(parameter: Uint8Array, baseDir: string): Promise<SubProvider> {
  const definition: Addressed = decodeParameter(parameter);
  const address = definition.servedAddress;
  if (typeof address !== "string") {
    throw new TfmuxError(
      "usage",
      "This provider's parameter has no address. Run `tfmux build --for opentofu` again.",
    );
  }
  const muxer = await assemble(definition, {
    baseDir,
    servedAs: address.slice(address.lastIndexOf("/") + 1),
  });
  return createMuxedProvider(muxer, { address, checks: definition.checks !== "off" });
}

/**
 * Serves a build, or the pin that a `pin.json` names, to OpenTofu or Terraform. The handshake does not wait for the package to be assembled:
 * that may download providers, and only a diagnostic can show the user why it failed.
 */
export async function serveTerraform(
  options: { parameter: Uint8Array; baseDir: string } | { pin: string },
): Promise<void> {
  let opened: SubProvider | undefined;
  const opening = "pin" in options ? openPin(options.pin) : open(options.parameter, options.baseDir);
  opening.then(
    (provider) => {
      opened = provider;
    },
    () => {},
  );
  const relay: RelayCall = async (name, request) => opened && relayOf(opened)?.(name, request);
  await serveProvider(
    withRelay(relay, {
      schema: async () => (await opening).schema(),
      call: async (name, request) => (await opening).call(name, request),
      addedFunctions: async () => (await (await opening).addedFunctions?.()) ?? new Map(),
      stop: async () => opened?.stop(),
      close: async () => opened?.close(),
    }),
  );
}
