import { resolve } from "node:path";
import type { CommandOptions, CommandResult } from "../command.js";
import type { JsonObject } from "../files.js";
import type { Tree } from "../recording/index.js";
import { addressOf, type Binary, type CaseResources, mapValues } from "./case.js";

/** A resource as a side has stored it. Numbers in it are as `parseExactly` gives them. */
export interface Stored {
  readonly type: string;
  readonly schemaVersion: number;
  readonly attributes: unknown;
  readonly private: Uint8Array;
  readonly identity: unknown;
}

/** A stored resource, ready to be compared. */
export type State = { readonly type: string; readonly attributes: Tree };

/** How an engine command went. */
export interface Outcome {
  readonly ok: boolean;
  readonly output: string;
  /** By resource name, for each that is not left alone: `create`, `update`, `replace`, `delete` or `import`. */
  readonly actions: Readonly<Record<string, string>>;
}

/** One of a cross-test's runs: an engine, with or without tfmux. */
export interface Side {
  /** The working folder of its providers. */
  readonly dir: string;
  useProviders(providers: Readonly<Record<string, Binary>>): Promise<void>;
  /** `asDefault` refreshes first if the engine does so by default. */
  apply(resources: CaseResources, asDefault: boolean): Promise<Outcome>;
  refresh(): Promise<Outcome>;
  destroy(): Promise<Outcome>;
  /** By resource name. */
  stored(): Record<string, Stored>;
  /** For Pulumi, the outputs that these states should give, and the outputs that the stack has. */
  views?(
    states: Readonly<Record<string, State>>,
  ): [expected: Record<string, Tree>, actual: Record<string, Tree>];
}

/** What a side needs to put tfmux in front of the providers. */
export interface Tfmux {
  run(args: readonly string[], options?: CommandOptions): Promise<CommandResult>;
  /** The case's additions to the manifest. */
  readonly manifest?: JsonObject;
}

/** The name of the package, and of the provider, that tfmux serves in a case. */
export const PACKAGE = "cross";

/** A manifest that serves all the providers, each configured under its own name. */
export function manifestOf(
  tfmux: Tfmux,
  providers: Readonly<Record<string, Binary>>,
  version: string,
): JsonObject {
  const written = mapValues((tfmux.manifest?.providers ?? {}) as Record<string, JsonObject>, (entry) =>
    mapValues(entry, (value, key) => (key === "import" || key === "path" ? resolve(String(value)) : value)),
  );
  const own = mapValues(providers, ({ path, version: own }, name) => ({
    // A provider that keeps no JSON in its private bytes leaves state that names no release.
    ...(/^\d+\.\d+\.\d+$/.test(own) && { adoptedFrom: own }),
    ...written[name],
    path,
    address: addressOf(name),
    configKey: name,
  }));
  return { ...tfmux.manifest, name: PACKAGE, version, providers: { ...written, ...own } };
}
