/** The status of the resources of an attached static package. */
import type { StaticPackage } from "../../assembly/index.js";
import { lazy } from "../../base/index.js";
import { isExact } from "../../muxer/index.js";
import { NO_RULE, newestFirst } from "../../static/index.js";
import type { StackResource } from "../state/stack.js";
import { findStateSources, type StateSource, type StateSourceOptions } from "../state-sources.js";
import { collectStatus, type ResourceStatus, type Status } from "../status.js";
import { releaseIn, routesFor, sdkReleases } from "./open.js";

/**
 * The SDK releases that the stacks' providers name. If the stacks differ, some have not been deployed with
 * today's SDK, so only the newest release is returned.
 */
async function deployedSdks(stacks: readonly StateSource[], name: string): Promise<string[]> {
  const each: string[][] = [];
  for (const { read } of stacks) {
    // A stack that cannot be read is skipped here. Its error is reported in its status.
    const state = await read().catch(() => undefined);
    const providers = state?.engine === "pulumi" ? state.providers : [];
    each.push(newestFirst(providers.flatMap((one) => (one.name === name && one.version) || [])));
  }
  const all = newestFirst(each.flat());
  return each.every(({ length }) => length === 0 || length === all.length) ? all : all.slice(0, 1);
}

/**
 * `held` has a line for each thing that tfmux keeps off the SDK's release, and so for each reason not to
 * detach.
 */
export async function staticStatus(
  pkg: StaticPackage,
  options: StateSourceOptions,
): Promise<{ status: Status; held: string[]; sdks: string[] }> {
  const states = (await findStateSources(options)).map((source) => ({ ...source, read: lazy(source.read) }));
  const sdks = await sdkReleases(options.manifest, pkg.name, () => deployedSdks(states, pkg.name));
  const bySdk = await routesFor(pkg, sdks, options.manifest);
  const [pinned, usedRules] = [new Set<string>(), new Set<string>()];

  function standingOf(resource: StackResource): ResourceStatus {
    // A program may have several SDKs. If it no longer has this resource's, the next newer one has taken
    // over.
    const { version = "" } = resource.provider;
    const order = newestFirst([...sdks, version]);
    const sdk = sdks.includes(version) ? version : (order[order.indexOf(version) - 1] ?? sdks[0] ?? "");
    const route = bySdk.get(sdk)?.of("resources", resource.token);
    const [servedBy, writtenBy] = [route?.owner.release.version ?? null, releaseIn(resource) ?? null];
    if (route) usedRules.add(route.rule);
    if (route && servedBy !== sdk) pinned.add(resource.urn);
    const standing = !route ? "retired" : servedBy === writtenBy ? "settled" : "pending";
    return { resource: resource.urn, type: resource.token, servedBy, writtenBy, standing };
  }
  const { sites } = await collectStatus(states, (state) =>
    (state.engine === "pulumi" ? state.resources : [])
      .filter(({ provider }) => provider.name === pkg.name)
      .map(standingOf),
  );

  const held = [
    ...sites.flatMap(({ name, error, types }) => [
      ...(error ? [`${name} could not be read: ${error}`] : []),
      ...types.flatMap(({ type, servedBy, standing, resources }) => {
        const count = resources.filter((urn) => pinned.has(urn)).length;
        if (count > 0) return `in ${name}, ${count} of ${type} stay on ${servedBy}`;
        return standing === "pending" ? `in ${name}, the upgrade of ${type} is pending` : [];
      }),
    ]),
    ...[...bySdk].flatMap(([sdk, routes]) =>
      routes
        .all()
        .filter(
          ({ kind, owner, rule }) =>
            kind === "dataSources" && owner.release.version !== sdk && rule !== NO_RULE,
        )
        .map(({ name, owner }) => `the data source ${name} stays on ${owner.release.version}`),
    ),
  ];
  const pins = pkg.manifest.rules.filter(
    (rule) =>
      rule.kind === "resources" &&
      isExact(rule) &&
      pkg.providers.some(({ key, version }) => key === rule.provider && version),
  );
  const unused = {
    pins: pins.map(({ pattern }) => pattern).filter((pattern) => !usedRules.has(pattern)),
    retired: [],
  };
  return { status: { sites, unused: sites.some(({ error }) => error) ? null : unused }, held, sdks };
}
