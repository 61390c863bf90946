import { TfmuxError } from "../base/index.js";
import { formatPath, type Value } from "../cty/index.js";
import { isSensitivePath, sensitiveTexts } from "../schema/index.js";
import { keepSecrets } from "../secrets/index.js";
import {
  type Diagnostic,
  describeDiagnostic,
  hasErrors,
  type Request,
  type Response,
} from "../shim/index.js";
import { aliasFault, configOf, gapsOf, type Layering } from "./layers.js";
import { describeGap } from "./releases.js";
import type { Member, RoutedCall, SettingNames } from "./types.js";

/** What `Muxer.configure` was given. */
export interface Settings extends Layering {
  readonly aliases: readonly string[];
  readonly terraformVersion: string | undefined;
  readonly names?: SettingNames | undefined;
}

/** Makes calls to one provider, and configures it before the first. */
export interface Connection {
  call<K extends RoutedCall>(name: K, request: Request<K>): Promise<Response<K>>;
  /** Configures the member, and says whether it accepted its configuration. */
  isReady(): Promise<boolean>;
}

/**
 * Connects to a provider. The first call validates its configuration and configures it, and concurrent calls
 * wait for that. If the provider refuses its configuration, every call fails with the reasons. If it did not
 * answer, the next call tries again.
 */
export function connect(member: Member, settings: Settings): Connection {
  let configured: Promise<Diagnostic[]> | undefined;
  function outcome(): Promise<Diagnostic[]> {
    configured ??= configure(member, settings).catch((error: unknown) => {
      configured = undefined;
      throw error;
    });
    return configured;
  }
  const call: Connection["call"] = async (name, request) => {
    const diagnostics = await outcome();
    if (hasErrors({ diagnostics })) {
      // Terraform calls functions without configuring their provider, so they need no credentials.
      if (name === "callFunction") return member.provider.call(name, request);
      throw refusal(
        member,
        diagnostics.map((error) => named(member, error, settings.names)),
      );
    }
    const response = await member.provider.call(name, request);
    const warnings = diagnostics
      .splice(0)
      .map((warning) => describe(member, named(member, warning, settings.names)));
    return warnings.length === 0
      ? response
      : { ...response, diagnostics: [...warnings, ...response.diagnostics] };
  };
  return { call, isReady: async () => !hasErrors({ diagnostics: await outcome() }) };
}

/** Keeps a configuration's sensitive settings out of every message, before a provider can quote them. */
export function keepConfigSecret({ schema }: Member, config: Value): void {
  keepSecrets(sensitiveTexts(schema.provider.block, [config]));
}

async function configure(member: Member, settings: Settings): Promise<Diagnostic[]> {
  const { provider } = member;
  const fault = aliasFault(settings.program, settings.aliases);
  if (fault) return [{ severity: "error", summary: fault }];
  const gaps = gapsOf(member, settings);
  if (gaps.length > 0) return gaps.map((gap) => ({ severity: "error", summary: describeGap(gap) }));
  const { value: config, problems } = configOf(member, settings);
  if (problems.length > 0)
    return problems.map(({ path, reason }) => ({ severity: "error", summary: reason, path }));

  keepConfigSecret(member, config);
  const validated = await provider.call("validateProvider", { config });
  if (hasErrors(validated)) return [...validated.diagnostics];
  const { terraformVersion } = settings;
  const { diagnostics } = await provider.call("configure", {
    config,
    ...(terraformVersion && { terraformVersion }),
  });
  return [...validated.diagnostics, ...diagnostics];
}

/** Rewrites a diagnostic with the program's names for settings, and puts its path at the start of its summary. */
function named(
  member: Member,
  { severity, summary, detail, path = [] }: Diagnostic,
  names?: SettingNames,
): Diagnostic {
  // Map keys are hidden, since it is not known here which maps are secret in the program.
  const shown = path.map((step) => (typeof step === "object" ? { key: "…" } : step));
  const hidden = (at: typeof path): boolean => isSensitivePath(member.schema.provider.block, at);
  const where = path.length === 0 ? "" : `${names?.path(member, shown) || formatPath(shown, hidden)}: `;
  const reword = (text: string): string => names?.text(member, text) ?? text;
  return { severity, summary: where + reword(summary), ...(detail && { detail: reword(detail) }) };
}

/**
 * Prepares a configuration warning to be returned with another call's answer. Its path is dropped, since it
 * is not a path of that resource.
 */
function describe(member: Member, warning: Diagnostic): Diagnostic {
  const summary = `Configuration of the provider "${member.key}": ${warning.summary}`;
  return { severity: warning.severity, summary, ...(warning.detail && { detail: warning.detail }) };
}

function refusal(member: Member, diagnostics: readonly Diagnostic[]): TfmuxError {
  const reasons = diagnostics.filter(({ severity }) => severity === "error").map(describeDiagnostic);
  const { key, release } = member;
  return new TfmuxError(
    "config",
    `The provider "${key}" (${release.address} ${release.version}) could not be configured. Correct its configuration and try again.\n${reasons.join("\n")}`,
  );
}
