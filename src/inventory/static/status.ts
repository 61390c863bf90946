/** Where the resources of an attached package stand. */
import type { StaticPackage } from "../../assembly/index.js";
import { isExact } from "../../muxer/index.js";
import type { Routes } from "../../static/index.js";
import { findSites, type SiteOptions } from "../states.js";
import { collectStatus, type Standing, type Status } from "../status.js";
import { releaseIn, routesFor, sdkRelease } from "./open.js";

export async function staticStatus(
  pkg: StaticPackage,
  options: SiteOptions,
): Promise<{ status: Status; routes: Routes; sdk: string }> {
  const sdk = await sdkRelease(options.manifest, pkg.name);
  const routes = await routesFor(pkg, sdk);
  const { sites, used } = await collectStatus(await findSites(options), (state) =>
    (state.engine === "pulumi" ? state.resources : [])
      .filter(({ provider }) => provider.name === pkg.name)
      .map((resource): Standing => {
        const route = routes.of("resources", resource.token);
        const [servedBy, writtenBy] = [route?.owner.release.version ?? null, releaseIn(resource) ?? null];
        const standing = !route ? "retired" : servedBy === writtenBy ? "settled" : "pending";
        return {
          resource: resource.urn,
          token: resource.token,
          type: route?.name ?? resource.token,
          servedBy,
          writtenBy,
          standing,
        };
      }),
  );
  const pins = pkg.manifest.rules.filter(
    (rule) =>
      rule.kind === "resources" &&
      isExact(rule) &&
      pkg.providers.some(({ key, version }) => key === rule.provider && version),
  );
  const unused = { pins: pins.map(({ pattern }) => pattern).filter((name) => !used.has(name)), retired: [] };
  return { status: { sites, unused: sites.some(({ error }) => error) ? null : unused }, routes, sdk };
}
