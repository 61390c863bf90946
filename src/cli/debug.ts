import { type Command, InvalidArgumentError, Option } from "commander";
import { log, TfmuxError } from "../base/index.js";
import type { EngineName } from "../packaging/index.js";
import { examples, manifestOption, print, warn } from "./shared.js";

interface DebugFlags {
  readonly manifest: string;
  readonly for: "pulumi" | EngineName;
  readonly address?: string;
  readonly inspect: number;
}

function portIn(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  throw new InvalidArgumentError("Give a port's number, or 0 for any free one.");
}

/** `tfmux debug`: the plugin under Node's inspector, for an engine to attach to. */
export function registerDebug(program: Command): void {
  program
    .command("debug")
    .description(
      "run the plugin under Node's inspector, and print the variable by which an engine attaches to it",
    )
    .addOption(
      new Option("--for <engine>", "the engine")
        .choices(["pulumi", "opentofu", "terraform"])
        .makeOptionMandatory(),
    )
    .addOption(manifestOption())
    .option("--address <address>", "for opentofu and terraform: the HOST/NAMESPACE/TYPE to serve as")
    .option("--inspect <port>", "the inspector's port, on 127.0.0.1", portIn, 9229)
    .addHelpText(
      "after",
      examples("tfmux debug --for pulumi", "tfmux debug --for opentofu --address example.com/acme/acme"),
    )
    .action(debug);

  // What `crossTest` runs a TypeScript provider with.
  program
    .command("serve-module <file> <name>", { hidden: true })
    .action(async (file: string, name: string) =>
      (await import("../packaging/debug.js")).serveModule(file, name),
    );
}

async function debug(flags: DebugFlags): Promise<void> {
  if (flags.for === "pulumi" && flags.address !== undefined)
    throw new TfmuxError("usage", "--address is for --for opentofu and --for terraform only.");
  const [inspector, { serveForDebugging }] = await Promise.all([
    import("node:inspector"),
    import("../packaging/debug.js"),
  ]);
  if (!inspector.url()) inspector.open(flags.inspect, "127.0.0.1");
  if (!inspector.url())
    throw new TfmuxError(
      "usage",
      `The inspector cannot use port ${flags.inspect}. Give --inspect another, or 0.`,
    );
  process.setSourceMapsEnabled(true);
  // The stacks of what providers throw.
  if (log.level === "silent") log.level = "error";
  const [name, value] = await serveForDebugging({ ...flags, warn });
  print(
    `Attach a debugger, set this where you run the engine, and end with Ctrl-C:\n\n  export ${name}='${value}'\n`,
  );
}
