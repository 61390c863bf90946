import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type CommandOptions, type CommandResult, type Env, runCommand } from "./command.js";
import { createFolder, type Folder, type JsonObject, link } from "./files.js";
import { type PulumiEvents, parseEvents } from "./pulumi-events.js";
import { encryptionSalt, PASSPHRASE, parseCheckpoint, type StackState } from "./pulumi-state.js";

/** Where a project lives, and the programs that it runs. */
export interface PulumiProjectOptions {
  readonly dir: string;
  /** The `pulumi` executable. */
  readonly pulumi: string;
  /** `pulumi-language-yaml`, where it does not lie beside `pulumi`. */
  readonly yamlHost?: string;
  /** `PULUMI_HOME`, which holds the plugins. */
  readonly home: string;
  readonly env?: Env;
}

/** How to run one engine command. */
export interface EngineOptions extends CommandOptions {
  /** More arguments, such as `--refresh`. */
  readonly args?: readonly string[];
}

/** A finished engine command. */
export interface PulumiResult extends CommandResult, PulumiEvents {
  /** The stack after the command, with secrets opened. */
  readonly state: StackState;
  /** The program's outputs after the command, with secrets opened. */
  readonly outputs: JsonObject;
}

/** A YAML project named `test` with one stack, `test`, on a file backend inside its folder. */
export interface PulumiProject extends Folder {
  /** The variables that every command gets. */
  readonly env: Env;
  /** Runs any `pulumi` command in the project. */
  pulumi(args: readonly string[], options?: CommandOptions): Promise<CommandResult>;
  /** Writes `tfmux.yaml` and runs `pulumi package add` on it. */
  useManifest(manifest: string | object, options?: CommandOptions): Promise<CommandResult>;
  /** Writes the program: `resources`, `variables`, `outputs`. */
  setProgram(program: string | object): void;
  /** Replaces the stack's configuration, such as `{"acme:region": "north"}`. */
  setConfig(config: JsonObject): void;
  /** Runs `up` with no preview before it. */
  up(options?: EngineOptions): Promise<PulumiResult>;
  preview(options?: EngineOptions): Promise<PulumiResult>;
  refresh(options?: EngineOptions): Promise<PulumiResult>;
  destroy(options?: EngineOptions): Promise<PulumiResult>;
  /** Runs `pulumi import`, unprotected; the generated code is in `stdout`. */
  import(options: EngineOptions): Promise<PulumiResult>;
  /** The stack now, with secrets opened. Costs no engine command. */
  state(): StackState;
  /** The checkpoint as it lies on disk, to search for what must not be there. */
  checkpoint(): string;
  /** The text of `stack export --show-secrets`. */
  exportStack(): Promise<string>;
  importStack(deployment: string | object): Promise<CommandResult>;
}

const CHECKPOINT = ".state/.pulumi/stacks/test/test.json";

/** Sets a project up without running the engine: the empty stack is written directly. */
export function createPulumiProject(options: PulumiProjectOptions): PulumiProject {
  const folder = createFolder(options.dir);
  const host = join(options.home, "plugins", "language-yaml-v1.36.0", "pulumi-language-yaml");
  if (options.yamlHost) link(options.yamlHost, host);
  const env: Env = {
    PATH: [dirname(options.pulumi), process.env.PATH].join(delimiter),
    PULUMI_HOME: options.home,
    PULUMI_BACKEND_URL: pathToFileURL(folder.path(".state")).href,
    PULUMI_STACK: "test",
    PULUMI_CONFIG_PASSPHRASE: PASSPHRASE,
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_DISABLE_REGISTRY_RESOLVE: "true",
    PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true",
    PULUMI_DEBUG_COMMANDS: "true",
    NO_COLOR: "1",
    ...options.env,
  };
  const setConfig = (config: JsonObject): void => {
    folder.write("Pulumi.test.yaml", { encryptionsalt: encryptionSalt(), config });
  };
  folder.write("Pulumi.yaml", "name: test\nruntime: yaml\n");
  folder.write("Main.yaml", "resources: {}\n");
  folder.write(".state/.pulumi/meta.yaml", "version: 1\n");
  folder.write(CHECKPOINT, { version: 3, checkpoint: { stack: "organization/test/test" } });
  setConfig({});

  const pulumi: PulumiProject["pulumi"] = (args, more = {}) =>
    runCommand(options.pulumi, ["--non-interactive", ...args], {
      cwd: folder.dir,
      ...more,
      env: { ...env, ...more.env },
    });
  const checkpoint = (): string => folder.read(CHECKPOINT);
  const engine =
    (...command: string[]) =>
    async (more: EngineOptions = {}): Promise<PulumiResult> => {
      const log = folder.write(".state/events.jsonl", "");
      const result = await pulumi(
        [...command, "--stack=test", `--event-log=${log}`, ...(more.args ?? [])],
        more,
      );
      const state = parseCheckpoint(checkpoint());
      return { ...result, ...parseEvents(folder.read(".state/events.jsonl")), state, outputs: state.outputs };
    };

  return {
    ...folder,
    env,
    pulumi,
    useManifest(manifest, more) {
      folder.write("tfmux.yaml", manifest);
      return pulumi(["package", "add", "tfmux", "./tfmux.yaml"], more);
    },
    setProgram: (program) => void folder.write("Main.yaml", program),
    setConfig,
    up: engine("up", "--yes", "--skip-preview"),
    preview: engine("preview"),
    refresh: engine("refresh", "--yes", "--skip-preview"),
    destroy: engine("destroy", "--yes", "--skip-preview"),
    import: engine("import", "--yes", "--skip-preview", "--protect=false"),
    state: () => parseCheckpoint(checkpoint()),
    checkpoint,
    exportStack: async () => (await pulumi(["stack", "export", "--stack=test", "--show-secrets"])).stdout,
    importStack: (deployment) =>
      pulumi(["stack", "import", "--stack=test", "--file", folder.write(".state/import.json", deployment)]),
  };
}
