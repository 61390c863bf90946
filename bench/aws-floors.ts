/** What the AWS scenarios cost with no plugin's work in them. */
import { VERSION } from "../src/base/index.js";
import { fromPlain } from "../src/cty/index.js";
import { proposedNew } from "../src/objchange/index.js";
import { type Block, decodeConfig } from "../src/schema/index.js";
import { ABSENT, createBinaryProvider, hasErrors } from "../src/shim/index.js";
import { ResourceProvider as rpc } from "../src/wire/generated/pulumi_provider.js";
import { serveGrpc, unary } from "../src/wire/index.js";
import {
  deployedOnAws,
  firstPlan,
  manyResources,
  TEN_TYPES,
  underTerraformNames,
  VPC,
  withAws,
} from "./aws.js";
import { compare, measure, measureCommand, type Sample, type Scenario } from "./measure.js";
import { peerSide, type Side, type Subject, tfmuxSide } from "./plugin.js";

const configOf = (block: Block, values: object) =>
  decodeConfig(block, fromPlain(underTerraformNames(values))).value;

/** Starts the provider from this process, which has its schema already, and makes the four calls of a first plan. */
async function providerAlone({ name, path, env }: Subject, settings: object): Promise<Sample[]> {
  const provider = createBinaryProvider({
    name,
    executable: async () => path,
    env: { ...process.env, ...env },
  });
  const schema = await provider.schema();
  const [type, block] = ["aws_vpc", schema.resources.get("aws_vpc")?.block as Block];
  const [own, config] = [configOf(schema.provider.block, settings), configOf(block, VPC.properties)];
  const sample = await measure(async () => {
    const answers = [
      await provider.call("validateProvider", { config: own }),
      await provider.call("configure", { config: own }),
      await provider.call("validateResource", { type, config }),
      await provider.call("plan", {
        type,
        config,
        prior: ABSENT,
        proposed: proposedNew(block, null, config),
      }),
    ];
    if (answers.some(hasErrors)) throw new Error(JSON.stringify(answers.flatMap((one) => one.diagnostics)));
  });
  await provider.close();
  return [sample];
}

export const awsPlanFloor: Scenario = (runs) =>
  withAws(async (subject, settings) =>
    compare(
      [{ work: "That first plan, by the provider alone", against: "the peer" }],
      runs * 3,
      () => providerAlone(subject, settings),
      firstPlan(await peerSide(subject), settings),
    ),
  );

/**
 * Deploys resources through tfmux, and returns the measuring of a preview whose plugin is this process. It starts
 * nothing, and answers that nothing has changed.
 */
async function engineAlone(
  side: Side,
  settings: object,
  resources: object,
): Promise<() => Promise<Sample[]>> {
  await deployedOnAws(side, settings, resources);
  const schema = Buffer.from((await side.project.tfmux(["schema"])).stdout);
  const { address } = await serveGrpc({
    listen: { host: "127.0.0.1", port: 0 },
    handlers: [
      unary(rpc.parameterize, ({ value }) => ({ name: value?.name, version: value?.version })),
      unary(rpc.getPluginInfo, () => ({ version: VERSION })),
      unary(rpc.getSchema, () => ({ schema })),
      ...[rpc.checkConfig, rpc.check].map((method) => unary(method, ({ olds }) => ({ inputs: olds }))),
      ...[rpc.diffConfig, rpc.diff].map((method) => unary(method, () => ({ changes: 1 }))),
      unary(rpc.configure, () => ({ acceptSecrets: true })),
      unary(rpc.attach, () => ({})),
      unary(rpc.cancel, () => ({})),
    ],
  });
  const env = { PULUMI_DEBUG_PROVIDERS: `tfmux:${"port" in address ? address.port : 0}` };
  return async () => [
    await measureCommand((options) =>
      side.project.pulumi(["preview", "--expect-no-changes"], { ...options, env }),
    ),
  ];
}

export const awsManyFloor: Scenario = (runs) =>
  withAws(async (subject, settings) =>
    compare(
      [{ work: "That preview of 200, by the engine alone", against: "the peer, with only those types" }],
      runs,
      await engineAlone(await tfmuxSide(subject), settings, manyResources("ours")),
      await deployedOnAws(await peerSide(subject, Object.keys(TEN_TYPES)), settings, manyResources("peer")),
    ),
  );
