/**
 * The entry points of `tfmux upgrade` and `tfmux units`. They find the folders, run the loop, and write what it proved.
 */
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import pLimit from "p-limit";
import { lazy, TfmuxError } from "../base/index.js";
import { createCopies } from "./changeset/copy.js";
import { openScratch } from "./changeset/scratch.js";
import { recover, refuseIfEdited, writeChanges } from "./changeset/write.js";
import type { Allowances } from "./judge.js";
import { laterReleases } from "./later-release.js";
import { allOf, type LoopOptions, rehearse } from "./loop.js";
import { editPrograms } from "./remedies/edits/pulumi/remedy.js";
import { makeEdits } from "./remedies/edits/remedy.js";
import { holdBack } from "./remedies/hold.js";
import { propose } from "./remedies/propose.js";
import type { Proposal } from "./remedies/remedy.js";
import { buildReport, type LeftOut, type Report } from "./report.js";
import { displayPath, enclosingFolder, type FoundFolder, findFolders, type Selection } from "./units/find.js";
import { readRevision, repositoryOf, requireRevision } from "./units/git.js";
import { type Listed, listUnits, openProjects } from "./units/open.js";
import { type Engine, namedEngine } from "./units/root/engine.js";
import { rootsUnder } from "./units/scanned-roots.js";
import type { Context, Project, RequestedProvider, Skipped } from "./units/unit.js";

export interface UnitsOptions extends Selection {
  readonly offline?: boolean | undefined;
  readonly jobs?: number | undefined;
  readonly signal: AbortSignal;
  warn(message: string): void;
}

export interface UpgradeOptions extends UnitsOptions, Allowances, Pick<LoopOptions, "onProgress"> {
  /** Each is `NAME` or `NAME@VERSION`. */
  readonly providers: readonly string[];
  readonly since?: string | undefined;
  readonly dryRun?: boolean | undefined;
  /** `edit` is false with `--no-edit`, and `pin` is false with `--no-pin`. */
  readonly edit: boolean;
  readonly pin: boolean;
  readonly out?: string | undefined;
}

/**
 * How many units are planned at once. A plan mostly waits for the cloud, but an AWS plan takes almost a gigabyte of
 * memory.
 */
const jobsOf = ({ jobs }: UnitsOptions): number => jobs ?? Math.min(4, availableParallelism());

function wantedIn(argument: string): RequestedProvider {
  const [, name, version] = /^([^@]+)(?:@(.+))?$/s.exec(argument) ?? [];
  if (name) return { name, version };
  throw new TfmuxError("usage", "Name a provider, and perhaps a version, as in aws@6.46.0.");
}

interface Session {
  readonly context: Context;
  readonly tops: readonly string[];
  readonly skipped: readonly Skipped[];
  /** Runs `work` for each folder. A folder that fails is listed in `failed`, and the other folders still run. */
  each<T>(
    work: (found: FoundFolder, engine: Engine | undefined) => Promise<T[]>,
  ): Promise<{ results: T[] } & Pick<LeftOut, "failed">>;
}

async function withSession<T>(
  options: UnitsOptions & Partial<UpgradeOptions>,
  use: (session: Session) => Promise<T>,
): Promise<T> {
  const { signal, warn, offline, since, manifest, out } = options;
  const { found, skipped } = await findFolders(options);
  const engine = options.engine === undefined ? undefined : await namedEngine(options.engine, signal);
  const tops = found.map(enclosingFolder);
  const context: Omit<Context, "scratch" | "withCopy"> = {
    install: { offline, warn, signal },
    wanted: (options.providers ?? []).map(wantedIn),
    since: since === undefined ? undefined : await requireRevision(process.cwd(), since, signal),
    lastCommit: lazy(() => readRevision(process.cwd(), "HEAD", signal)),
    mayPin: options.pin !== false,
    isDryRun: options.dryRun === true,
    manifest: manifest && resolve(manifest),
    out: out && resolve(out),
  };
  const scratch = openScratch(signal);
  const limit = pLimit(jobsOf(options));
  const each: Session["each"] = async (work) => {
    const failed: LeftOut["failed"][number][] = [];
    const opening = found.map((one) =>
      limit(work, one, engine).catch((error: unknown) => {
        if (!(error instanceof TfmuxError) || signal.aborted) throw error;
        failed.push({
          kind: one.kind === "pulumi" ? "stack" : one.kind,
          name: one.name,
          error: error.message,
        });
        return [];
      }),
    );
    return {
      results: (await allOf(opening)).flat(),
      failed: failed.sort((a, b) => a.name.localeCompare(b.name)),
    };
  };
  try {
    return await use({
      context: { ...context, scratch, withCopy: createCopies(scratch, tops) },
      tops,
      skipped,
      each,
    });
  } finally {
    await scratch.close();
  }
}

/** Lists the units that an upgrade with these options would rehearse. */
export function findUnits(options: UnitsOptions): Promise<{ units: Listed[] } & LeftOut> {
  return withSession(options, async ({ context, skipped, each }) => {
    const { results, failed } = await each((found, engine) => listUnits(found, context, engine));
    return { units: results, skipped, failed };
  });
}

/** Opens every folder as a project and runs the loop on them. It writes none of the user's files. */
async function rehearseAll(
  { context, tops, skipped, each }: Session,
  options: UpgradeOptions,
): Promise<{ projects: Project[]; proposal: Proposal; report: Report }> {
  const { results, failed } = await each((found, engine) => openProjects(found, context, engine));
  const projects = results.filter((one): one is Project => "units" in one);
  const unconcerned = results.filter((one): one is Skipped => "reason" in one);
  const unused = context.wanted.find(
    (wanted) => !projects.some(({ steps }) => steps.some((step) => step.wanted === wanted)),
  );
  if (unused && failed.length === 0) {
    const reasons = [...unconcerned, ...skipped]
      .slice(0, 10)
      .map(({ name, reason }) => `\n  ${name}: ${reason}`);
    throw new TfmuxError(
      "usage",
      `Nothing that is rehearsed here uses a provider named "${unused.name}".${reasons.join("")}`,
    );
  }

  const everyRoot = lazy(() => rootsUnder(tops));
  const outcome = await rehearse(projects, {
    ...options,
    jobs: jobsOf(options),
    remedies: [
      ...(options.edit ? [makeEdits({ context, jobs: jobsOf(options), everyRoot }), editPrograms] : []),
      holdBack(options.pin),
    ],
    propose: (choices) => propose(choices, everyRoot, context),
  });
  const report = buildReport(outcome, { skipped: [...skipped, ...unconcerned], failed });
  return { projects, proposal: outcome.last.proposal, report };
}

/** The newest releases of the requested major versions, as `NAME@VERSION`, if a rehearsal holds nothing back on them. */
async function cleanLaterReleases(
  session: Session,
  projects: readonly Project[],
  options: UpgradeOptions,
): Promise<string[] | undefined> {
  const wanted = await laterReleases(projects, session.context);
  if (!wanted) return undefined;
  const context = { ...session.context, wanted, isDryRun: true };
  const { report } = await rehearseAll({ ...session, context }, { ...options, pin: false });
  const isClean = report.verdict === "safe" || report.verdict === "edited";
  return isClean ? report.providers.map(({ name, to }) => `${name}@${to}`) : undefined;
}

/** Rehearses an upgrade and, unless it is a dry run or a unit has an error, writes what was proven. */
export async function upgrade(options: UpgradeOptions): Promise<Report> {
  if (options.providers.length === 0 && options.since === undefined)
    throw new TfmuxError("usage", "Name a provider, as in aws@6.46.0, or give --since.");
  const restored = await recover(process.cwd());
  if (restored.length > 0)
    options.warn(
      `An earlier run was killed while it wrote. These are as they were before it: ${restored.map(displayPath).join(", ")}.`,
    );

  const startedAt = Date.now();
  return withSession(options, async (session) => {
    const { projects, proposal, report } = await rehearseAll(session, options);
    const isHeld = report.verdict === "held" || report.verdict === "pinned";
    const later = isHeld ? await cleanLaterReleases(session, projects, options) : undefined;
    if (!options.dryRun && report.verdict !== "error") {
      refuseIfEdited(proposal.changes, startedAt);
      const top = repositoryOf(process.cwd()) ?? process.cwd();
      await writeChanges(top, proposal.changes, options.signal, proposal.postWriteSteps);
    }
    return { ...report, laterReleases: later };
  });
}
