import { TfmuxError } from "../../base/index.js";
import { attributeOf, isNull, parseJson } from "../../cty/index.js";
import type { Release, Target } from "../../muxer/index.js";
import { impliedType } from "../../schema/index.js";
import { redact, withSecrets } from "../../secrets/index.js";
import {
  isBlank,
  isJsonObject,
  isSameRelease,
  type StoredState,
  schemaOf,
  type Upgraded,
  upgradeState,
} from "../../upgrade/index.js";
import type { Found, Subject } from "./subjects.js";

/** What an upgrade would make of one resource. Attributes are under Terraform's names. */
export interface Trial {
  readonly subject: Subject;
  readonly found:
    | (Pick<Found, "writer"> & {
        readonly type?: string;
        readonly version?: number;
        readonly release?: Release;
      })
    | undefined;
  readonly outcome: Upgraded["outcome"] | "blocked";
  /** Why it is blocked. */
  readonly reason?: string;
  readonly coerced: readonly string[];
  /** Attributes that held something, and that the new schema lacks. */
  readonly removed: readonly string[];
  /** New computed attributes that are still null. */
  readonly needsRefresh: readonly string[];
  readonly warnings: readonly string[];
}

/** Enough calls in flight to keep a provider busy while this process encodes. */
const IN_FLIGHT = 16;

const NOTHING = { coerced: [], removed: [], needsRefresh: [], warnings: [] };

const NOT_SERVED = "The manifest no longer serves this type, so a program cannot declare it.";
const UNCONFIGURED = "It ran without configuration or credentials, which this upgrader may need.";

/** Runs every subject through its provider's upgrader. Nothing is configured, read or written. */
export async function tryUpgrades(
  subjects: readonly Subject[],
  onDone: (count: number) => void,
): Promise<Trial[]> {
  const trials = new Map<Subject, Trial>();
  const record = (trial: Trial): void => onDone(trials.set(trial.subject, trial).size);

  // A provider that crashes takes the calls beside the guilty one with it, so their types are tried again alone.
  const suspects = new Set<string>();
  const queue = subjects.values();
  const work = async (): Promise<void> => {
    for (const subject of queue) {
      if (suspects.has(subject.type)) continue;
      const { trial, crashed } = await withSecrets(() => attempt(subject));
      if (crashed) suspects.add(subject.type);
      else record(trial);
    }
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, work));

  const crashes = new Map<string, Trial>();
  for (const subject of subjects.filter((candidate) => !trials.has(candidate))) {
    const earlier = crashes.get(subject.type);
    const reason = "It was not tried, because the provider failed on another resource of this type.";
    const { trial, crashed } = earlier
      ? { trial: { ...earlier, subject, reason }, crashed: false }
      : await withSecrets(() => attempt(subject));
    if (crashed) crashes.set(subject.type, trial);
    record(trial);
  }
  return subjects.flatMap((subject) => trials.get(subject) ?? []);
}

async function attempt(subject: Subject): Promise<{ trial: Trial; crashed: boolean }> {
  const { target } = subject;
  let found: Trial["found"];
  const blocked = (reason: string): Trial => ({
    ...NOTHING,
    subject,
    found,
    outcome: "blocked",
    reason: redact(reason),
  });
  try {
    const { stored, warnings, writer, refused = [] } = subject.read();
    found = {
      writer,
      type: stored?.type,
      version: stored?.version,
      release: stored?.release,
    };
    if (!target || !stored) return { trial: blocked(NOT_SERVED), crashed: false };
    const upgraded = await upgradeState(target, stored);
    if (refused.length > 0) {
      const reason = `Its inputs no longer fit, so the program has to change with the upgrade:\n${refused.join("\n")}`;
      return { trial: blocked(reason), crashed: false };
    }
    const texts = [...warnings, ...upgraded.diagnostics].map(({ summary, detail }) =>
      detail ? `${summary}: ${detail}` : summary,
    );
    const { outcome, coerced } = upgraded;
    const trial = {
      subject,
      found,
      outcome,
      coerced,
      warnings: texts,
      ...compareAttributes(target, stored, upgraded),
    };
    return { trial, crashed: false };
  } catch (error) {
    // A file that was exported the wrong way is the command's fault, not one resource's.
    if (!(error instanceof TfmuxError) || error.code === "usage") throw error;
    const crashed = error.code === "provider";
    return { trial: blocked(crashed ? `${error.message}\n${UNCONFIGURED}` : error.message), crashed };
  }
}

function compareAttributes(
  target: Target,
  stored: StoredState,
  { instance }: Upgraded,
): Pick<Trial, "removed" | "needsRefresh"> {
  const isSame = isSameRelease(target, stored);
  const before = isSame || stored.flatmap ? null : parseJson(stored.json);
  if (!isJsonObject(before)) return { removed: [], needsRefresh: [] };
  const { block } = schemaOf(target);
  const { attributes } = impliedType(block);
  const unfilled = [...block.attributes].filter(
    ([name, { computed }]) => computed && !before.has(name) && isNull(attributeOf(instance.state, name)),
  );
  return {
    removed: [...before]
      .filter(([name, item]) => !attributes.has(name) && !isBlank(item))
      .map(([name]) => name),
    needsRefresh: unfilled.map(([name]) => name),
  };
}
