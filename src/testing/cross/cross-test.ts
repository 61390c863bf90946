import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { TfmuxError } from "../../base/index.js";
import { type Env, runCommand } from "../command.js";
import { createFolder } from "../files.js";
import { createPulumiProject } from "../pulumi-project.js";
import {
  type Call,
  createProxy,
  createRecorder,
  type Recorder,
  type Tape,
  toTree,
  wireType,
} from "../recording/index.js";
import { createTerraformProject } from "../terraform-project.js";
import { rulesFor, type Subject } from "./accepted.js";
import {
  type Binary,
  type CaseResources,
  type CaseStep,
  type CrossCase,
  mapValues,
  providerOf,
} from "./case.js";
import { compareByName, compareCalls, type Finding, formatMismatch, type Mismatch } from "./compare.js";
import { createPulumiSide } from "./pulumi-side.js";
import type { Outcome, Side, State, Tfmux } from "./side.js";
import { createTerraformSide } from "./terraform-side.js";

/** The programs that a cross-test runs, and what it compares. */
export interface CrossTestOptions {
  /** The engine whose behaviour counts as correct. Only Terraform carries resource identity. */
  readonly reference: "tofu" | "terraform";
  /** How to run tfmux. By default, only under Pulumi. */
  readonly subjects?: readonly Subject[];
  /** The reference engine's executable. By default, from PATH. */
  readonly engine?: string;
  /** The `pulumi` executable. By default, from PATH. */
  readonly pulumi?: string;
  /** `pulumi-language-yaml`, where it does not lie beside `pulumi`. */
  readonly yamlHost?: string;
  /** The script of the `tfmux` command. By default, this package's. */
  readonly cli?: string;
  /** A `PULUMI_HOME` that has the plugin already. By default, a new one. */
  readonly pulumiHome?: string;
  /** Where to work, and to leave everything for inspection. By default, a temporary folder that is removed. */
  readonly dir?: string;
  readonly env?: Env;
}

/** What the reference did in one step. */
export interface StepRecord {
  readonly calls: readonly Call[];
  /** By resource name, for each that was not left alone. */
  readonly actions: Readonly<Record<string, string>>;
}

/** How tfmux compared with the reference. */
export interface CrossResult {
  /** Empty if they agreed. A subject stops after the first command that fails on one side only. */
  readonly mismatches: readonly Mismatch[];
  /** The mismatches, as text. */
  readonly report: string;
  /** The accepted differences that it met, each in a few words. */
  readonly accepted: readonly string[];
  readonly steps: readonly StepRecord[];
}

interface Played {
  readonly tape: Tape;
  readonly outcome: Outcome;
  readonly states: Record<string, State>;
}

type Providers = Readonly<Record<string, Binary>>;

interface Stage {
  readonly recorder: Recorder;
  readonly withIdentity: boolean;
  /** The same providers behind the recording proxy. */
  proxied(providers: CrossCase["providers"]): Providers;
}

/** Runs the case on one side, a step at a time. */
async function* play(
  testCase: CrossCase,
  side: Side,
  stage: Stage,
  reference?: Played[],
): AsyncGenerator<Played> {
  let providers = stage.proxied(testCase.providers);
  let resources: CaseResources = {};
  await side.useProviders(providers);
  for (const [index, step] of testCase.steps.entries()) {
    const tape = stage.recorder.begin(reference?.[index]?.tape);
    let outcome: Outcome = { ok: true, output: "", actions: {} };
    if (step.do === "outside") {
      await step.change(side.dir);
    } else if (step.do === "apply") {
      resources = step.resources;
      outcome = await side.apply(resources, false);
    } else if (step.do === "switch") {
      providers = { ...providers, ...stage.proxied(step.providers) };
      resources = step.resources ?? resources;
      await side.useProviders(providers);
      outcome = await side.apply(resources, true);
      if (outcome.ok) outcome = { ...(await side.refresh()), actions: outcome.actions };
    } else {
      outcome = await side[step.do]();
    }
    const states = mapValues(
      side.stored(),
      ({ type, schemaVersion, attributes, identity, private: bytes }) => {
        const name = providerOf(type);
        const block = stage.recorder.schemas(name, providers[name]?.version ?? "")?.resources.get(type);
        return {
          type,
          schemaVersion: String(schemaVersion),
          attributes: toTree(attributes, block && wireType(block)),
          private: toTree(Buffer.from(bytes).toString("latin1")),
          ...(stage.withIdentity && { identity: toTree(identity) }),
        };
      },
    );
    yield { tape, outcome, states };
  }
}

async function playReference(testCase: CrossCase, side: Side, stage: Stage): Promise<Played[]> {
  const played: Played[] = [];
  for await (const one of play(testCase, side, stage)) {
    const step = testCase.steps[played.push(one) - 1];
    if (one.outcome.ok === (step?.do === "apply" && step.fails === true)) {
      const how = one.outcome.ok ? "should fail, but succeeds" : "fails";
      throw new TfmuxError("check", `Step ${played.length} ${how} without tfmux.\n${one.outcome.output}`);
    }
  }
  return played;
}

async function playSubject(
  testCase: CrossCase,
  subject: Subject,
  side: Side,
  stage: Stage,
  reference: Played[],
  accepted: Set<string>,
): Promise<Mismatch[]> {
  const mismatches: Mismatch[] = [];
  let step = 0;
  for await (const actual of play(testCase, side, stage, reference)) {
    const expected = reference[step] as Played;
    const add = (findings: Finding[]): void => {
      for (const finding of findings) mismatches.push({ ...finding, step, subject });
    };
    if (expected.outcome.ok !== actual.outcome.ok) {
      const text = ({ ok, output }: Outcome): string => (ok ? "success" : output);
      add(
        compareByName(
          "outcome",
          { "the command": text(expected.outcome) },
          { "the command": text(actual.outcome) },
        ),
      );
      break;
    }
    const before = Object.entries(reference[step - 1]?.states ?? {});
    const replaced = before
      .filter(([name]) => expected.outcome.actions[name] === "replace")
      .map(([, state]) => state);
    const scene = {
      step: testCase.steps[step] as CaseStep,
      reference: expected.tape.calls,
      actual: actual.tape.calls,
      replacing: replaced,
    };
    add(compareCalls(scene.reference, scene.actual, rulesFor(subject, scene), accepted));
    add(compareByName("action", expected.outcome.actions, actual.outcome.actions));
    add(compareByName("state", expected.states, actual.states));
    if (side.views) add(compareByName("outputs", ...side.views(expected.states)));
    step++;
  }
  return mismatches;
}

/**
 * Runs a case through a real engine on the providers themselves, then through tfmux, and compares what the providers
 * received, the actions chosen and the state after each step. Throws if the reference itself cannot run the case.
 */
export async function crossTest(testCase: CrossCase, options: CrossTestOptions): Promise<CrossResult> {
  const dir = realpathSync(options.dir ?? mkdtempSync(join(tmpdir(), "tfmux-cross-")));
  const home = options.pulumiHome ?? join(dir, "pulumi-home");
  // Pulumi would otherwise write the whole stack twice for each resource.
  const env = {
    PULUMI_SKIP_CHECKPOINTS: "true",
    XDG_CACHE_HOME: join(dir, "cache"),
    ...options.env,
    ...testCase.env,
    PULUMI_HOME: home,
  };
  const cli = options.cli ?? join(import.meta.dirname, "cli.cjs");
  const tfmux: Tfmux = {
    run: (args, more) => runCommand(process.execPath, [cli, ...args], { ...more, env }),
    manifest: testCase.manifest,
  };
  const terraform = (name: string, through?: Tfmux): Side =>
    createTerraformSide(
      createTerraformProject({ dir: join(dir, name), executable: options.engine ?? options.reference, env }),
      through,
    );
  const pulumi = async (): Promise<Side> => {
    if (!options.pulumiHome) await tfmux.run(["plugin", "install"]);
    const { pulumi = "pulumi", yamlHost } = options;
    return createPulumiSide(
      createPulumiProject({ dir: join(dir, "pulumi"), pulumi, yamlHost, home, env }),
      tfmux,
      recorder,
    );
  };

  const proxy = createProxy();
  const withIdentity = options.reference === "terraform";
  const recorder = createRecorder(withIdentity);
  const standIns = createFolder(join(dir, "providers"));
  const modules = new Map<string, string>();
  /** Releases are told apart by version, so each module that has none gets its own. */
  const versionOf = (file: string): string =>
    modules.get(file) ?? (modules.set(file, `${modules.size + 1}.0.0`).get(file) as string);
  const proxied: Stage["proxied"] = (providers) =>
    mapValues(providers, (provider, name) => {
      const isModule = "import" in provider;
      const version = isModule ? (provider.version ?? versionOf(provider.import)) : provider.version;
      const command = isModule
        ? [process.execPath, cli, "serve-module", resolve(provider.import), name]
        : [resolve(provider.path)];
      const path = standIns.path(`terraform-provider-${name}_v${version}`);
      proxy.wrap(command, path, recorder.interceptor(name, version));
      return { version, path, config: provider.config };
    });
  const stage = { recorder, withIdentity, proxied };
  try {
    const reference = await playReference(testCase, terraform("reference"), stage);
    const mismatches: Mismatch[] = [];
    const accepted = new Set<string>();
    for (const subject of options.subjects ?? ["pulumi"]) {
      const side = subject === "pulumi" ? await pulumi() : terraform("engine", tfmux);
      mismatches.push(...(await playSubject(testCase, subject, side, stage, reference, accepted)));
    }
    return {
      mismatches,
      accepted: [...accepted].sort(),
      report: mismatches.map(formatMismatch).join("\n"),
      steps: reference.map(({ tape, outcome }) => ({ calls: tape.calls, actions: outcome.actions })),
    };
  } finally {
    proxy.close();
    if (!options.dir) rmSync(dir, { recursive: true, force: true });
  }
}
