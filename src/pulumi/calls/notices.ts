/** The messages about a change that passes the gate. */
import { describeFindings, describeUpgrade, policyOf } from "../../gate/index.js";
import { describeRelease, schemaOf } from "../../upgrade/index.js";
import { type Altered, isOwn, recordOf } from "../state/index.js";
import { formatPropertyPath } from "../values/index.js";
import type { Assessment, PlannedChange } from "./assessment.js";
import type { Resource, Stored } from "./resource.js";

export function announce(resource: Resource, saved: Stored, assessment: Assessment): void {
  const { pending, decision, change } = assessment;
  const { session, urn, target } = resource;
  const warn = (message: string): void => session.reporter.report("warning", urn, message);
  if (!change) return;
  const writes = decision.outcome === "update" || decision.outcome === "replace";
  if (decision.outcome === "stateOnly")
    session.reporter.report("info", urn, `${describeStateChange(resource, saved)}; nothing remote changes.`);
  if (decision.outcome !== "replace") for (const notice of outputNotices(resource, change)) warn(notice);

  if (writes && (pending || decision.cause === "upgrade")) {
    const { from, to, findings } = assessment.verdict();
    const why = decision.key ? "the manifest permits" : "the program asks";
    const what = `This is a real ${decision.outcome === "update" ? "write" : "replacement"}, as ${why}`;
    warn(
      [`${what}, beside the upgrade ${describeUpgrade(from, to)}:`, ...describeFindings(findings)].join("\n"),
    );
  }
  const unreadable = change.carried.memory.earlier.findLast(
    ({ type, version }) => type !== target.upstream || version < schemaOf(target).version,
  );
  if (writes && unreadable) {
    const old = unreadable.release ? describeRelease(unreadable.release) : "the earlier release";
    warn(`This step is one way: ${old} cannot read the state that it leaves, so it cannot be rolled back.`);
  }
}

function outputNotices({ target }: Resource, { altered, operation }: PlannedChange): string[] {
  const named = (wanted: Altered["kind"]): string =>
    altered
      .filter(({ kind }) => kind === wanted)
      .map(({ kind, path, hold: [steps] }) =>
        kind === "dropped"
          ? [operation.name(path), formatPropertyPath(steps.slice(-1))].filter(Boolean).join(".")
          : operation.name(path),
      )
      .join(", ");
  const [changed, dropped] = [named("changed"), named("dropped")];
  if (policyOf(target).upgradeOutputs)
    return dropped ? [`The new release no longer has ${dropped}, and the manifest lets that go.`] : [];
  const release = `\`${target.name}: { upgradeOutputs: ${target.owner.release.version} }\` in the manifest`;
  return [
    changed &&
      `The upgrade alone changes ${changed}. Programs go on seeing the old value until the true one changes again, or until you set ${release}.`,
    dropped &&
      `The new release no longer has ${dropped}. Programs go on seeing the last value, which no longer changes, until you set ${release}.`,
  ].filter(Boolean);
}

function describeStateChange({ target }: Resource, { outputs }: Stored): string {
  const stored = recordOf(outputs);
  const { address, version } = target.owner.release;
  if (isOwn(target, stored)) return "Only the stored state is updated";
  if (!stored?.release) return `Only the state is updated, to tfmux's form for ${address} ${version}`;
  const moved = stored.type === target.upstream ? "" : ` (${stored.type} becomes ${target.upstream})`;
  return `Only the state is upgraded, ${describeUpgrade(stored.release, target.owner.release)}${moved}`;
}
