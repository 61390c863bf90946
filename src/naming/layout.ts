import { memoize } from "../base/index.js";
import type { Type } from "../cty/index.js";
import { type Block, impliedType, nestedAt } from "../schema/index.js";

/** How a field's objects appear in Pulumi: as one object, an array of them, or a map of them. */
export type Form = "one" | "array" | "map";

/** The forms of an object's fields that hold objects, by Terraform name, at every depth. */
export type Layout = ReadonlyMap<string, { readonly form: Form; readonly within: Layout }>;

/**
 * A layout as it is stored. A key is the field's name, followed by `[]` for an array or `{}` for a map. A
 * string value is the path of an earlier field with the same large layout.
 */
export interface LayoutJson {
  readonly [key: string]: LayoutJson | string;
}

/** The form that today's schema gives a field, if the field holds objects. */
export function naturalForm(type: Type, maxItems: number | undefined): Form | undefined {
  if (type.kind === "object") return "one";
  if (!("element" in type) || type.element.kind !== "object") return undefined;
  if (type.kind === "map") return "map";
  return maxItems === 1 ? "one" : "array";
}

/** The form to serve. That is the published one, unless either is a map, which cannot be converted. */
export function servedForm(natural: Form, published: Form | undefined): Form {
  return natural === "map" || published === "map" ? natural : (published ?? natural);
}

/**
 * Works out a block's layout, keeping the published forms. `overrides` has the fields whose form differs from the
 * schema's own.
 */
export function layoutOf(block: Block, published: Layout | undefined): { layout: Layout; overrides: Layout } {
  return layoutsOf(block)(published ?? UNPUBLISHED);
}

const UNPUBLISHED: Layout = new Map();

const layoutsOf = memoize((block: Block) =>
  memoize((published: Layout) => walk(impliedType(block), block, published)),
);

function walk(
  type: Type,
  block: Block | undefined,
  published: Layout | undefined,
): ReturnType<typeof layoutOf> {
  const layout = new Map<string, { form: Form; within: Layout }>();
  const overrides: typeof layout = new Map();
  for (const [name, member] of type.kind === "object" ? type.attributes : []) {
    const natural = naturalForm(member, block?.blocks.get(name)?.maxItems);
    if (!natural) continue;
    const earlier = published?.get(name);
    const form = servedForm(natural, earlier?.form);
    const object = "element" in member ? member.element : member;
    const nested = block && nestedAt(block, name)?.block;
    const inner = nested ? layoutOf(nested, earlier?.within) : walk(object, undefined, earlier?.within);
    layout.set(name, { form, within: inner.layout });
    if (form !== natural || inner.overrides.size > 0) overrides.set(name, { form, within: inner.overrides });
  }
  return { layout, overrides };
}

const SUFFIX = { one: "", array: "[]", map: "{}" } as const;

/** Layouts with fewer fields than this are written out each time. */
const WORTH_SHARING = 6;

/**
 * Converts a layout to its stored form, or undefined if it is empty. Repeated parts are written once, since
 * some types have 20,000 blocks.
 */
export function layoutToJson(root: Layout): LayoutJson | undefined {
  const ids = new Map<string, number>();
  const summaries = new Map<Layout, { id: number; size: number }>();
  const summarize = (layout: Layout): { id: number; size: number } => {
    const known = summaries.get(layout);
    if (known) return known;
    let [text, size] = ["", layout.size];
    for (const [name, { form, within }] of layout) {
      const inner = summarize(within);
      text += `${name}:${form}:${inner.id},`;
      size += inner.size;
    }
    if (!ids.has(text)) ids.set(text, ids.size);
    const summary = { id: ids.get(text) ?? 0, size };
    summaries.set(layout, summary);
    return summary;
  };

  const written = new Map<number, string>();
  const write = (layout: Layout, path: string): LayoutJson =>
    Object.fromEntries(
      [...layout].map(([name, { form, within }]) => {
        const { id, size } = summarize(within);
        const earlier = written.get(id);
        if (!earlier && size >= WORTH_SHARING) written.set(id, path + name);
        return [name + SUFFIX[form], earlier ?? write(within, `${path}${name}.`)];
      }),
    );
  return root.size > 0 ? write(root, "") : undefined;
}

/** Reads the stored form. */
export function layoutFromJson(root: LayoutJson | undefined): Layout {
  const byPath = new Map<string, Layout>();
  const read = (json: LayoutJson, path: string): Layout =>
    new Map(
      Object.entries(json).map(([key, inner]) => {
        const form = key.endsWith("[]") ? "array" : key.endsWith("{}") ? "map" : "one";
        const name = form === "one" ? key : key.slice(0, -2);
        const within = typeof inner === "string" ? byPath.get(inner) : read(inner, `${path}${name}.`);
        if (within) byPath.set(path + name, within);
        return [name, { form, within: within ?? new Map() }];
      }),
    );
  return read(root ?? {}, "");
}
