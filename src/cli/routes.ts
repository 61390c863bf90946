import type { Command } from "commander";
import { TfmuxError } from "../base/index.js";
import { matcherOf, type Route } from "../muxer/index.js";
import { KINDS } from "../schema/index.js";
import {
  addressOption,
  manifestCommand,
  type Opened,
  type OpenFlags,
  openStatic,
  withManifest,
} from "./open.js";
import { examples, jsonOption, printJson, printTable } from "./shared.js";

/** `tfmux routes`: who owns each name, and by which rule. */
export function registerRoutes(program: Command): void {
  manifestCommand(program, "routes")
    .description("list who owns each type, and by which rule")
    .argument("[pattern]", "only these Terraform names; * stands for any text")
    .addOption(addressOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("tfmux routes", 'tfmux routes "aws_s3_*" --json'))
    .action(async (pattern: string | undefined, flags: OpenFlags & { json?: boolean }) => {
      const attached = await openStatic(flags);
      if (!attached) return withManifest(flags, (opened) => reportOpened(opened, pattern, flags.json));
      // The table gives the owner's Terraform name beside the token.
      const tokens = new Map(
        attached.routes.all().map((route) => [{ ...route, name: route.upstream }, route.name]),
      );
      report([...tokens.keys()], tokens, pattern, flags.json);
    });
}

function reportOpened({ muxer, pulumi }: Opened, pattern: string | undefined, json = false): void {
  // Asking for the tokens first makes the legacy clones, which are routes too.
  const served = pulumi ? [...pulumi.resources(), ...pulumi.invokes()] : [];
  const tokens = new Map(served.map(({ target, token }) => [target, token]));
  report(
    KINDS.flatMap((kind) => [...muxer.targets(kind)]),
    tokens,
    pattern,
    json,
  );
}

function report(
  all: readonly Route[],
  tokens: ReadonlyMap<Route, string | undefined>,
  pattern: string | undefined,
  json = false,
): void {
  const matches = matcherOf(pattern ?? "*");
  const targets = all.filter(
    (route) => matches(route.name) || (pattern?.includes(":") && matches(tokens.get(route) ?? "")),
  );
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
      ["KIND", "NAME", "PROVIDER", "RULE", tokens.size > 0 ? "TOKEN" : ""],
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
