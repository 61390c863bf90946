import { relative } from "node:path";
import { TfmuxError } from "../../base/index.js";
import { sdkFolder, sdkParameter } from "../../inventory/sdk.js";
import type { Member, Route } from "../../muxer/index.js";
import { KINDS, type Kind } from "../../schema/index.js";
import { paint, print, printJson, printTable } from "../output.js";
import { type Opened, type OpenFlags, openStatic, withManifest } from "./open.js";

/** `tfmux check`: fails on all that `pulumi package add` would, and on a history or SDK that is behind the manifest. */
export async function runCheck(flags: OpenFlags & { json?: boolean }): Promise<void> {
  try {
    const attached = await openStatic(flags);
    if (!attached) return await withManifest(flags, (opened) => report(opened, flags.json));
    const all = attached.routes.all();
    const served = KINDS.map((kind) => [kind, all.filter((route) => route.kind === kind)] as const);
    printValid(attached.pkg.manifest, attached.routes.members, served, flags.json);
  } catch (error) {
    if (flags.json && error instanceof TfmuxError)
      printJson({ ok: false, code: error.code, error: error.message });
    throw error;
  }
}

function report({ definition: { name, version }, muxer, pulumi }: Opened, json = false): void {
  const unrecorded = pulumi?.unrecorded ?? [];
  if (unrecorded.length > 0) {
    const more = unrecorded.length > 20 ? [`and ${unrecorded.length - 20} more`] : [];
    const changes = [...unrecorded.slice(0, 20), ...more].map((line) => `  ${line}\n`).join("");
    throw new TfmuxError(
      "check",
      `tfmux.history.json is behind the manifest:\n${changes}Run \`pulumi package add tfmux\` or \`tfmux build\` on the manifest, and commit the history.`,
    );
  }
  const sdk = pulumi && sdkFolder(pulumi.baseDir, name);
  const embedded = sdk && sdkParameter(sdk);
  if (embedded && Buffer.compare(embedded, pulumi.parameter) !== 0) {
    throw new TfmuxError(
      "check",
      `The SDK in ${relative(".", sdk)} is behind the manifest, so programs still get the earlier routes. Run \`pulumi package add tfmux\` on the manifest.`,
    );
  }
  const served = KINDS.map((kind) => [kind, [...muxer.targets(kind)]] as const);
  printValid({ name, version }, [...muxer.members.values()], served, json);
}

function printValid(
  { name, version }: { name: string; version: string },
  members: readonly Member[],
  served: readonly (readonly [Kind, readonly Route[]])[],
  json = false,
): void {
  const providers = members.map((member) => ({
    name: member.key,
    address: member.release.address,
    version: member.release.version,
    configKey: member.configKey,
    serves: Object.fromEntries(
      served.map(([kind, targets]) => [kind, targets.filter(({ owner }) => owner === member).length]),
    ),
  }));
  if (json) {
    printJson({ ok: true, name, version, providers });
    return;
  }
  printTable(
    ["PROVIDER", "ADDRESS", "VERSION", "CONFIG KEY", "RESOURCES", "DATA SOURCES", "OTHER"],
    providers.map(({ serves: { resources, dataSources, ...other }, ...row }) => [
      ...Object.values(row),
      ...[resources, dataSources, Object.values(other).reduce((sum, count) => sum + count)].map(String),
    ]),
  );
  print("\n", paint("green", `${name} ${version} is valid.`));
}
