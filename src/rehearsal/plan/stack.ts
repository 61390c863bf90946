/** Rehearses a Pulumi stack: each resource goes through Check and the gate, with the inputs that were last applied. */
import { groupBy } from "../../base/group-by.js";
import { TfmuxError } from "../../base/index.js";
import type { Stack, StackResource } from "../../inventory/state/stack.js";
import * as calls from "../../pulumi/calls/index.js";
import type { Package } from "../../pulumi/package/index.js";
import { isPending, isReserved, recordOf } from "../../pulumi/state/index.js";
import { redact } from "../../secrets/index.js";
import { changeOf, type Effect, effectOf, type Rehearsed, withDependents } from "../effect.js";
import { inParallel } from "./in-parallel.js";
import { sourceOf, textsOf } from "./uses.js";

/** The package before and after. */
export interface Packages {
  readonly current: Package;
  /** A new instance of the package as it would be, which the caller of this closes. */
  open(): Promise<Package>;
  /** The address of the provider that moves. */
  readonly address: string;
}

const SILENT: calls.Reporter = { report() {} };

const describe = (failures: readonly { property: string; reason: string }[]): string =>
  failures.map(({ property, reason }) => (property ? `${property}: ${reason}` : reason)).join("\n");

export async function rehearseStack(
  packages: Packages,
  stack: Stack,
  signal: AbortSignal,
  onProgress: (share: number) => void = () => {},
): Promise<Rehearsed> {
  const own = stack.resources.filter(
    ({ provider, doomed }) => provider.name === packages.current.name && !doomed,
  );
  const users = new Map(groupBy(stack.users, ({ sources }) => sources));
  const effects: Effect[] = [];
  let done = 0;
  for (const [provider, resources] of groupBy(own, (resource) => [resource.provider])) {
    const pkg = await packages.open();
    try {
      const session = calls.createSession(pkg, SILENT, signal);
      const { failures } = await calls.checkConfig(session, "", provider.config());
      if (failures.length > 0) {
        const subject = { kind: "provider", type: pkg.name, resource: provider.urn } as const;
        effects.push({ ...subject, outcome: "invalid", holds: true, reason: describe(failures) });
        continue;
      }
      await calls.configure(session, provider.config());
      const found = await inParallel(resources, (resource) => {
        signal.throwIfAborted();
        const around = { users: users.get(resource.urn) ?? [], outputs: stack.outputs };
        return rehearseResource(packages, session, resource, around).finally(() =>
          onProgress(++done / own.length),
        );
      });
      effects.push(...found.flatMap((effect) => effect ?? []));
    } finally {
      await pkg.muxer.close();
    }
  }
  return { effects, pending: [] };
}

/** Nothing, if the upgrade does not concern it. */
async function rehearseResource(
  { current, address }: Packages,
  session: calls.Session,
  { urn, token, open, ignoreChanges }: StackResource,
  { users, outputs }: Pick<Stack, "users" | "outputs">,
): Promise<Effect | undefined> {
  const saved = open();
  const [before, served] = [current.resource(token)?.target, session.pkg.resource(token)];
  const target = served?.target ?? before;
  if (target?.owner.release.address !== address) return undefined;
  const subject = { kind: "resources", type: target.name, resource: urn, holds: true } as const;
  try {
    const from = recordOf(saved.outputs)?.release;
    if (!served) return { ...subject, from, outcome: "removed" };
    const stays = before?.owner.release.fingerprint === target.owner.release.fingerprint;
    if (stays && !isPending(target, saved)) return { ...subject, from, outcome: "same", holds: false };

    const foreseen = await calls.foresee(await calls.findResource(session, urn), saved, ignoreChanges);
    if ("failures" in foreseen)
      return { ...subject, from, outcome: "invalid", reason: describe(foreseen.failures) };

    const effect = { ...effectOf(urn, foreseen.verdict), from };
    const altered = foreseen.altered.filter(({ kind }) => kind !== "blank");
    const all = [
      saved.id,
      ...[...saved.outputs].flatMap(([key, item]) => (isReserved(key) ? [] : textsOf(item))),
    ];
    const changed = effect.outcome === "replace" ? all : altered.flatMap(({ shown }) => textsOf(shown));
    if (effect.outcome !== "replace" && altered.length === 0) return effect;
    const dependents = [
      ...users.filter(({ value }) => sourceOf(textsOf(value()), changed, all) !== "unchanged"),
      ...outputs.filter(({ value }) => sourceOf(textsOf(value()), changed, all) === "changed"),
    ].map(({ name }) => name);
    const dropped = altered.filter(({ kind }) => kind === "dropped");
    const shown = [
      ...foreseen.verdict.outputs.map(changeOf),
      ...dropped.map(({ property }) => ({ attribute: property, before: "(set)", after: "(removed)" })),
    ];
    return withDependents(effect, [...new Set(dependents)], shown, target.options.upgradeOutputs === "allow");
  } catch (error) {
    if (!(error instanceof TfmuxError) || error.code === "usage") throw error;
    return { ...subject, outcome: "undetermined", reason: redact(error.message) };
  }
}
