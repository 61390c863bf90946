import { existsSync, rmSync } from "node:fs";
import { TfmuxError } from "../base/index.js";
import { type CommandOptions, type CommandResult, type Env, runCommand } from "./command.js";
import {
  addToMirror,
  createFolder,
  type Folder,
  type JsonObject,
  mirrorOnlyConfig,
  parseLines,
} from "./files.js";
import type { EngineOptions } from "./pulumi-project.js";

/** Where a project lives, and the engine that it runs. */
export interface TerraformProjectOptions {
  readonly dir: string;
  /** The `tofu` or `terraform` executable. */
  readonly executable: string;
  readonly env?: Env;
}

/** A provider that a configuration requires. */
export interface RequiredProvider {
  readonly version: string;
  /** `HOST/NAMESPACE/TYPE`; by default `registry.terraform.io/hashicorp/` and the local name. */
  readonly source?: string;
  /** Its binary. Leave it out for a provider that is in the project's mirror already. */
  readonly path?: string;
}

/** One stored resource instance. */
export interface TerraformInstance {
  readonly schema_version: number;
  readonly attributes: JsonObject;
  readonly private?: string;
  readonly identity?: JsonObject;
  readonly status?: string;
}

/** A `.tfstate` file. */
export interface TerraformState {
  /** By address, such as `random_pet.a` or `data.local_file.b[0]`. */
  readonly instances: Readonly<Record<string, TerraformInstance>>;
  readonly outputs: JsonObject;
  /** The attributes of the instance at that address; throws if there is none. */
  attributes(address: string): JsonObject;
}

/** A finished engine command. */
export interface TerraformResult extends CommandResult {
  /** What the plan changes, by address: `create`, `update`, `replace`, `delete`, `move`, `import`, `read`. */
  readonly actions: Readonly<Record<string, string>>;
  /** Each as `summary: detail`. */
  readonly warnings: readonly string[];
  readonly errors: readonly string[];
  /** The state after the command. */
  readonly state: TerraformState;
}

/** An OpenTofu or Terraform project whose providers come only from a mirror inside its folder. */
export interface TerraformProject extends Folder {
  /** The filesystem mirror, for `tfmux build --for opentofu --out`. */
  readonly mirror: string;
  /** Runs any command of the engine in the project. */
  run(args: readonly string[], options?: CommandOptions): Promise<CommandResult>;
  /** Requires these providers, by local name, in place of any earlier ones, and runs `init -upgrade`. */
  useProviders(providers: Record<string, RequiredProvider>, options?: CommandOptions): Promise<CommandResult>;
  /** Writes the configuration: text as HCL, an object as JSON syntax. */
  setConfig(config: string | object): void;
  plan(options?: EngineOptions): Promise<TerraformResult>;
  apply(options?: EngineOptions): Promise<TerraformResult>;
  /** Runs `apply -refresh-only`. */
  refresh(options?: EngineOptions): Promise<TerraformResult>;
  destroy(options?: EngineOptions): Promise<TerraformResult>;
  /** The state now. Costs no engine command. */
  state(): TerraformState;
}

interface StateFile {
  outputs?: Record<string, { value: unknown }>;
  resources?: {
    mode: string;
    type: string;
    name: string;
    instances: (TerraformInstance & { index_key?: string | number })[];
  }[];
}

interface Message {
  type: string;
  change?: { resource: { addr: string }; action: string };
  diagnostic?: { severity: string; summary: string; detail: string };
}

function parseState(file: StateFile): TerraformState {
  const instances: Record<string, TerraformInstance> = {};
  for (const { mode, type, name, instances: stored } of file.resources ?? []) {
    for (const instance of stored) {
      const index = instance.index_key === undefined ? "" : `[${JSON.stringify(instance.index_key)}]`;
      instances[`${mode === "data" ? "data." : ""}${type}.${name}${index}`] = instance;
    }
  }
  return {
    instances,
    outputs: Object.fromEntries(Object.entries(file.outputs ?? {}).map(([name, { value }]) => [name, value])),
    attributes(address) {
      const instance = instances[address];
      if (!instance) throw new TfmuxError("not-found", `The state has no ${address}.`);
      return instance.attributes;
    },
  };
}

function parseMessages(stdout: string): Pick<TerraformResult, "actions" | "warnings" | "errors"> {
  const actions: Record<string, string> = {};
  const warnings: string[] = [];
  const errors: string[] = [];
  for (const { type, change, diagnostic } of parseLines<Message>(stdout)) {
    if (type === "planned_change" && change) actions[change.resource.addr] = change.action;
    if (diagnostic) {
      (diagnostic.severity === "error" ? errors : warnings).push(
        `${diagnostic.summary}: ${diagnostic.detail}`,
      );
    }
  }
  return { actions, warnings, errors };
}

/** Sets a project up without running the engine. */
export function createTerraformProject(options: TerraformProjectOptions): TerraformProject {
  const folder = createFolder(options.dir);
  const mirror = createFolder(folder.path("mirror")).dir;
  const env: Env = {
    CHECKPOINT_DISABLE: "1",
    TF_IN_AUTOMATION: "1",
    TF_INPUT: "0",
    TF_PLUGIN_CACHE_DIR: undefined,
    ...options.env,
    TF_CLI_CONFIG_FILE: folder.write("cli.tfrc", mirrorOnlyConfig(mirror)),
  };
  const run: TerraformProject["run"] = (args, more = {}) =>
    runCommand(options.executable, args, { cwd: folder.dir, ...more, env: { ...env, ...more.env } });
  const state = (): TerraformState =>
    parseState(
      existsSync(folder.path("terraform.tfstate")) ? JSON.parse(folder.read("terraform.tfstate")) : {},
    );
  const engine =
    (...command: string[]) =>
    async (more: EngineOptions = {}): Promise<TerraformResult> => {
      const result = await run([...command, "-json", ...(more.args ?? [])], more);
      return { ...result, ...parseMessages(result.stdout), state: state() };
    };

  return {
    ...folder,
    mirror,
    run,
    useProviders(providers, more) {
      const required: JsonObject = {};
      for (const [name, provider] of Object.entries(providers)) {
        const { version, path, source = `registry.terraform.io/hashicorp/${name}` } = provider;
        required[name] = { source, version };
        if (path) addToMirror(mirror, source, version, path);
      }
      folder.write("versions.tf.json", { terraform: { required_providers: required } });
      return run(["init", "-upgrade", "-no-color"], more);
    },
    setConfig(config) {
      const [file, other] =
        typeof config === "string" ? ["main.tf", "main.tf.json"] : ["main.tf.json", "main.tf"];
      rmSync(folder.path(other), { force: true });
      folder.write(file, config);
    },
    plan: engine("plan"),
    apply: engine("apply", "-auto-approve"),
    refresh: engine("apply", "-auto-approve", "-refresh-only"),
    destroy: engine("apply", "-auto-approve", "-destroy"),
    state,
  };
}
