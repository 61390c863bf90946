import { prefixOf } from "../schema/index.js";
import { lowerFirst, pascalCase, upperFirst } from "./names.js";

/** The kinds of type that have a token. If two want the same token, the earlier kind gets it. */
export const NAMED_KINDS = ["resources", "dataSources", "functions", "ephemeralResources"] as const;
export type NamedKind = (typeof NAMED_KINDS)[number];

/** What a default token is made from. */
export interface TokenSource {
  readonly packageName: string;
  readonly kind: NamedKind;
  /** The Terraform-style name that is served. */
  readonly name: string;
  /** The provider's `module`, if it has one. */
  readonly module?: string | undefined;
  /** The prefix of the provider's types. It is used for a function, whose own name has none. */
  readonly prefix?: string | undefined;
}

const DIGITS = ["Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"];

/** The prefix that all the names have, if there is one. */
export function sharedPrefix(names: Iterable<string>): string | undefined {
  let shared: string | undefined;
  for (const name of names) {
    if (!name.includes("_")) continue;
    shared ??= prefixOf(name);
    if (!name.startsWith(`${shared}_`)) return undefined;
  }
  return shared;
}

/** `<package>:<module>/<member>:<Member>`, before any clash with another token is settled. */
export function defaultToken(source: TokenSource): string {
  const { packageName, kind, name } = source;
  const prefix = kind === "functions" ? (source.prefix ?? packageName) : prefixOf(name);
  const module = source.module ?? (prefix === packageName ? "index" : lowerFirst(identifier(prefix)));
  const stem = (kind === "functions" ? "" : pascalCase(name.slice(prefix.length))) || pascalCase(name);
  return formatToken(packageName, module, memberName(source, stem));
}

function memberName({ kind, packageName }: TokenSource, stem: string): string {
  switch (kind) {
    case "resources":
      // Every SDK already has a class of this name.
      return identifier(stem === "Provider" ? `${packageName}_provider` : stem);
    case "dataSources":
      return `get${stem}`;
    case "ephemeralResources":
      return `ephemeral${stem}`;
    case "functions":
      // The engine reserves the name.
      return stem === "Pulumi" ? "pulumiFunction" : lowerFirst(identifier(stem));
  }
}

function identifier(name: string): string {
  return pascalCase(name).replace(
    /^(\d)(.?)/,
    (_, digit: string, next: string) => `${DIGITS[Number(digit)]}${upperFirst(next)}`,
  );
}

function formatToken(packageName: string, module: string, member: string): string {
  return `${packageName}:${module}/${lowerFirst(member)}:${member}`;
}

/** The parts of a token. The module is without its last segment, which names a file in SDKs. */
export function parseToken(token: string): { packageName: string; module: string; member: string } {
  const [packageName = "", path = "", member = ""] = token.split(":");
  return { packageName, module: path.replace(/\/[^/]*$/, ""), member };
}

/** The token of the same module with another member. */
export function withMember(token: string, member: string): string {
  const { packageName, module } = parseToken(token);
  return formatToken(packageName, module, member);
}

/**
 * A key that is equal for tokens that the engine cannot tell apart. It ignores case, and the part after the
 * module's last slash.
 */
export function tokenKey(token: string): string {
  const { packageName, module, member } = parseToken(token);
  return `${packageName}:${module}:${member}`.toLowerCase();
}
