import { resolve } from "node:path";
import { moduleProvider } from "../../authoring/index.js";
import { didYouMean, TfmuxError } from "../../base/index.js";
import { fromPlain, type ObjectValue } from "../../cty/index.js";
import {
  createMuxer,
  type Member,
  type Muxer,
  type RoutedCall,
  type Target,
  TOP_LEVEL,
} from "../../muxer/index.js";
import { createBinaryProvider, type Request, type SubProvider } from "../../shim/index.js";
import type { LifecycleCase, TestedProvider } from "./case.js";

async function muxerOf(key: string, given: TestedProvider, beneath?: Muxer): Promise<Muxer> {
  let provider: SubProvider;
  if (typeof given === "string") {
    provider = createBinaryProvider({ name: key, executable: async () => resolve(given) });
  } else {
    const module = moduleProvider(given, key);
    if (module.faults?.length) throw new TfmuxError("check", module.faults.join("\n"));
    const [wrapped] = beneath?.members.values() ?? [];
    if (module.wraps !== undefined && !wrapped)
      throw new TfmuxError(
        "usage",
        `This is a patch of "${module.wraps}". Give that provider as \`patched\`.`,
      );
    const call = (name: RoutedCall, request: Request<RoutedCall>): unknown =>
      beneath?.call(wrapped as Member, name, request);
    provider = module.create(wrapped && { schema: wrapped.schema, call: call as SubProvider["call"] });
  }
  const release = { address: `tfmux.local/test/${key}`, version: "0.0.0", fingerprint: "test" };
  try {
    return createMuxer({
      members: [{ key, configKey: TOP_LEVEL, release, provider, schema: await provider.schema() }],
    });
  } catch (error) {
    await provider.close();
    throw error;
  }
}

/** Runs `use` on the case's resource type, with its provider configured, and closes the provider afterwards. */
export async function withTarget<T>(
  testCase: LifecycleCase,
  use: (target: Target) => Promise<T>,
): Promise<T> {
  const { type, patched, providerConfig = {} } = testCase;
  const key = type.split("_", 1)[0] as string;
  const beneath = patched === undefined ? undefined : await muxerOf(key, patched);
  let muxer: Muxer | undefined;
  try {
    muxer = await muxerOf(key, testCase.provider, beneath);
    const config = fromPlain(providerConfig) as ObjectValue;
    const [fault] = (beneath ?? muxer).checkConfig(config).filter(({ severity }) => severity === "error");
    if (fault)
      throw new TfmuxError("config", `In providerConfig, ${fault.path?.join(".")}: ${fault.summary}`);
    (beneath ?? muxer).configure(config);
    const target = muxer.target("resources", type);
    if (target) return await use(target);
    const names = [...muxer.targets("resources")].map(({ name }) => name);
    throw new TfmuxError("not-found", `The provider has no resource ${type}.${didYouMean(type, names)}`);
  } finally {
    await Promise.all([muxer?.close(), beneath?.close()]);
  }
}
