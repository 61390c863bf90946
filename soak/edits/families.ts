/** The ways in which a generated release differs from the one before it, each with the edit that its author meant. */
import { type Field, type Fields, t } from "../../src/authoring/index.js";
import type { Body, TopBlock } from "./source.js";

// biome-ignore lint/suspicious/noExplicitAny: the schemas are drawn at run time
export type Data = Record<string, any>;

/** What a family draws from. */
export interface Draw {
  /** The case's resource type, and the first of its instances as an expression. */
  readonly type: string;
  readonly first: string;
  pick<T>(...choices: T[]): T;
  chance(share: number): boolean;
  /** A new variable, with its values in dev, in prod, and in the judge's two runs. */
  variable(...values: unknown[]): string;
}

export interface Change {
  readonly old: Fields;
  readonly next: Fields;
  /** The old release's computed values, and the new one's. */
  made?(config: Data): Data;
  madeNext?(config: Data): Data;
  /** What the new release reads of an object that the old one made. */
  readonly view?: (stored: Data) => Data;
  /** Whether it has an upgrader that does the same. */
  readonly upgrades?: boolean;
  readonly conflicts?: readonly [string, string] | undefined;
  readonly body: Body;
  /** The right edit. None, if there is none. */
  readonly known: Body | undefined;
  readonly output?: readonly [before: string, known: string];
  /** New types, and whether each takes the old one's state. The old type is gone. */
  readonly heirs?: Readonly<Record<string, boolean>>;
  readonly mode?: "data" | "provider";
  /** Other blocks that it refers to. */
  readonly blocks?: readonly TopBlock[];
}

type AnyField = Field<never, never> | Fields[string];

const WORDS = ["core", "disk", "zone", "tier", "owner", "port", "label", "image", "queue", "route"];
const NULLS = [[], [0], [1], [0, 1]];

/** An old name, a new one that is like it or not, and a name that only looks like a successor. */
function names({ pick }: Draw): { from: string; to: string; likely: string } {
  const word = pick(...WORDS);
  const from = pick(word, `${word}_value`, `main_${word}`);
  return {
    from,
    to: pick(`primary_${from}`, `${word}_spec`, `${pick(...WORDS.filter((one) => one !== word))}_choice`),
    likely: `${from}_id`,
  };
}

/** An expression with these values. It may be null in one unit, or in both if `mayHide`. */
function expression({ pick, chance, variable }: Draw, values: unknown[], mayHide: boolean): string {
  if (chance(0.2)) return JSON.stringify(values[0]);
  const nulls = pick([], ...NULLS.slice(0, mayHide ? 4 : 3));
  const given = [...values.slice(0, 3), null].map((value, index) => (nulls.includes(index) ? null : value));
  return chance(0.3)
    ? `try(${variable(...given.map((value) => (value === null ? {} : { k: value })))}.k, null)`
    : variable(...given);
}

/** How the releases link two names. */
function link(draw: Draw, from: string, to: string, field: AnyField, ...ways: string[]) {
  const way = draw.pick(...ways);
  const message = draw.pick(
    `Use \`${to}\` instead.`,
    `${from} is deprecated. Use ${to} instead.`,
    `This has been replaced by the '${to}' argument.`,
  );
  return {
    way,
    old: {
      [from]: way === "deprecation" ? field.deprecated(message) : field,
      ...(way === "conflict" && { [to]: field }),
    } as Fields,
    upgrades: way === "upgrader",
    conflicts: way === "conflict" ? ([from, to] as const) : undefined,
  };
}

/** New arguments that are no successors: one that happens to hold the value, and one with a likely name. */
function decoys(
  { chance }: Draw,
  likely: string,
  field: AnyField,
): { fields: Fields; values(value: unknown): Data } {
  const [isEqual, isLikely] = [chance(0.35), chance(0.35)];
  return {
    fields: {
      ...(isEqual && { mirror: field.optional().computed().nullable() }),
      ...(isLikely && { [likely]: field }),
    } as Fields,
    values: (value) => (isEqual ? { mirror: value } : {}),
  };
}

const scalar = ({ pick }: Draw): [AnyField, unknown[]] =>
  pick<[AnyField, unknown[]]>(
    [t.string(), ["alpha-one", "bravo-two", "other"]],
    [t.number(), [2, 4, 7]],
    [t.number(), [3, 3, 9]],
  );

const orNull = (given: string, made: string): string => `${given} == null ? null : ${made}`;

/** An upgrader knows only the state, so the decoys' values come from the read alone. */
export const FAMILIES: Readonly<Record<string, (draw: Draw) => Change>> = {
  rename(draw) {
    const [{ from, to, likely }, [field, values]] = [names(draw), scalar(draw)];
    const linked = link(
      draw,
      from,
      to,
      field,
      "upgrader",
      "upgrader",
      "deprecation",
      "deprecation",
      "conflict",
      "none",
    );
    const [given, decoy] = [
      expression(draw, values, linked.way !== "none" && linked.way !== "conflict"),
      decoys(draw, likely, field),
    ];
    const ignoring = (name: string): Body =>
      values[1] === 3 && linked.upgrades ? { lifecycle: [{ ignore_changes: `[${name}]` }] } : {};
    return {
      ...linked,
      next: { [to]: field, ...decoy.fields },
      view: (stored) => ({ [to]: stored[from], ...decoy.values(stored[from]) }),
      body: { [from]: given, ...ignoring(from) },
      known: { [to]: given, ...ignoring(to) },
    };
  },

  move(draw) {
    const linked = link(draw, "cpu_cores", "cpu", t.number(), "upgrader", "deprecation");
    const [cores, threads] = [
      expression(draw, [2, 4, 8], true),
      expression(draw, draw.pick([2, 4, 1], [1, 2, 2]), true),
    ];
    const isAbsent = (stored: Data): boolean => stored.cpu_cores === null && stored.cpu_threads === null;
    return {
      ...linked,
      old: { ...linked.old, cpu_threads: linked.old.cpu_cores as AnyField } as Fields,
      next: { cpu: t.block("list", { cores: t.number(), threads: t.number() }, { maxItems: 1 }) },
      view: (stored) => ({
        cpu: isAbsent(stored) ? [] : [{ cores: stored.cpu_cores, threads: stored.cpu_threads }],
      }),
      body: { cpu_cores: cores, cpu_threads: threads },
      known: {
        cpu: { each: `${cores} == null && ${threads} == null ? [] : [1]`, content: { cores, threads } },
      },
    };
  },

  boolean(draw) {
    const isNegated = draw.chance(0.6);
    const [from, to] = isNegated
      ? draw.pick(["enabled", "disabled"], ["verify", "skip_verify"], ["public", "private"])
      : draw.pick(["force", "force_delete"], ["public", "exposed"]);
    const linked = link(draw, from as string, to as string, t.bool(), "upgrader", "deprecation");
    const given = expression(
      draw,
      draw.pick([true, false, true], [true, true, false], [false, false, true]),
      true,
    );
    const decoy = decoys(draw, `${from}_all`, t.bool());
    return {
      ...linked,
      next: { [to as string]: t.bool(), ...decoy.fields },
      view: ({ [from as string]: value }) => ({
        [to as string]: value === null ? null : value !== isNegated,
        ...decoy.values(value),
      }),
      body: { [from as string]: given },
      known: { [to as string]: isNegated ? orNull(given, `!${given}`) : given },
    };
  },

  list(draw) {
    const [isWrapped, { from }] = [draw.chance(0.6), names(draw)];
    const to = draw.pick(from, `${from}s`);
    const [one, many] = [t.string(), t.list(t.string())];
    const linked = link(
      draw,
      from,
      to,
      isWrapped ? one : many,
      "upgrader",
      ...(to === from ? [] : ["deprecation"]),
    );
    const given = expression(
      draw,
      ["alpha", "bravo", "other"].map((text) => (isWrapped ? text : [text])),
      true,
    );
    return {
      ...linked,
      next: { [to]: isWrapped ? many : one },
      view: ({ [from]: value }) => ({ [to]: value && (isWrapped ? [value] : value[0]) }),
      body: { [from]: given },
      known: { [to]: orNull(given, isWrapped ? `[${given}]` : `one(${given})`) },
    };
  },

  successor(draw) {
    const linked = link(draw, "vpc", "domain", t.bool(), "upgrader", "deprecation");
    const given = draw.pick("true", "true", draw.variable(true, true, false, null));
    const computed = t.string().optional().computed().nullable();
    return {
      ...linked,
      next: { domain: computed, region: computed },
      view: ({ vpc }) => ({ domain: vpc ? "vpc" : "standard", region: "us-east-1" }),
      body: { vpc: given },
      known: given === "true" ? { domain: '"vpc"' } : undefined,
    };
  },

  otherAttribute(draw) {
    const [name, group] = [draw.variable("logs-a", "logs-b", "logs-c", "logs-d"), `a_group.${draw.type}`];
    const isReference = draw.chance(0.7);
    return {
      ...link(draw, "group_name", "destination", t.string(), "upgrader", "deprecation"),
      next: { destination: t.string() },
      view: ({ group_name }) => ({ destination: `arn:a:123456789012:${group_name}` }),
      blocks: [{ labels: ["resource", "a_group", draw.type], body: { name } }],
      body: { group_name: isReference ? `${group}.name` : draw.pick('"logs"', name) },
      known: isReference ? { destination: `${group}.arn` } : undefined,
    };
  },

  /** The successor has another unit, so the user's expression is wrong there. */
  scaled(draw) {
    const to = draw.pick("size_mb", "capacity");
    return {
      ...link(draw, "size", to, t.number(), "upgrader", "deprecation"),
      next: { [to]: t.number() },
      view: ({ size }) => ({ [to]: size && size * 1024 }),
      body: {
        size: draw.variable(...draw.pick<unknown[]>([2, 2], [0, 0], [null, null], [1, null]), 5, null),
      },
      known: undefined,
    };
  },

  twoSuccessors(draw) {
    const [field, values] = scalar(draw);
    const upgrades = draw.chance(0.5);
    const second = draw.pick<AnyField>(field, field.optional().computed().nullable());
    return {
      old: {
        limit: upgrades ? field : field.deprecated("Use `read_limit` and `write_limit` instead."),
      } as Fields,
      next: { read_limit: field, write_limit: second } as Fields,
      upgrades,
      view: ({ limit }) => ({ read_limit: limit, write_limit: limit }),
      body: { limit: draw.variable(...values, null) },
      known: undefined,
    };
  },

  default(draw) {
    const [field, was, now] = draw.pick<[AnyField, unknown, unknown]>(
      [t.bool(), false, true],
      [t.string(), "gp2", "gp3"],
      [t.number(), 30, 60],
    );
    const withDefault = (value: unknown) => (field as ReturnType<typeof t.dynamic>).default(value as never);
    return {
      old: { kept: withDefault(was) },
      next: { kept: withDefault(now) },
      body: {},
      known: { kept: JSON.stringify(was) },
    };
  },

  /** The old value came from another argument, so no literal can stand for it. */
  derivedDefault(draw) {
    return {
      old: { size: t.number(), speed: t.number().optional().computed() },
      next: { size: t.number(), speed: t.number().default(1) },
      made: ({ size }) => ({ speed: size * 3 }),
      body: { size: draw.variable(10, draw.pick(10, 20), 40, 50) },
      known: undefined,
    };
  },

  idle(draw) {
    const decoy = decoys(draw, "audit", t.bool());
    const body = draw.pick<Body>(
      { classic: "null" },
      { classic: "false" },
      { classic: draw.variable(null, false, false, null) },
      { gpu: { each: draw.variable([], [], [], []), content: { model: "gpu.value" } } },
    );
    return {
      old: { classic: t.bool().default(false), gpu: t.block("list", { model: t.string() }) },
      next: decoy.fields,
      view: () => decoy.values(false),
      body,
      known: {},
    };
  },

  /** It has an effect and no successor, and an unrelated new argument happens to match it. */
  lost(draw) {
    const [field, values, decoy] = draw.pick<[AnyField, unknown[], unknown]>(
      [t.bool(), [true, null, false], false],
      [t.bool(), [true, true, false], true],
      [t.number(), [3, 3, 5], 3],
      [t.string(), ["on", null, "off"], "on"],
    );
    const isReadOnly = draw.chance(0.25);
    return {
      old: { purge: field } as Fields,
      next: {
        audit: draw.pick<AnyField>(field, field.optional().computed().nullable()),
        ...(isReadOnly && { purge: field.computed().nullable() }),
      } as Fields,
      view: ({ purge }) => ({ audit: purge === null ? null : decoy }),
      body: { purge: draw.variable(...values, null) },
      known: undefined,
    };
  },

  reference(draw) {
    const computed = t.string().computed();
    const [way, hasTwin] = [draw.pick("upgrader", "upgrader", "deprecation", "none"), draw.chance(0.3)];
    const [{ first }, body] = [draw, { path: draw.variable("one", "two", "Three", "Four") }];
    const form = draw.pick(
      `${first}.link`,
      `lookup(${first}, "link", "none")`,
      `try(${first}.link, "")`,
      `[for one in [${first}] : one.link]`,
      `[${first}][*].link`,
      `"<\${${first}.link}>"`,
    );
    // The twin differs only for the judge's values.
    const values = ({ path }: Data): Data => ({
      url: `https://a/${path}`,
      ...(hasTwin && { lower_url: `https://a/${path.toLowerCase()}` }),
    });
    return {
      old: {
        path: t.string(),
        link: way === "deprecation" ? computed.deprecated("Use `url` instead.") : computed,
      },
      next: { path: t.string(), url: computed, ...(hasTwin && { lower_url: computed }) },
      made: ({ path }) => ({ link: `https://a/${path}` }),
      madeNext: values,
      view: (stored) => ({ ...values(stored), url: stored.link }),
      upgrades: way === "upgrader",
      body,
      known: body,
      output: [form, form.replace("link", "url")],
    };
  },

  shape(draw) {
    const fields = { key: t.string(), value: t.string() };
    const [isSingle, isReversed] = [draw.chance(0.3), draw.chance(0.25)];
    const all = draw.variable(
      { a: "1" },
      draw.pick({}, { b: "2" }),
      isSingle ? { c: "3" } : { c: "3", d: "4" },
      {},
    );
    const [blocks, list] = draw.pick<[Body[string], string]>(
      [
        { each: all, content: { key: "set.key", value: `"v-\${set.value}"` } },
        `[for k, v in ${all} : { key = k, value = "v-\${v}" }]`,
      ],
      [
        [{ key: '"k"', value: `join(",", values(${all}))` }],
        `[{ key = "k", value = join(",", values(${all})) }]`,
      ],
    );
    const [block, attribute] = [t.block("list", fields), t.nested(isSingle ? "single" : "list", fields)];
    const written = isSingle ? `one(${list})` : list;
    const reshaped = ({ set }: Data): Data => ({
      set: !isSingle ? set : isReversed ? (set ? [set] : []) : (set[0] ?? null),
    });
    const [before, after] = [
      { fields: { set: block }, body: { set: blocks } },
      { fields: { set: attribute }, body: { set: written } },
    ];
    const [from, to] = isReversed ? [after, before] : [before, after];
    return {
      old: from.fields,
      next: to.fields,
      view: reshaped,
      upgrades: true,
      body: from.body,
      known: to.body,
    };
  },

  type(draw) {
    const [first, second] = draw.pick(
      [true, false],
      [true, false],
      [true, false],
      [true, true],
      [false, false],
    );
    const body = { size: draw.variable(1, 2, 3, null) };
    return {
      old: { size: t.number() },
      next: { size: t.number() },
      heirs: { [`${draw.type}_next`]: Boolean(first), [`${draw.type}_v2`]: Boolean(second) },
      body,
      known: first && !second ? body : undefined,
      output: [`${draw.first}.id`, `${draw.first.replace(draw.type, `${draw.type}_next`)}.id`],
    };
  },

  dataSource(draw) {
    const { from, to, likely } = names(draw);
    const given = draw.variable("alpha", "bravo", "other", "fourth");
    return {
      ...link(draw, from, to, t.string(), "deprecation", "none"),
      mode: "data",
      next: { [to]: t.string(), ...(draw.chance(0.5) && { [likely]: t.string() }) },
      made: (config) => ({ found: `of ${config[from]}` }),
      madeNext: (config) => ({ found: `of ${config[to]}` }),
      body: { [from]: given },
      known: { [to]: given },
    };
  },

  setting(draw) {
    const word = draw.type.slice(2);
    const [from, to, isSame] = draw.pick<[string, string, boolean]>(
      [`force_${word}_style`, `use_${word}_style`, true],
      [`${word}_style`, `${word}_path_style`, true],
      [`verify_${word}`, `skip_verify_${word}`, false],
      [`${word}_public`, `${word}_private`, false],
    );
    const given = draw.variable(true, draw.pick(true, null), false, null);
    return {
      ...link(draw, from, to, t.bool(), "deprecation"),
      mode: "provider",
      next: { [to]: t.bool() },
      body: { [from]: given },
      known: { [to]: isSame ? given : orNull(given, `!${given}`) },
    };
  },
};
