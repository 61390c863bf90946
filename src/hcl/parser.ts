/** Loads tree-sitter's parser of HCL, and works around the few valid spellings that its grammar rejects. */
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { Language, type Node, Parser } from "web-tree-sitter";
import { lazy } from "../base/index.js";
import { requireWasm } from "../base/wasm.js";

/** The parser's runtime and its grammar. The build copies both beside the command's bundle. */
export const WASM_FILES = [
  "web-tree-sitter/web-tree-sitter.wasm",
  "@tree-sitter-grammars/tree-sitter-hcl/tree-sitter-hcl.wasm",
] as const;

function readWasm(name: string): Buffer {
  const carried = join(import.meta.dirname, basename(name));
  return readFileSync(existsSync(carried) ? carried : createRequire(import.meta.url).resolve(name));
}

let parser: Parser | undefined;

/** Has to be awaited once before anything is parsed. */
export const loadHcl = lazy(async (): Promise<void> => {
  requireWasm("read HCL");
  const [runtime, grammar] = WASM_FILES;
  await Parser.init({ wasmBinary: readWasm(runtime) });
  parser = new Parser().setLanguage(await Language.load(readWasm(grammar)));
});

function parse(text: string): Node {
  const tree = parser?.parse(text);
  if (!tree) throw new Error("loadHcl() has to finish before HCL is parsed.");
  return tree.rootNode;
}

/**
 * The syntax tree of a file in HCL's native syntax. The grammar rejects numbers such as `1e3` and heredoc markers that
 * are not ASCII, so it is given other characters in their place. Take text from the file by range, never from a node.
 */
export function parseNative(text: string): Node {
  return parse(
    text
      .replace(/^\ufeff/, " ")
      .replace(/[^\0-\x7f]/g, "Z")
      .replace(/\b\d+[eE][+-]?\d/g, (number) => "0".repeat(number.length)),
  );
}

/** How far the offsets in a tree of `parseJson` lie ahead of those in its text. */
export const JSON_SHIFT = 2;

/** The syntax tree of `x=JSON`. Once its strings and numbers are blanked out, JSON is an HCL expression. */
export function parseJson(text: string): Node {
  const blanked = text
    .replace(/^\ufeff/, " ")
    .replace(/"(?:[^"\\]+|\\.)*"|-?\d[\d.eE+-]*/g, (token) =>
      token.startsWith('"') ? `"${"a".repeat(token.length - 2)}"` : "0".repeat(token.length),
    );
  return parse(`x=${blanked}`);
}
