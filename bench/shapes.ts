import { tempFolder, tools } from "../test/support/index.js";
import { compare, measure, type Result, type Row, type Sample, type Scenario } from "./measure.js";
import {
  checkAndCreate,
  checkAndDiff,
  peerSide,
  type Side,
  type Subject,
  struct,
  tfmuxSide,
  urnOf,
} from "./plugin.js";
import { createThenDiff, randomSubject } from "./resources.js";

const text = { type: "string", optional: true };
const strings = { type: ["map", "string"], optional: true };
const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
const members = (count: number): object => ({
  rules: range(count).map((i) => ({ host: `h${i}`, port: `${i}` })),
});
const keys = (count: number): object => ({
  tags: Object.fromEntries(range(count).map((i) => [`k${i}`, `v${i}`])),
});
const labelled = (count: number): object => ({
  rules: range(count).map((i) => ({ labels: { [`k${i}`]: "v" } })),
});
const nested = (depth: number): object =>
  depth === 0 ? { host: "h" } : { levels: [nested(depth - 1), { host: "h" }] };
const levels = (depth: number): object => ({
  attributes: { host: text },
  blocks: depth === 0 ? {} : { level: { nesting: "set", ...levels(depth - 1) } },
});

/** A provider that does next to no work of its own. */
async function subjectWith(schemas: object): Promise<Subject> {
  const env = { RAW_PROVIDER_SCHEMAS: tempFolder().write("schemas.json", schemas) };
  return { name: "raw", version: "1.0.0", path: await tools.testProvider("raw"), env };
}

const WIDE = {
  attributes: { tags: strings },
  blocks: {
    rule: {
      nesting: "set",
      attributes: { host: text, port: text, labels: strings, id: { type: "string", computed: true } },
    },
  },
};

/** Makes one resource, and returns the measuring of its Check and no-change Diff in a fresh plugin. */
async function unchanged(side: Side, type: string, inputs: object): Promise<() => Promise<Sample[]>> {
  const urn = (name: string): string => urnOf(`raw:index/${type.toLowerCase()}:${type}`, name);
  const maker = await side.start({});
  const made = await checkAndCreate(maker, urn("large"), struct(inputs));
  const small = await checkAndCreate(maker, urn("small"), struct({}));
  await maker.stop();
  return async () => {
    const running = await side.start({});
    // tfmux starts a provider at its first use, which would hide how the work grows.
    await checkAndDiff(running, small);
    const sample = await measure((watch) => {
      watch(running.pid);
      return checkAndDiff(running, made);
    });
    await running.stop();
    return [sample];
  };
}

export const sets: Scenario = async (runs) => {
  const subject = await subjectWith({ raw_wide: WIDE });
  const ours = await unchanged(await tfmuxSide(subject), "Wide", members(3000));
  const peer = await unchanged(await peerSide(subject), "Wide", members(3000));
  return compare(
    [{ work: "Check and Diff of a set of 3,000 blocks", against: "the peer", time: 0.1 }],
    runs,
    ours,
    peer,
  );
};

/** tfmux against itself on a tenth of the work. */
export const scaling: Scenario = async (runs) => {
  const row = (work: string): Row[] => [{ work, against: "a tenth", time: 13, memory: 13 }];
  const raw = await tfmuxSide(await subjectWith({ raw_wide: WIDE, raw_deep: levels(40) }));
  const results: Result[] = [];
  for (const [work, type, make, size] of [
    ["30,000 set members", "Wide", members, 30_000],
    ["10,000 set members that differ only in a map's keys", "Wide", labelled, 10_000],
    ["100,000 map keys", "Wide", keys, 100_000],
    ["Sets nested 40 deep", "Deep", nested, 40],
  ] as const) {
    const [large, small] = [
      await unchanged(raw, type, make(size)),
      await unchanged(raw, type, make(size / 10)),
    ];
    results.push(...(await compare(row(work), runs, large, small)));
  }
  const random = await tfmuxSide(await randomSubject());
  const rows = [...row("10,000 resources: Check and Create"), ...row("10,000 resources: Check and Diff")];
  const many = await compare(
    rows,
    runs,
    () => createThenDiff(random, 10_000),
    () => createThenDiff(random, 1000),
  );
  return [...results, ...many];
};
