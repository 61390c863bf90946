/** Direct calls to one release of a provider: those that tfmux makes itself, with no engine. */
import { lazy, TfmuxError } from "../../../../base/index.js";
import { formatPath, toPlain, type Value } from "../../../../cty/index.js";
import type { ProviderSchema } from "../../../../schema/index.js";
import {
  type CallName,
  type Diagnosed,
  hasErrors,
  type Request,
  type Response,
  type SubProvider,
} from "../../../../shim/index.js";

/** The calls that cannot write to anything. The edits make no other. */
type ReadOnlyCall = Exclude<CallName, "apply" | "invokeAction">;

/** Makes one call. A failure, even a crash, is returned as an error diagnostic, and the response then has no other field. */
export type AskRelease = <K extends ReadOnlyCall>(
  name: K,
  request: Request<K>,
) => Promise<Partial<Response<K>> & Diagnosed>;

export interface Release {
  readonly version: string;
  schema(): Promise<ProviderSchema>;
  /** A process that is never configured, for schemas and validation. */
  readonly plain: () => SubProvider;
  /** The process that is configured with these settings, and its answer to them. There is one for each set of settings. */
  configured(request: Request<"configure">): Promise<{ provider: SubProvider; response: Diagnosed }>;
  close(): Promise<void>;
}

/** `start` makes a new instance of the release. */
export function openRelease(version: string, start: () => SubProvider): Release {
  const started: SubProvider[] = [];
  const another = (): SubProvider => started[started.push(start()) - 1] as SubProvider;
  const plain = lazy(another);
  const bySettings = new Map<string, ReturnType<Release["configured"]>>();
  return {
    version,
    plain,
    schema: () => plain().schema(),
    configured(request) {
      const key = valueKey(request.config);
      if (!bySettings.has(key)) {
        const provider = another();
        const answered = askProvider(provider)("configure", request);
        bySettings.set(
          key,
          answered.then((response) => ({ provider, response })),
        );
      }
      return bySettings.get(key) as ReturnType<Release["configured"]>;
    },
    close: async () => void (await Promise.all(started.map((provider) => provider.close()))),
  };
}

/** A text that is equal only for equal values. */
export const valueKey = (value: Value): string => JSON.stringify(toPlain(value));

export function askProvider(provider: SubProvider): AskRelease {
  return async (name, request) => {
    try {
      return await provider.call(name, request);
    } catch (error) {
      if (!(error instanceof TfmuxError) || error.code === "cancelled") throw error;
      return { diagnostics: [{ severity: "error", summary: error.message }] } as never;
    }
  };
}

/** Calls the release under these settings. If it refuses them, every call returns that error. */
export function askConfigured(release: Release, config: Value): AskRelease {
  const ready = lazy(() => release.configured({ config }));
  return async (name, request) => {
    const { provider, response } = await ready();
    return hasErrors(response) ? (response as never) : askProvider(provider)(name, request);
  };
}

/** The errors of an answer, each with the names on its path. */
export function errorsOf({ diagnostics }: Diagnosed): { path: string[]; text: string }[] {
  return diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ path = [], summary, detail }) => ({
      path: path.filter((step) => typeof step === "string"),
      text: [formatPath(path.filter((step) => typeof step === "string")), summary, detail]
        .filter(Boolean)
        .join(": "),
    }));
}
