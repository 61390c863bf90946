import type { Command } from "commander";
import { TfmuxError } from "../base/index.js";
import { matcherOf, type Target } from "../muxer/index.js";
import { KINDS } from "../schema/index.js";
import { addressOption, manifestCommand, type Opened, type OpenFlags, withManifest } from "./open.js";
import { examples, jsonOption, printJson, printTable } from "./shared.js";

/** `tfmux routes`: who owns each name, and by which rule. */
export function registerRoutes(program: Command): void {
  manifestCommand(program, "routes")
    .description("list who owns each type, and by which rule")
    .argument("[pattern]", "only these Terraform names; * stands for any text")
    .addOption(addressOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("tfmux routes", 'tfmux routes "aws_s3_*" --json'))
    .action((pattern: string | undefined, flags: OpenFlags & { json?: boolean }) =>
      withManifest(flags, (opened) => report(opened, pattern, flags.json)),
    );
}

function report({ muxer, pulumi }: Opened, pattern: string | undefined, json = false): void {
  // Asking for the tokens first makes the legacy clones, which are routes too.
  const served = pulumi ? [...pulumi.resources(), ...pulumi.invokes()] : [];
  const tokens = new Map<Target, string>(served.map(({ target, token }) => [target, token]));
  const matches = matcherOf(pattern ?? "*");
  const targets = KINDS.flatMap((kind) => [...muxer.targets(kind)]).filter(({ name }) => matches(name));
  if (pattern !== undefined && targets.length === 0) {
    throw new TfmuxError(
      "not-found",
      `Nothing that is served matches "${pattern}". \`tfmux routes\` lists it all.`,
    );
  }
  const routes = targets.map((target) => {
    const { kind, name, owner, upstream, rule } = target;
    const { address, version } = owner.release;
    return {
      kind,
      name,
      provider: owner.key,
      address,
      version,
      upstream,
      rule,
      token: tokens.get(target) ?? null,
    };
  });
  if (json) printJson({ routes });
  else {
    printTable(
      ["KIND", "NAME", "PROVIDER", "RULE", pulumi ? "TOKEN" : ""],
      routes.map((row) => [
        row.kind,
        row.name,
        `${row.provider} (${row.version})`,
        row.rule,
        row.token ?? "",
      ]),
    );
  }
}
