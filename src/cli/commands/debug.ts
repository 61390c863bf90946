import inspector from "node:inspector";
import { log, TfmuxError } from "../../base/index.js";
import { serveForDebugging } from "../../packaging/debug.js";
import type { EngineName } from "../../packaging/index.js";
import { print, warn } from "../output.js";

interface DebugFlags {
  readonly manifest: string;
  readonly for: "pulumi" | EngineName;
  readonly address?: string;
  readonly inspect: number;
}

/** `tfmux debug`: runs the plugin under Node's inspector, for an engine to attach to. */
export async function runDebug(flags: DebugFlags): Promise<void> {
  if (!inspector.url()) inspector.open(flags.inspect, "127.0.0.1");
  if (!inspector.url())
    throw new TfmuxError(
      "usage",
      `The inspector cannot use port ${flags.inspect}. Give --inspect another, or 0.`,
    );
  process.setSourceMapsEnabled(true);
  // This level shows the stack of an error that a provider throws.
  if (log.level === "silent") log.level = "error";
  const [name, value] = await serveForDebugging({ ...flags, warn });
  print(
    `Attach a debugger, set this where you run the engine, and end with Ctrl-C:\n\n  export ${name}='${value}'\n`,
  );
}
