/** Runs the engine's preview of a stack's real program. It saves nothing, and leaves no secret on disk. */
import { fstatSync, readSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { toProperties } from "../../../inventory/index.js";
import type { Properties } from "../../../pulumi/values/index.js";
import type { Preview, Step } from "../../plans/from-pulumi.js";
import type { FoundFolder } from "../find.js";
import type { Context } from "../unit.js";
import { pluginsFor, type Serving } from "./package.js";
import { withStandIns } from "./plugins.js";
import { createRecorder, type Message, noteSecrets } from "./recorder.js";
import { configFlags, runPulumi } from "./stacks.js";

interface EventState {
  readonly urn: string;
  readonly custom?: boolean;
}

/** A line of the event log, which has every step but hides secrets. */
interface Event {
  readonly resourcePreEvent?: {
    readonly metadata: {
      readonly op: string;
      readonly urn: string;
      readonly type: string;
      readonly old?: EventState | null;
      readonly new?: EventState | null;
      readonly keys?: readonly string[];
      readonly diffs?: readonly string[];
    };
  };
  readonly diagnosticEvent?: { readonly urn?: string; readonly message: string; readonly severity: string };
}

/** A resource in the saved plan, which has every new value but is written only if the preview succeeds. */
interface Planned {
  readonly goal?: {
    readonly type: string;
    readonly inputDiff?: {
      readonly adds?: object;
      readonly updates?: object;
      readonly deletes?: readonly string[];
    };
  };
  readonly state?: object | null;
}

function contentOf(file: number): string {
  const bytes = Buffer.alloc(fstatSync(file).size);
  return bytes.toString("utf8", 0, readSync(file, bytes, 0, bytes.length, 0));
}

function stepsOf(events: readonly Event[], planned: ReadonlyMap<string, Planned>): Step[] {
  // A refresh step already applies a resource's alias, so later steps no longer carry the URN that is in the state.
  const storedUrns = new Map<string | undefined, string | undefined>();
  return events.flatMap(({ resourcePreEvent }): Step[] => {
    if (!resourcePreEvent) return [];
    const { op, urn, type, old, new: next, keys = [], diffs = [] } = resourcePreEvent.metadata;
    if (!(next ?? old)?.custom || type.startsWith("pulumi:providers:")) return [];
    const { goal, state } = planned.get(urn) ?? {};
    const { adds, updates, deletes = [] } = goal?.inputDiff ?? {};
    const inputs = (stored: Properties): Properties =>
      new Map([
        ...[...stored].filter(([key]) => !deletes.includes(key)),
        ...toProperties({ ...adds, ...updates }),
      ]);
    const outputs = (): Properties | undefined => (state ? toProperties(state) : undefined);
    if (op === "refresh" && old) storedUrns.set(urn, old.urn);
    const oldUrn = storedUrns.get(old?.urn) ?? old?.urn;
    return [{ op, urn, oldUrn, diffs: diffs ?? [], forcing: keys ?? [], inputs, outputs }];
  });
}

export interface Previewing {
  readonly stack: string;
  /** The project's folder, or that of a copy. */
  readonly dir: string;
  readonly refresh: boolean;
  readonly servings: readonly Serving[];
}

export async function preview(
  found: FoundFolder,
  context: Context,
  { stack, dir, refresh, servings }: Previewing,
): Promise<Preview & { messages: Message[] }> {
  const { scratch } = context;
  const recorder = createRecorder();
  const args = [
    "preview",
    `--stack=${stack}`,
    ...(await configFlags(context, dir, stack)),
    // Without the program, a refresh would use the provider's stored settings unchecked.
    ...(refresh ? ["--refresh=true", "--run-program"] : ["--refresh=false"]),
    ...["--show-secrets", "--ignore-protect", "--suppress-outputs", "--suppress-progress"],
  ];
  const folders = [...new Set(servings.flatMap((one) => one.folders))];
  const { ran, log, plan } = await withStandIns(
    scratch,
    folders,
    pluginsFor(scratch, servings, recorder),
    (home) =>
      scratch.withHiddenFile(3, (planName, planFile) =>
        scratch.withHiddenFile(4, async (logName, logFile) => {
          // A preview saves no checkpoint, yet the engine would build one after each update, in quadratic time.
          const env = { PULUMI_HOME: home, PULUMI_DEBUG_COMMANDS: "true", PULUMI_SKIP_CHECKPOINTS: "true" };
          const flags = [`--save-plan=${planName}`, `--event-log=${logName}`];
          const result = await runPulumi(found, context, [...args, ...flags], {
            cwd: dir,
            env,
            files: [planFile, logFile],
          });
          return { ran: result, log: contentOf(logFile), plan: contentOf(planFile) };
        }),
      ),
  );

  const events: Event[] = log
    .split("\n")
    .flatMap((line) => (/"(resourcePreEvent|diagnosticEvent)":/.test(line) ? JSON.parse(line) : []));
  const planned = new Map<string, Planned>(
    Object.entries(ran.ok ? (JSON.parse(plan).resourcePlans ?? {}) : {}),
  );
  const shown = events.flatMap(({ diagnosticEvent: one }): Message[] =>
    one?.severity === "error" || one?.severity === "warning"
      ? [
          {
            severity: one.severity,
            text: stripVTControlCharacters(one.message)
              .replace(/<\{%.*?%\}>/g, "")
              .trim(),
            urn: one.urn,
          },
        ]
      : [],
  );
  // In some languages, what the program prints to standard error is the only explanation of its failure.
  const printed = events
    .flatMap(({ diagnosticEvent: one }) => (one?.severity === "info#err" ? one.message : []))
    .join("")
    .trim();
  const messages = [
    ...recorder.failures,
    ...shown.filter(({ text }) => !/^(preview|update) failed$/.test(text)),
  ];
  if (
    !ran.ok &&
    recorder.failures.length === 0 &&
    (printed || !messages.some(({ severity }) => severity === "error"))
  )
    messages.push({
      severity: "error",
      text: printed || ran.stderr || "The preview failed, and did not say why.",
    });
  if (!ran.ok && recorder.failures.length > 0) messages.splice(0, messages.length, ...recorder.failures);

  const steps = stepsOf(events, planned);
  for (const { op, inputs, outputs } of steps)
    for (const properties of op === "same" ? [] : [inputs(new Map()), outputs() ?? new Map()])
      noteSecrets(properties);
  const root = [...planned.values()].find(({ goal }) => goal?.type === "pulumi:pulumi:Stack");
  return { ...recorder, steps, outputs: root && toProperties(root.state ?? {}), messages };
}
