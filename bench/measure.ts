import { readdirSync, readFileSync } from "node:fs";
import type { CommandOptions } from "../src/testing/command.js";

/** One measurement: the time taken, and the peak resident memory of the whole process tree. */
export interface Sample {
  readonly ms: number;
  readonly mib: number;
}

/** One row of the report. A target is the highest acceptable ratio of `ours` to `baseline`. */
export interface Row {
  readonly work: string;
  readonly against: string;
  readonly time?: number | undefined;
  readonly memory?: number;
  /** A limit in MiB, where the target is not a ratio. */
  readonly mib?: number;
}

export interface Result extends Row {
  readonly ours: Sample;
  readonly baseline: Sample;
}

export type Scenario = (runs: number) => Promise<Result[]>;

const PAGE_MIB = 4 / 1024;

/** The resident memory of a process and its descendants. It reads /proc, so the benchmarks need Linux. */
function treeMemory(root: number): number {
  const children = new Map<number, number[]>();
  const pages = new Map<number, number>();
  for (const pid of readdirSync("/proc").map(Number).filter(Number.isInteger)) {
    try {
      const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
      const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      const parent = Number(fields[1]);
      children.set(parent, [...(children.get(parent) ?? []), pid]);
      pages.set(pid, Number(fields[21]));
    } catch {
      // The process ended between the listing and the read.
    }
  }
  const total = (pid: number): number =>
    (children.get(pid) ?? []).reduce((sum, child) => sum + total(child), pages.get(pid) ?? 0);
  return total(root) * PAGE_MIB;
}

/** Times some work, while sampling the memory of the process tree that it names through `watch`. */
export async function measure(work: (watch: (pid: number) => void) => Promise<unknown>): Promise<Sample> {
  let root: number | undefined;
  let mib = 0;
  const sample = (): void => {
    if (root !== undefined) mib = Math.max(mib, treeMemory(root));
  };
  const timer = setInterval(sample, 100);
  const start = performance.now();
  try {
    await work((pid) => {
      root = pid;
    });
    const ms = performance.now() - start;
    sample();
    return { ms, mib };
  } finally {
    clearInterval(timer);
  }
}

/** `measure`, for one command. */
export function measureCommand(run: (options: CommandOptions) => Promise<unknown>): Promise<Sample> {
  return measure((watch) => run({ onSpawn: ({ pid }) => pid !== undefined && watch(pid) }));
}

function median(values: number[]): number {
  return values.sort((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

/** Runs both sides in turn, so that they share the machine's noise. Each run gives one sample for each row. */
export async function compare(
  rows: readonly Row[],
  runs: number,
  ours: () => Promise<Sample[]>,
  baseline: () => Promise<Sample[]>,
): Promise<Result[]> {
  const samples: Record<"ours" | "baseline", Sample[][]> = { ours: [], baseline: [] };
  for (let run = 0; run < runs; run++) {
    samples.ours.push(await ours());
    samples.baseline.push(await baseline());
  }
  const middle = (side: Sample[][], row: number): Sample => ({
    ms: median(side.map((run) => run[row]?.ms ?? Number.NaN)),
    mib: median(side.map((run) => run[row]?.mib ?? Number.NaN)),
  });
  return rows.map((row, i) => ({
    ...row,
    ours: middle(samples.ours, i),
    baseline: middle(samples.baseline, i),
  }));
}
