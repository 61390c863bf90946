import * as z from "zod";
import { didYouMean } from "../base/index.js";
import { mapOptions, type OptionForm, POLICIES, type TypeOptions } from "../muxer/index.js";

/** A map that has only these keys. The error for any other key suggests the most similar one. */
function keys<T extends z.ZodRawShape>(shape: T): z.ZodObject<T, z.core.$strict> {
  const known = Object.keys(shape);
  const unknownKey = (key: string): string =>
    `there is no such key.${didYouMean(key, known) || ` The keys here are ${known.join(", ")}.`}`;
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys" ? issue.keys.map(unknownKey).join("\n") : undefined,
  });
}

const text = (pattern: RegExp, expected: string): z.ZodString =>
  z.string().regex(pattern, `expected ${expected}.`);

/** The package names that Pulumi accepts, and that every SDK language can use in an identifier. */
export const PACKAGE_NAME = /^[A-Za-z][A-Za-z0-9_-]{0,99}$/;

const name = text(PACKAGE_NAME, "an ASCII letter followed by letters, digits, _ or -");
const key = text(
  /^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u,
  "a letter or digit followed by letters, digits, _, . or -",
);
const typeName = text(/^[A-Za-z0-9][A-Za-z0-9_-]*$/, "a Terraform name, such as random_pet");
const token = text(/^[\w-]+:[\w./-]+:\w+$/, "a token, such as acme:names/pet:Pet");
const versionText = z.union([z.string(), z.number()], "expected a version.");
const filePath = text(/^[^\0]+$/, "a path");
const policy = z.enum(POLICIES);
const config = z.record(z.string(), z.unknown());

/** Accepts one of `words`, or a release as `tfmux check` shows it: a version, or the start of a file's hash. */
function releaseOr(...words: string[]): z.ZodType<string> {
  const expected = [
    ...words,
    `${words.length > 0 ? "or " : ""}the full version of one release, such as 6.46.0`,
  ].join(", ");
  const release = "(\\d+\\.\\d+\\.\\d+|(dev-)?[0-9a-f]{12})([-+][\\w.+-]+)?";
  // YAML reads a hash that has only digits as a number.
  const digits = z.int().min(1e11).lt(1e12).transform(String);
  return z.union(
    [text(new RegExp(`^(${[...words, release].join("|")})$`), expected), digits],
    `expected ${expected}.`,
  );
}

const provider = keys({
  source: z.string().optional().describe("A registry address: [HOST/]NAMESPACE/TYPE."),
  version: versionText
    .optional()
    .describe("A Terraform version constraint for `source`, or one release for `plugin`."),
  plugin: name
    .optional()
    .describe("A static Pulumi package, such as aws. With no `version`, the release that the SDK asks for."),
  sdk: versionText
    .optional()
    .describe("For `plugin`: a semver range. Only resources of such an SDK are pinned to this release."),
  renamed: z
    .record(z.string(), z.string())
    .optional()
    .describe(
      "For `plugin`: provider settings that have another name in the SDK, as `own name: SDK's name`.",
    ),
  pluginDownloadURL: z.string().optional().describe("For `plugin`: the server that has its releases."),
  path: filePath.optional().describe("A provider binary, relative to this file."),
  import: filePath.optional().describe("A TypeScript or JavaScript provider, relative to this file."),
  address: z
    .string()
    .optional()
    .describe("The registry address of a `path` or `import` provider, for moves."),
  module: text(/^[A-Za-z]\w*([/-]\w+)*$/, "a module, such as storage or aws/v5")
    .optional()
    .describe("The module of its tokens."),
  configKey: text(/^[a-z][a-z0-9_]*$/, "a Terraform name, such as aws_v5, or index")
    .optional()
    .describe("The key that holds its configuration; `index` is the top level."),
  config: config
    .nullish()
    .describe("Its base settings, under Terraform names. Aliases and programs can override them."),
  policy: policy.optional().describe("How the program's settings are merged with the manifest's."),
  main: z
    .boolean()
    .optional()
    .describe("Settings are written for this release of the provider, rather than for the newest."),
  adoptedFrom: releaseOr()
    .optional()
    .describe("The provider version that wrote the state before you used tfmux."),
  without: z
    .array(text(/^[a-z]\w*(\.[a-z]\w*)*$/, "a Terraform name, such as retry_mode or proxy.user"))
    .optional()
    .describe("Settings that other releases of this provider get, and this one is meant to run without."),
});

const routing = {
  provider: key.optional().describe("The provider that serves it."),
  type: typeName.optional().describe("Makes this a clone of that type."),
  exclude: z.boolean().optional().describe("Do not serve it."),
};

const FORMS: Record<OptionForm, z.ZodType> = {
  flag: z.boolean(),
  stopOrAllow: releaseOr("error", "allow"),
  holdOrAllow: releaseOr("hold", "allow"),
  token,
  tokens: z.array(token),
  types: z.array(typeName),
  versions: z.record(text(/^(0|[1-9]\d{0,8})$/, "a schema version"), z.int().nonnegative()),
  renames: z.record(
    text(/^[a-z]\w*(\.[a-z]\w*)*$/, "a Terraform name, such as account_id or rule.port"),
    text(/^[a-z]\w*$/, "a Terraform name without the blocks around it, such as owner"),
  ),
};

type WrittenOptions = Omit<TypeOptions, "schemaVersions"> & { schemaVersions?: Record<string, number> };

const options = mapOptions<z.ZodType>((form, help) =>
  (typeof form === "string" ? FORMS[form] : z.enum(form)).optional().describe(help),
) as { [K in keyof WrittenOptions]-?: z.ZodOptional<z.ZodType<NonNullable<WrittenOptions[K]>>> };

const naming = { token: options.token, previousTokens: options.previousTokens };
const resourceRule = keys({ ...routing, ...options });

function rules<T extends z.ZodType>(
  rule: T,
  what: string,
): z.ZodOptional<z.ZodNullable<z.ZodRecord<z.ZodString, T>>> {
  const pattern = text(
    /^[A-Za-z0-9*][A-Za-z0-9_*-]*(:[\w./*:-]+)?$/,
    "a Terraform name, in which * stands for any text",
  );
  return z
    .record(pattern, rule)
    .nullish()
    .describe(`Rules for ${what}, by name or pattern. The most specific wins.`);
}

const alias = keys({
  provider: key.optional().describe("Under this alias, the provider that serves every type that it offers."),
  policy: policy.optional().describe("How the alias's settings are merged with each provider's `config`."),
  config: z.record(key, config).nullish().describe("Configuration by provider, under Terraform names."),
});

/** The manifest as it is written. */
export const manifestSchema = keys({
  $schema: z.string().optional().describe("Where an editor finds this schema."),
  name: name.describe("The package's name."),
  version: versionText.describe("The package's version."),
  pluginDownloadURL: text(
    /^(https?|github|gitlab):\/\/[^\s@/]+(\/\S*)?$/,
    "an https://, github:// or gitlab:// URL with no password in it",
  )
    .optional()
    .describe("Where Pulumi downloads the plugin that `tfmux build --for pulumi --zip` writes."),
  providers: z
    .record(key, provider)
    .describe("The providers. Each has exactly one of source, path, import and plugin."),
  resources: rules(resourceRule, "resources"),
  dataSources: rules(keys({ ...routing, ...naming, upgradeOutputs: options.upgradeOutputs }), "data sources"),
  functions: rules(keys({ ...routing, ...naming }), "functions"),
  ephemeralResources: rules(keys(routing), "ephemeral resources"),
  actions: rules(keys(routing), "actions"),
  aliases: z
    .record(key, alias)
    .nullish()
    .describe("Provider aliases, picked by the `tfmuxAlias` configuration key."),
  checks: z
    .enum(["off", "warn", "error"])
    .default("error")
    .describe(
      "What happens when a provider makes an invalid plan, or applies something that it did not plan.",
    ),
  shareTypes: z
    .boolean()
    .default(true)
    .describe("Whether equal nested types of very large resources share one token."),
});

export type Written = z.output<typeof manifestSchema>;
export type WrittenProvider = z.output<typeof provider>;
export type WrittenRule = z.output<typeof resourceRule>;

/** The manifest's JSON Schema, for editors. */
export function manifestJsonSchema(): Record<string, unknown> {
  return { title: "tfmux manifest", ...z.toJSONSchema(manifestSchema, { io: "input", target: "draft-7" }) };
}
