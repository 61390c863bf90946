/** The errors and warnings that an engine prints with `-json`, tied to the root's files and types. */
import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { groupBy } from "../../../base/group-by.js";
import { lazy } from "../../../base/index.js";
import type { RunResult } from "../../../base/run.js";
import { STOP_SUMMARY } from "../../../gate/index.js";
import { blockOf } from "../../plans/from-terraform.js";
import type { Diagnostic, Location, Plan, TypeName } from "../../plans/plan.js";
import { uniqueTypes } from "../../plans/suspects.js";
import { blocksIn, type Module } from "./modules.js";
import { type Declared, declaredIn, sourceOf } from "./requirements.js";
import { sensitiveExpressions } from "./sensitive.js";
import type { Workdir } from "./workdir.js";

interface Printed {
  readonly severity: string;
  readonly summary: string;
  readonly detail: string;
  readonly address?: string;
  readonly range?: { readonly filename: string; readonly start: { readonly line: number } };
  readonly snippet?: {
    readonly context?: string | null;
    readonly code: string;
    readonly highlight_start_offset: number;
    readonly highlight_end_offset: number;
  };
}

const REFERENCE = /(?<![\w.])(?:(data|ephemeral)\.)?(\w+)\.[\w-]+(?:\[[^\]]*\])?(?:\.[\w-]+)*/g;
const FUNCTION = /provider::([\w-]+)::(\w+)/g;

export interface Diagnostics {
  /** The errors and warnings of one of the engine's commands. A command that failed always has at least one error. */
  read(ran: RunResult, workdir: Workdir, prefix: string): Pick<Plan, "errors" | "warnings">;
  locate(address: string): Location | undefined;
}

/** `addressOf` gives a provider's full address for its source. */
export function diagnosticsOf(
  modules: readonly Module[],
  addressOf: (source: string) => string,
): Diagnostics {
  const typeOf = ({ kind, type, source }: Declared): TypeName => ({
    kind,
    type,
    provider: addressOf(source),
  });
  const declared = lazy(() =>
    modules.flatMap((module) =>
      declaredIn(module).map((one) => ({
        ...one,
        full: [module.address, one.address].filter(Boolean).join("."),
      })),
    ),
  );
  // Where an override file declares the same address, the original block wins, since it is the more useful one to point
  // at.
  const byAddress = lazy(
    () =>
      new Map(
        declared()
          .toReversed()
          .map((one) => [one.full, one]),
      ),
  );
  const byLocalAddress = lazy(() => new Map(groupBy(declared(), ({ address }) => [address])));
  const outputs = lazy(() => modules.flatMap((module) => blocksIn(module, "output", 1)));
  const outputsByName = lazy(() => new Map(groupBy(outputs(), ({ block }) => block.labels)));
  const isSensitive = lazy(() => sensitiveExpressions(modules));
  const isEphemeral = lazy(() => sensitiveExpressions(modules, ["ephemeral"]));

  /**
   * The block that contains a line, if there is exactly one. Errors in .tf.json files give a line and name no block.
   */
  function blockAt(location: Location | undefined): ReturnType<typeof declared>[number] | undefined {
    const around = declared().filter(({ file, block: { line, start, end } }) => {
      if (file.path !== location?.file || line > location.line) return false;
      return location.line < line + file.text.slice(start, end).split("\n").length;
    });
    return new Set(around.map(({ address }) => address)).size === 1 ? around[0] : undefined;
  }

  function referredIn(code: string): { text: string; of: TypeName }[] {
    const resources = [...code.matchAll(REFERENCE)].flatMap(([text, mode]) => {
      const local = text
        .replace(/\[.*/, "")
        .split(".")
        .slice(0, mode ? 3 : 2)
        .join(".");
      return (byLocalAddress().get(local) ?? []).slice(0, 1).map((one) => ({ text, of: typeOf(one) }));
    });
    const functions = [...code.matchAll(FUNCTION)].map(([text, name = "", type = ""]) => ({
      text,
      of: { kind: "functions", type, provider: addressOf(sourceOf(modules[0] as Module, name)) } as const,
    }));
    return [...resources, ...functions];
  }

  function diagnostic(printed: Printed, workdir: Workdir, prefix: string): Diagnostic {
    const { summary, detail, range, snippet } = printed;
    const location = range && {
      file: workdir.original(resolve(workdir.dir, range.filename)).path,
      line: range.start.line,
    };
    const [, keyword, ...labels] =
      /^(\w+) "([^"]+)"(?: "([^"]+)")?/.exec(snippet?.context ?? snippet?.code ?? "") ?? [];
    const local = [...(keyword === "resource" ? [] : [keyword]), ...labels].join(".");
    const named = printed.address ?? /^Resource (?:instance )?(\S+) has /.exec(detail)?.[1];
    const alike = byLocalAddress().get(local) ?? [];
    const own =
      byAddress().get(blockOf(named ?? "")) ??
      alike.find(({ file }) => file.path === location?.file) ??
      alike[0] ??
      blockAt(location);

    const { code = "", highlight_start_offset: start = 0, highlight_end_offset: end = 0 } = snippet ?? {};
    const [marked = "", before = ""] = [
      [start, end],
      [0, end],
    ].map(([from, to]) => Buffer.from(code).subarray(from, to).toString());
    // An error about an output highlights only the first line of its block, so the whole block is searched for
    // references.
    const output =
      keyword === "output" && !code.includes("=") ? outputsByName().get(labels[0] ?? "") : undefined;
    const block = output?.find(({ file }) => file.path === location?.file);
    const referred = block
      ? referredIn(block.file.text.slice(block.block.start, block.block.end))
      : // What a provider says is about the block that it names, wherever the value came from.
        printed.address || /^Unsupported (argument|block)|^Extraneous JSON/.test(summary)
        ? []
        : referredIn(before).slice(-1);
    // A provider's message about a whole block may quote any of its arguments. The gate's own messages never do.
    const isAboutBlock =
      own && printed.address && /^(resource|data|ephemeral) /.test(marked) && summary !== STOP_SUMMARY;
    const mayQuote =
      isSensitive()(marked) ||
      (isAboutBlock && isEphemeral()(own.file.text.slice(own.block.start, own.block.end)));
    const said = mayQuote
      ? `The message about \`${marked}\` is not shown, since it may quote a sensitive value. The engine's own plan shows it.`
      : [summary, detail].filter(Boolean).join(": ");
    const source =
      block && referred.length > 0 ? `\nIt refers to ${referred.map(({ text }) => text).join(", ")}.` : "";
    return {
      message: stripVTControlCharacters(said + source).replaceAll(prefix, ""),
      address: named ?? own?.full ?? (keyword === "output" ? `output.${labels[0]}` : undefined),
      of: own && typeOf(own),
      refersTo: uniqueTypes(referred.map(({ of }) => of)),
      location,
    };
  }

  return {
    read({ ok, stdout, stderr }, workdir, prefix) {
      const all: Printed[] = stdout
        .toString()
        .split("\n")
        .filter((line) => line.startsWith("{") && line.includes('"type":"diagnostic"'))
        .map((line) => JSON.parse(line).diagnostic);
      const of = (severity: string): Diagnostic[] =>
        all.filter((one) => one.severity === severity).map((one) => diagnostic(one, workdir, prefix));
      const errors = of("error");
      if (!ok && errors.length === 0)
        errors.push({
          message: stderr.replaceAll(prefix, "") || "The engine failed, and did not say why.",
          refersTo: [],
        });
      return { errors, warnings: of("warning") };
    },
    locate(address) {
      const own = modules[0]?.files ?? [];
      const output = address.startsWith("output.")
        ? outputsByName().get(address.slice("output.".length))
        : undefined;
      const found = output?.find(({ file }) => own.includes(file)) ?? byAddress().get(blockOf(address));
      return found && { file: found.file.path, line: found.block.line };
    },
  };
}
