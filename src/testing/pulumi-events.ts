import { TfmuxError } from "../base/index.js";
import { type JsonObject, parseLines } from "./files.js";
import { nameOf } from "./pulumi-state.js";

/** A resource before or after a step. Secrets are blinded and `__` keys may be hidden, as in the display. */
export interface StepState {
  readonly id?: string;
  readonly inputs?: JsonObject;
  readonly outputs?: JsonObject;
}

/** One thing that the engine did, or would do, to a resource. */
export interface PulumiStep {
  readonly urn: string;
  readonly name: string;
  readonly type: string;
  /** `same`, `create`, `update`, `replace`, `create-replacement`, `delete-replaced`, `delete`, `import`... */
  readonly op: string;
  /** The top-level properties that changed. */
  readonly diffs: readonly string[];
  /** The properties that force a replacement. */
  readonly replaceKeys: readonly string[];
  /** The kind of change (`add`, `update-replace`...) by property path. */
  readonly detailedDiff: Readonly<Record<string, string>>;
  readonly old?: StepState;
  readonly new?: StepState;
}

/** A message from the engine or a provider. */
export interface PulumiDiagnostic {
  readonly severity: string;
  readonly message: string;
  /** The resource that it concerns. */
  readonly name?: string;
}

/** What the engine reported during one command. */
export interface PulumiEvents {
  /** Every step in the order it began, the stack's and the providers' included. */
  readonly steps: readonly PulumiStep[];
  /** The main step's `op` for each resource by name, without the stack and the providers. */
  readonly ops: Readonly<Record<string, string>>;
  /** A resource's main step: `replace` rather than its halves, a change rather than the refresh before it. */
  step(name: string): PulumiStep;
  readonly diagnostics: readonly PulumiDiagnostic[];
  readonly warnings: readonly string[];
  readonly errors: readonly string[];
}

interface Metadata {
  op: string;
  urn: string;
  type: string;
  diffs?: string[];
  keys?: string[];
  detailedDiff?: Record<string, { diffKind: string }>;
  old?: StepState;
  new?: StepState;
}

interface EngineEvent {
  resourcePreEvent?: { metadata: Metadata };
  resOutputsEvent?: { metadata: Metadata };
  diagnosticEvent?: { severity: string; message: string; urn?: string };
}

const HALVES = new Set(["create-replacement", "delete-replaced"]);

function toStep(metadata: Metadata): PulumiStep {
  const { op, urn, type } = metadata;
  const kinds = Object.entries(metadata.detailedDiff ?? {}).map(([path, { diffKind }]) => [path, diffKind]);
  return {
    op,
    urn,
    type,
    name: nameOf(urn),
    diffs: metadata.diffs ?? [],
    replaceKeys: metadata.keys ?? [],
    detailedDiff: Object.fromEntries(kinds),
    old: metadata.old ?? undefined,
    new: metadata.new ?? undefined,
  };
}

/** Reads the file that `--event-log` wrote. */
export function parseEvents(log: string): PulumiEvents {
  const steps: PulumiStep[] = [];
  const diagnostics: PulumiDiagnostic[] = [];
  const begun = new Map<string, number>();
  for (const { resourcePreEvent, resOutputsEvent, diagnosticEvent } of parseLines<EngineEvent>(log)) {
    if (resourcePreEvent) {
      const { op, urn } = resourcePreEvent.metadata;
      begun.set(`${op} ${urn}`, steps.push(toStep(resourcePreEvent.metadata)) - 1);
    } else if (resOutputsEvent) {
      // A refresh ends under the name of what it found: `same`, `update` or `delete`.
      const { op, urn } = resOutputsEvent.metadata;
      const index = begun.get(`${op} ${urn}`) ?? begun.get(`refresh ${urn}`) ?? steps.length;
      steps[index] = toStep(resOutputsEvent.metadata);
    } else if (diagnosticEvent) {
      const { severity, message, urn } = diagnosticEvent;
      diagnostics.push({ severity, message: message.trim(), name: urn ? nameOf(urn) : undefined });
    }
  }
  const main = new Map(steps.filter(({ op }) => !HALVES.has(op)).map((step) => [step.name, step]));
  const own = [...main.values()].filter(({ type }) => !type.startsWith("pulumi:"));
  const messages = (wanted: string): string[] =>
    diagnostics.filter(({ severity }) => severity === wanted).map(({ message }) => message);
  return {
    steps,
    ops: Object.fromEntries(own.map(({ name, op }) => [name, op])),
    step(name) {
      const step = main.get(name);
      if (!step) throw new TfmuxError("not-found", `The engine reported no step for "${name}".`);
      return step;
    },
    diagnostics,
    warnings: messages("warning"),
    errors: messages("error"),
  };
}
