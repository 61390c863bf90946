/** Draws cases, and builds the two releases of a provider that has a type for each. */
import { defineProvider, type Fields, type ProviderBuilder, t } from "../../src/authoring/index.js";
import { type Change, type Data, type Draw, FAMILIES } from "./families.js";
import { type Body, render, type TopBlock } from "./source.js";

export interface Case {
  /** Its resource type, which also names its file, its variables and its output. */
  readonly type: string;
  readonly family: string;
  readonly change: Change;
  readonly file: string;
  readonly source: string;
  /** The source with the right edit, if there is one. */
  readonly known: string | undefined;
  /** For dev, prod, and the judge's two runs. */
  readonly variables: readonly Data[];
}

export function drawCase(seed: number): Case {
  let state = seed;
  function random(): number {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    return (Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 0) / 2 ** 32;
  }
  const pick: Draw["pick"] = (...choices) => choices[Math.floor(random() * choices.length)] as never;
  const type = `a_t${seed}`;
  const variables: Data[] = [{}, {}, {}, {}];
  const [repeat, key, name] = pick<[Body, string, string]>(
    [{}, "", '"x"'],
    [{ count: "2" }, "[0]", `"x\${count.index}"`],
    [{ for_each: 'toset(["p", "q"])' }, '["p"]', "each.key"],
  );
  const family = pick("rename", "rename", "reference", "shape", ...Object.keys(FAMILIES));
  const change = (FAMILIES[family] as (draw: Draw) => Change)({
    type,
    first: `${type}.x${key}`,
    pick,
    chance: (share) => random() < share,
    variable(...values) {
      const named = `${type}_${Object.keys(variables[0] ?? {}).length}`;
      for (const [index, value] of values.entries())
        Object.assign(variables[index] ?? {}, { [named]: value });
      return `var.${named}`;
    },
  });
  const isJson = random() < 0.2;

  function source(body: Body, isKnown: boolean): string {
    const { mode, heirs, output, blocks = [] } = change;
    const [kind, heir] = [mode === "data" ? "data" : "resource", isKnown && heirs ? `${type}_next` : type];
    const value = mode === "data" ? `data.${type}.x${key}.found` : output?.[Number(isKnown)];
    const own = mode === "provider" ? { provider: `a.${type}` } : body;
    const all: TopBlock[] = [
      ...Object.keys(variables[0] ?? {}).map((one) => ({ labels: ["variable", one], body: { type: "any" } })),
      ...blocks,
      ...(mode === "provider" ? [{ labels: ["provider", "a"], body: { alias: `"${type}"`, ...body } }] : []),
      { labels: [kind, heir, "x"], body: { ...repeat, name, ...own } },
      ...(value ? [{ labels: ["output", type], body: { value } }] : []),
    ];
    return render(all, isJson);
  }
  const file = `${type}.tf${isJson ? ".json" : ""}`;
  return {
    type,
    family,
    change,
    file,
    variables,
    source: source(change.body, false),
    known: change.known && source(change.known, true),
  };
}

const only = (fields: Fields, data: Data): Data =>
  Object.fromEntries(Object.entries(data).filter(([name]) => name in fields));

/** The two releases. `received` is told of each object that the new one creates, with its configuration and settings. */
export function releasesFor(
  cases: readonly Case[],
  received: (type: string, what: Data) => void,
): [ProviderBuilder<Data>, ProviderBuilder<Data>] {
  const settings = (side: "old" | "next"): Fields =>
    Object.assign({}, ...cases.map(({ change }) => (change.mode === "provider" ? change[side] : {})));
  const [before, after] = [
    defineProvider({ config: settings("old") }),
    defineProvider({ config: settings("next") }),
  ] as [ProviderBuilder<Data>, ProviderBuilder<Data>];
  const base = { id: t.string().computed(), name: t.string() };
  for (const release of [before, after])
    release.resource("a_group", {
      schema: { ...base, arn: t.string().computed() },
      create: ({ config }) => ({ id: `${config.name}`, arn: `arn:a:123456789012:${config.name}` }),
    });

  for (const { type, change } of cases) {
    const { mode, made, madeNext, view, upgrades, conflicts, heirs } = change;
    const fieldsOn = (side: "old" | "next"): Fields => ({
      ...base,
      ...(mode !== "provider" && change[side]),
    });
    const [old, next] = [fieldsOn("old"), fieldsOn("next")];
    if (mode === "data") {
      const found = { id: t.string(), found: t.string().computed() };
      before.dataSource(type, {
        schema: { ...old, ...found },
        read: ({ config }: Data) => made?.(config),
      } as never);
      after.dataSource(type, {
        schema: { ...next, ...found },
        read: ({ config }: Data) => madeNext?.(config),
      } as never);
      continue;
    }
    // What the service knows of each object, by the number in its ID.
    const service: Data[] = [];
    before.resource(type, {
      schema: old,
      validate: ({ config, error }: Data) =>
        void (
          conflicts?.every((name) => config[name] !== null) &&
          error(`"${conflicts[0]}" conflicts with ${conflicts[1]}`)
        ),
      create({ config }: Data) {
        const computed = made?.(config);
        return { ...computed, id: `id-${service.push({ ...config, ...computed }) - 1}` };
      },
      update() {},
    } as never);
    const definition = (name: string): object => ({
      schema: next,
      update() {},
      read: ({ state }: Data) => view?.(service[Number(state.id.slice(3))] ?? {}) ?? {},
      create({ config, client }: Data) {
        received(type, { name, config, settings: only(mode === "provider" ? change.next : {}, client) });
        return { id: "new", ...madeNext?.(config) };
      },
    });
    const upgrade = (stored: Data): Data => {
      const { mirror: _, region: __, ...moved } = view?.(stored) ?? {};
      return { ...only(next, stored), ...moved };
    };
    if (!heirs)
      after.resource(type, {
        ...definition(type),
        ...(upgrades && { version: 1, upgrade: { 0: upgrade } }),
      } as never);
    for (const [heir, takes] of Object.entries(heirs ?? {}))
      after.resource(heir, { ...definition(heir), moveFrom: takes ? { [type]: upgrade } : {} } as never);
  }
  return [before, after];
}
