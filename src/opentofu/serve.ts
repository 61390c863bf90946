import { assemble, type Definition, decodeParameter, encodeParameter, loadPin } from "../assembly/index.js";
import { TfmuxError } from "../base/index.js";
import { type SubProvider, serveProvider } from "../shim/index.js";
import { createMuxedProvider } from "./muxed-provider.js";

type Addressed = Definition & {
  readonly servedAddress?: unknown;
  /** Set for a rehearsal, whose own CLI configuration would lead the providers within back to the witness. */
  readonly witness?: { readonly cliConfig: string; readonly ahead?: string | undefined } | undefined;
};

/** A parameter that also says under which address it is served, which no engine tells its provider. */
export function withServedAddress(
  parameter: Uint8Array,
  servedAddress: string,
  witness?: Addressed["witness"],
): Uint8Array {
  const definition: Addressed = { ...decodeParameter(parameter), servedAddress, witness };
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
  if (definition.witness) process.env.TF_CLI_CONFIG_FILE = definition.witness.cliConfig;
  const muxer = await assemble(definition, {
    baseDir,
    servedAs: address.slice(address.lastIndexOf("/") + 1),
  });
  const options = { address, checks: definition.checks !== "off" };
  if (!definition.witness) return createMuxedProvider(muxer, options);
  const { namingFailures, witness } = await import("./witness.js");
  return namingFailures(
    createMuxedProvider(muxer, { ...options, around: witness, ahead: definition.witness.ahead }),
  );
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
  await serveProvider({
    schema: async () => (await opening).schema(),
    call: async (name, request) => (await opening).call(name, request),
    addedFunctions: async () => (await (await opening).addedFunctions?.()) ?? new Map(),
    stop: async () => opened?.stop(),
    close: async () => opened?.close(),
  });
}
