import { TfmuxError } from "../../base/index.js";
import { matcherOf, type Route } from "../../muxer/index.js";
import { KINDS } from "../../schema/index.js";
import { printJson, printTable } from "../output.js";
import { type Opened, type OpenFlags, openStatic, withManifest } from "./open.js";

/** `tfmux routes`: lists which provider owns each type, and by which rule. */
export async function runRoutes(
  pattern: string | undefined,
  flags: OpenFlags & { json?: boolean },
): Promise<void> {
  const attached = await openStatic(flags);
  if (!attached) return withManifest(flags, (opened) => reportOpened(opened, pattern, flags.json));
  // The table gives the owner's Terraform name beside the token.
  const tokens = new Map(
    attached.routes.all().map((route) => [{ ...route, name: route.upstream }, route.name]),
  );
  report([...tokens.keys()], tokens, pattern, flags.json);
}

function reportOpened({ muxer, pulumi }: Opened, pattern: string | undefined, json = false): void {
  const tokens = new Map(pulumi?.tokens().map(({ target, token }) => [target, token]));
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
