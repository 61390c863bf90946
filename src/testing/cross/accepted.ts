/** The differences from Terraform that are accepted. docs/reference/guarantees.md lists each, with its reason. */
import { type Call, type CallKind, render } from "../recording/index.js";
import type { CaseStep } from "./case.js";
import type { State } from "./side.js";

/** How tfmux is run: under Pulumi, or as a provider of the reference engine. */
export type Subject = "pulumi" | "engine";

/**
 * One step of a case, with the calls that providers received without tfmux (`reference`) and through it
 * (`actual`).
 */
export interface Scene {
  readonly step: CaseStep;
  readonly reference: readonly Call[];
  readonly actual: readonly Call[];
  /** The stored objects that the reference replaced. */
  readonly replacing: readonly State[];
}

/** One accepted difference. It has one of the three methods. */
export interface Rule {
  /** Returns the call without the parts that may differ, or undefined if this rule does not apply to it. */
  differs?(call: Call): Call | undefined;
  /** Whether tfmux may leave out this call of the reference's. */
  omits?(call: Call): boolean;
  /** Whether tfmux may make this call although the reference did not. */
  adds?(call: Call): boolean;
}

/** The accepted differences, by their descriptions. */
export type Rules = Readonly<Record<string, Rule>>;

function without(call: Call, ...parts: string[]): Call {
  const kept = Object.entries(call.request).filter(([part]) => !parts.includes(part));
  return { ...call, request: Object.fromEntries(kept) };
}

function withoutIgnored(call: Call, step: CaseStep): Call | undefined {
  const resources = Object.values(("resources" in step && step.resources) || {});
  const ignored = resources.flatMap(({ type, ignoreChanges = [] }) =>
    type === call.type ? ignoreChanges : [],
  );
  const { config = "null" } = call.request;
  if (ignored.length === 0 || typeof config === "string") return undefined;
  const kept = Object.entries(config).filter(([name]) => !ignored.includes(name));
  return { ...call, request: { ...call.request, config: Object.fromEntries(kept) } };
}

const objectOf = ({ type, request }: Call): string => `${type} ${render(request.prior ?? request.state)}`;
const isDelete = ({ request }: Call): boolean => (request.proposed ?? request.planned) === "null";
const isChange = (call: Call): boolean =>
  call.kind === "plan" && !isDelete(call) && call.request.prior !== "null";
const hasUnknown = ({ request }: Call): boolean => render(request.config).includes("(unknown)");

/**
 * Accepts the gate's extra calls: anything but an apply on the earlier release, and a read of a type that was
 * moved from.
 */
function asksEarlier({ step, reference }: Scene, isProvider = false): Rule {
  // Under OpenTofu, the first read after a move may come in a later step.
  const moves = reference.some(({ kind }) => kind === "move" || (isProvider && kind === "read"));
  return {
    adds({ kind, type, version }) {
      const alike = reference.filter((call) => call.type === type);
      if (step.do === "switch" && kind !== "apply" && !alike.some((call) => call.version === version))
        return true;
      return moves && kind === "read" && !alike.some((call) => call.kind === kind);
    },
  };
}

function asProvider(scene: Scene): Rules {
  const planned = new Set(scene.reference.filter(isChange).map(({ type }) => type));
  return {
    "a read tries whether private bytes are taken as JSON": {
      adds: ({ kind, request }) => kind === "read" && render(request.private) === '"tfmux"',
    },
    "the gate asks the earlier release": {
      // After an apply it also plans once more, to see whether `ignore_changes` hides a change.
      adds: (call) =>
        asksEarlier(scene, true).adds?.(call) ||
        (scene.step.do === "switch" && isChange(call) && planned.has(call.type)),
    },
  };
}

function underPulumi({ step, reference, actual, replacing }: Scene): Rules {
  const ofKind = (wanted: CallKind): Call[] => reference.filter(({ kind }) => kind === wanted);
  const typesOf = (kind: CallKind): Set<string> => new Set(ofKind(kind).map(({ type }) => type));
  const destroyPlanned = new Set(ofKind("plan").filter(isDelete).map(objectOf));
  const changePlanned = new Set(ofKind("plan").filter(isChange).map(objectOf));
  const deleted = ofKind("apply").filter(isDelete).map(objectOf);
  const replaced = new Set(deleted.filter((one) => changePlanned.has(one)));
  // What a failed create left is replaced without a plan to update it.
  for (const { type, attributes } of replacing) replaced.add(`${type} ${render(attributes)}`);
  const [imported, moved, read] = [typesOf("import"), typesOf("move"), typesOf("read")];
  const runsProgram = step.do === "apply" || step.do === "switch";
  const refreshes = step.do === "refresh" || step.do === "switch";
  const isRemoval = (call: Call): boolean => call.kind === "apply" && isDelete(call);
  const isMade = ({ kind, type }: Call): boolean =>
    actual.some((call) => call.kind === kind && call.type === type);

  return {
    "a new object is planned without the update's private bytes": {
      differs: (call) =>
        call.kind === "plan" && call.request.prior === "null" && replaced.size > 0
          ? without(call, "private", "identity")
          : undefined,
    },
    "a replaced object is deleted with its own private bytes": {
      differs: (call) =>
        isRemoval(call) && replaced.has(objectOf(call)) ? without(call, "private", "identity") : undefined,
    },
    "a delete always gets the identity": {
      differs: (call) =>
        isRemoval(call) && !destroyPlanned.has(objectOf(call)) ? without(call, "identity") : undefined,
    },
    "ignored paths have their old values": {
      differs: (call) =>
        call.kind === "validate" || (call.kind === "apply" && !isDelete(call))
          ? withoutIgnored(call, step)
          : undefined,
    },
    "nothing is validated before its references are known": {
      omits: (call) => call.kind === "validate" && hasUnknown(call) && isMade(call),
    },
    "a refresh or destroy runs no program": {
      omits: ({ kind }) => !runsProgram && (kind === "validate" || kind === "data"),
    },
    "what a move returns is not upgraded": {
      omits: ({ kind, type }) => kind === "upgrade" && moved.has(type),
    },
    "what was just read is not upgraded again": {
      omits: (call) => call.kind === "upgrade" && step.do === "switch" && replaced.has(objectOf(call)),
    },
    "a read that changes only private bytes is not saved": {
      omits: (call) =>
        call.kind === "read" &&
        step.do === "switch" &&
        actual.some((other) => other.kind === "read" && objectOf(other) === objectOf(call)),
    },
    "a dependent that is replaced is not planned as an update again": {
      omits: (call) => call.kind === "plan" && replaced.has(objectOf(call)) && hasUnknown(call),
    },
    "a replaced object is planned again": {
      adds: (call) => call.kind === "plan" && replaced.has(objectOf(call)),
    },
    "an import asks which inputs it needs": {
      adds: ({ kind, type }) =>
        imported.has(type) && (kind === "validate" || kind === "plan" || kind === "upgrade"),
    },
    "the gate reads what has moved": {
      adds: (call) => moved.has(call.type) && (call.kind === "read" || isChange(call)),
    },
    "what was read is upgraded and planned": {
      adds: (call) => refreshes && read.has(call.type) && (call.kind === "upgrade" || isChange(call)),
    },
    "the earlier release is asked for drift": asksEarlier({ step, reference, actual, replacing }),
  };
}

/** The differences that are accepted in one step. */
export function rulesFor(subject: Subject, scene: Scene): Rules {
  return (subject === "engine" ? asProvider : underPulumi)(scene);
}
