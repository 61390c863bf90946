/** Which providers a module needs, and what it asks of their versions. */
import { memoize } from "../../../base/index.js";
import { type Attribute, attributeOf, type Block, literalOf } from "../../../hcl/index.js";
import type { RuleKind } from "../../../muxer/index.js";
import { blocksIn, type Module, type SourceFile, settingsIn } from "./modules.js";

/** An entry of `required_providers`. */
export interface Requirement {
  /** The provider's local name. */
  readonly name: string;
  /** The source address as it is written. Undefined for the default, `hashicorp/NAME`. */
  readonly source: string | undefined;
  readonly aliases: readonly string[];
  /** The file whose entry is in effect, which may be an override file. */
  readonly file: SourceFile;
  readonly entry: Attribute;
}

/** A version constraint that is in effect. */
export interface Constraint {
  readonly name: string;
  /** `NAMESPACE/TYPE`. */
  readonly provider: string;
  readonly text: string;
  readonly file: SourceFile;
  /** The attribute that holds the constraint. */
  readonly attribute: Attribute;
  /** Set if it stands in a `provider` block, as was usual before Terraform 0.13. */
  readonly block?: { readonly alias: string | undefined } | undefined;
}

/** A source address as `NAMESPACE/TYPE`. The host is left out, since the default host depends on the engine. */
export function shortAddress(source: string): string {
  return ["hashicorp", ...source.toLowerCase().split("/")].slice(-2).join("/");
}

export const requirementsOf = memoize((module: Module): ReadonlyMap<string, Requirement> => {
  const entries = settingsIn(module, "required_providers").flatMap(({ file, block }) =>
    block.body.attributes().map((entry): [string, Requirement] => {
      const listed = attributeOf(entry.value, "configuration_aliases")?.value;
      const aliases = (listed?.kind === "tuple" ? listed.items : []).map((item) =>
        item.kind === "string" ? item.value : file.text.slice(item.start, item.end),
      );
      const source = literalOf(attributeOf(entry.value, "source"));
      return [entry.name, { name: entry.name, source, aliases, file, entry }];
    }),
  );
  return new Map(entries);
});

/** The source address behind one of a module's local names. */
export const sourceOf = (module: Module, name: string): string =>
  requirementsOf(module).get(name)?.source ?? (name === "terraform" ? BUILT_IN : `hashicorp/${name}`);

/**
 * A module's local names for a provider, which is given as `NAMESPACE/TYPE`. If the module does not list it, the name
 * is its type.
 */
export function localNamesOf(module: Module, provider: string): string[] {
  const listed = [...requirementsOf(module).keys()].filter(
    (name) => shortAddress(sourceOf(module, name)) === provider,
  );
  return listed.length > 0 ? listed : [provider.slice(provider.indexOf("/") + 1)];
}

const BUILT_IN = "terraform.io/builtin/terraform";

export const constraintsOf = memoize((module: Module): readonly Constraint[] => {
  const found = new Map<string, Constraint>();
  function add(name: string, file: SourceFile, attribute?: Attribute, block?: Constraint["block"]): void {
    const text = literalOf(attribute)?.trim();
    const provider = shortAddress(sourceOf(module, name));
    if (attribute && text)
      found.set(JSON.stringify([name, block]), { name, provider, text, file, attribute, block });
  }
  for (const { name, file, entry } of requirementsOf(module).values())
    add(name, file, entry.value.kind === "object" ? attributeOf(entry.value, "version") : entry);
  for (const { file, block } of blocksIn(module, "provider", 1)) {
    const alias = literalOf(attributeOf(block.body, "alias"));
    add(block.labels[0] ?? "", file, attributeOf(block.body, "version"), { alias });
  }
  return [...found.values()];
});

/** All the version constraints that these modules put on a provider, joined. Empty if there are none. */
export function constraintOn(modules: readonly Module[], provider: string): string {
  const own = modules.flatMap(constraintsOf).filter((one) => one.provider === shortAddress(provider));
  return [...new Set(own.map(({ text }) => text))].join(", ");
}

/** A `resource`, `data`, `ephemeral` or `action` block. */
export interface Declared {
  /** The address within its module, such as `data.aws_ami.base`. */
  readonly address: string;
  readonly kind: RuleKind;
  readonly type: string;
  /** The source address of its provider. */
  readonly source: string;
  readonly file: SourceFile;
  readonly block: Block;
}

const KINDS: Readonly<Record<string, RuleKind>> = {
  resource: "resources",
  data: "dataSources",
  ephemeral: "ephemeralResources",
  action: "actions",
};

export const declaredIn = memoize((module: Module): readonly Declared[] =>
  Object.entries(KINDS).flatMap(([keyword, kind]) =>
    blocksIn(module, keyword, 2).map(({ file, block }) => {
      const [type = ""] = block.labels;
      const chosen = attributeOf(block.body, "provider")?.value;
      const named = chosen
        ? file.text.slice(chosen.start, chosen.end).replaceAll('"', "")
        : type.split("_")[0];
      const address = [...(keyword === "resource" ? [] : [keyword]), ...block.labels].join(".");
      return { address, kind, type, source: sourceOf(module, named?.split(/[.[]/)[0] ?? ""), file, block };
    }),
  ),
);

/** The source addresses of all the providers that a module needs, whether it lists them or not. */
export function providersOf(module: Module): string[] {
  const configured = blocksIn(module, "provider", 1).map(({ block }) => block.labels[0] ?? "");
  const named = [...requirementsOf(module).keys(), ...configured].map((name) => sourceOf(module, name));
  const all = new Set([...named, ...declaredIn(module).map(({ source }) => source)]);
  return [...all].filter((source) => source !== BUILT_IN);
}
