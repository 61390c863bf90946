/**
 * Runs a batch of cases as one configuration, on the real OpenTofu, with the providers in this process. The judge knows
 * nothing of how edits are found: it applies the edited code afresh, with other values of the variables, and compares
 * what the provider receives with what it receives from the known edit.
 */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { ProviderBuilder } from "../../src/authoring/index.js";
import { run } from "../../src/base/run.js";
import { loadHcl, parseHcl } from "../../src/hcl/index.js";
import { readShownPlan } from "../../src/rehearsal/plans/from-terraform.js";
import { callsByAddress } from "../../src/rehearsal/remedies/edits/evidence/addresses.js";
import { createRecorder } from "../../src/rehearsal/remedies/edits/evidence/recording.js";
import { openRelease } from "../../src/rehearsal/remedies/edits/evidence/release.js";
import { deriveEdits } from "../../src/rehearsal/remedies/edits/search/derive.js";
import { applyEdits } from "../../src/rehearsal/remedies/edits/source/apply.js";
import type { UnitEvidence } from "../../src/rehearsal/remedies/edits/source/declarations.js";
import { type SubProvider, serveReattached } from "../../src/shim/index.js";
import { tofu } from "../../tools/index.js";
import { type Case, releasesFor } from "./cases.js";
import type { Data } from "./families.js";

const ADDRESS = "registry.opentofu.org/hashicorp/a";
const UNITS = [0, 1];

export interface Verdict {
  readonly one: Case;
  /** `left`: the upgrade is not finished, so no edit is written. */
  readonly outcome: "finished" | "left" | "wrong";
  readonly text: string;
  readonly why?: string | undefined;
}

type Texts = ReadonlyMap<Case, string>;

export async function runBatch(cases: readonly Case[]): Promise<Verdict[]> {
  const [engine, top] = [await tofu(), mkdtempSync(join(tmpdir(), "tfmux-edits-"))];
  let log = new Map<string, string[]>();
  const [before, after] = releasesFor(cases, (type, what) =>
    log.set(type, [...(log.get(type) ?? []), JSON.stringify(what)]),
  );
  const caseIn = (text = ""): Case | undefined => cases.find(({ type }) => type === /a_t\d+/.exec(text)?.[0]);

  function folderOf(texts: Texts, values: number, state?: Data): string {
    const dir = mkdtempSync(join(top, "f"));
    for (const [{ file }, text] of texts) writeFileSync(join(dir, file), text);
    const has = (name: string): boolean => texts.has(caseIn(name) as Case);
    writeFileSync(
      join(dir, "terraform.tfvars.json"),
      JSON.stringify(Object.assign({}, ...[...texts.keys()].map(({ variables }) => variables[values]))),
    );
    if (!state) return dir;
    const resources = state.resources.filter(({ type, name }: Data) => has(`${type}.${name}`));
    const outputs = Object.fromEntries(Object.entries(state.outputs).filter(([name]) => has(name)));
    writeFileSync(join(dir, "terraform.tfstate"), JSON.stringify({ ...state, resources, outputs }));
    return dir;
  }

  async function command(
    cwd: string,
    provider: () => SubProvider,
    ...args: string[]
  ): Promise<{ ok: boolean; out: string }> {
    const server = await serveReattached(async () => provider(), { isPrivate: true });
    const env = {
      TF_REATTACH_PROVIDERS: JSON.stringify({ [ADDRESS]: server.entry }),
      CHECKPOINT_DISABLE: "1",
      TF_CLI_CONFIG_FILE: devNull,
    };
    const { ok, stdout, stderr } = await run(engine, args, { cwd, env }).finally(server.close);
    return { ok, out: ok ? stdout.toString() : stdout + stderr };
  }
  const messagesIn = (out: string): Data[] =>
    out.split("\n").flatMap((line) => (line.startsWith("{") ? JSON.parse(line) : []));
  const stateIn = (dir: string): Data => JSON.parse(readFileSync(join(dir, "terraform.tfstate"), "utf8"));
  const APPLY = ["apply", "-auto-approve", "-json", "-lock=false"];

  /** Runs the engine until it ends well, without the cases that its errors name. Gives each case that it dropped. */
  async function sifting(
    texts: Map<Case, string>,
    folder: () => string,
    release: ProviderBuilder<Data>,
    args: string[],
  ) {
    const dropped = new Map<Case, string>();
    for (;;) {
      log = new Map();
      const dir = folder();
      const { ok, out } = await command(dir, () => release.create(), ...args);
      if (ok) return { dir, messages: messagesIn(out), dropped };
      const size = texts.size;
      for (const { diagnostic } of messagesIn(out).filter((one) => one.diagnostic?.severity === "error")) {
        const one = caseIn(JSON.stringify([diagnostic.range?.filename, diagnostic]));
        if (one && texts.delete(one)) dropped.set(one, `${diagnostic.summary}: ${diagnostic.detail}`);
      }
      if (texts.size === size) throw new Error(out.slice(-3000));
    }
  }

  /** What the provider receives from each case, and the case's output, in a first apply. */
  async function afresh(given: Texts, values: number): Promise<Map<Case, string>> {
    const texts = new Map(given);
    const { dir, dropped } = await sifting(texts, () => folderOf(texts, values), after, APPLY);
    const { outputs } = stateIn(dir);
    return new Map([
      ...dropped,
      ...[...texts.keys()].map(
        (one) => [one, JSON.stringify([log.get(one.type)?.sort(), outputs[one.type]?.value])] as const,
      ),
    ]);
  }

  try {
    await loadHcl();
    const formatted = folderOf(new Map(cases.map((one) => [one, one.source])), 0);
    await run(engine, ["fmt"], { cwd: formatted });
    const sources: Texts = new Map(
      cases.map((one) => [one, readFileSync(join(formatted, one.file), "utf8")]),
    );
    const [old, next] = [
      openRelease("1.0.0", () => before.create()),
      openRelease("2.0.0", () => after.create()),
    ];
    const modules = [
      {
        key: "",
        localNames: ["a"],
        files: [...sources].map(([{ file }, text]) => parseHcl(text, file)),
      },
    ];
    const [states, units]: [Data[], UnitEvidence[]] = [[], []];
    for (const values of UNITS) {
      const [dir, recorder] = [folderOf(sources, values), createRecorder(old)];
      const applied = await command(dir, () => before.create(), ...APPLY);
      if (!applied.ok)
        throw new Error(
          applied.out
            .split("\n")
            .filter((line) => line.includes('"error"'))
            .slice(0, 3)
            .join("\n"),
        );
      states.push(stateIn(dir));
      await command(dir, recorder.connect, "plan", "-out=plan", "-lock=false");
      const plan = readShownPlan((await command(dir, recorder.connect, "show", "-json", "plan")).out);
      const settings = recorder.calls.filter(({ mode }) => mode === "provider");
      units.push({
        address: ADDRESS,
        before: old,
        after: next,
        modules,
        settings,
        calls: callsByAddress(recorder.calls, plan, ADDRESS),
      });
    }

    const derived = await deriveEdits(units);
    const { files } = applyEdits(derived.edits);
    const edited: Texts = new Map([...sources].map(([one, text]) => [one, files.get(one.file) ?? text]));
    // The engine's proof: an edit is written only if the plan is empty in both units.
    const proven = new Map(edited);
    const reasons = new Map<Case, string>();
    for (const values of UNITS) {
      const { messages, dropped } = await sifting(
        proven,
        () => folderOf(proven, values, states[values]),
        after,
        ["plan", "-json", "-lock=false"],
      );
      for (const [one, why] of dropped) reasons.set(one, why);
      const changed = messages.flatMap(({ type, change, outputs = {} }) => [
        ...(type === "planned_change" && change.action !== "move" ? [change.resource.addr] : []),
        ...Object.keys(outputs).filter((name) => outputs[name].action !== "noop"),
      ]);
      for (const name of changed) proven.delete(caseIn(name) as Case);
    }

    const wrong = new Map<Case, string>();
    const judged = new Map([...proven].filter(([one]) => one.known));
    for (const [one, text] of proven) {
      if (one.known) continue;
      if (text === sources.get(one)) proven.delete(one);
      else wrong.set(one, "No edit is right here.");
    }
    for (const values of [2, 3]) {
      const [ours, theirs] = [
        await afresh(judged, values),
        await afresh(new Map([...judged.keys()].map((one) => [one, one.known ?? ""])), values),
      ];
      for (const [one, got] of ours)
        if (got !== theirs.get(one) || !got.startsWith("["))
          wrong.set(one, `${got}\nbut the known edit gives\n${theirs.get(one)}`);
    }
    const { stdout } = await run(engine, ["fmt", "-check"], { cwd: folderOf(proven, 0) });
    for (const file of stdout.toString().split("\n").filter(Boolean))
      wrong.set(caseIn(basename(file)) as Case, "fmt no longer accepts it.");

    return cases.map((one) => {
      const question = derived.questions.find(({ file }) => file.path === one.file);
      const why =
        wrong.get(one) ??
        (question
          ? `${question.reason}. ${question.nearest?.objections[0]?.reason ?? ""}`
          : reasons.get(one));
      return {
        one,
        text: edited.get(one) ?? "",
        why,
        outcome: wrong.has(one) ? "wrong" : proven.has(one) ? "finished" : "left",
      };
    });
  } finally {
    rmSync(top, { recursive: true, force: true });
  }
}
