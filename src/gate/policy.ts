import type { Route } from "../muxer/index.js";

/** What the manifest allows an upgrade to do, by the key that allows it. */
export interface Policy {
  readonly upgradeReplace: boolean;
  readonly upgradeUpdate: boolean;
  readonly upgradeOutputs: boolean;
}

/**
 * The policy for an upgrade to the release that serves a type. A key whose value is a version applies only if that is
 * the serving release's.
 */
export function policyOf({ options, owner }: Pick<Route, "options" | "owner">): Policy {
  const allows = (key: keyof Policy): boolean =>
    options[key] === "allow" || options[key] === owner.release.version;
  return {
    upgradeReplace: allows("upgradeReplace"),
    upgradeUpdate: allows("upgradeUpdate"),
    upgradeOutputs: allows("upgradeOutputs"),
  };
}

/** Whether everything is allowed, so that the engine's plan shows what the release would really do. */
export const allowsAll = (policy: Policy): boolean => Object.values(policy).every(Boolean);

/** The settings of a rule that allows everything for the upgrade to the serving release, as a message shows them. */
export function settingsToAllowAll(route: Pick<Route, "options" | "owner">): string {
  return Object.keys(policyOf(route))
    .map((key) => `${key}: ${route.owner.release.version}`)
    .join(", ");
}
