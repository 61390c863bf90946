/**
 * A plugin that does nothing but make calls: a floor for any plugin on this transport. For each Check and Diff it
 * sends random's provider what tfmux would, encoded once beforehand, and reads none of the answers.
 */
import { stringifyJson, toJson } from "../src/cty/index.js";
import { decodeConfig, impliedType } from "../src/schema/index.js";
import { connect } from "../src/shim/connection.js";
import { ABSENT, type CallName, type Request } from "../src/shim/index.js";
import { CALLS } from "../src/shim/protocol/calls.js";
import { openSchema } from "../src/shim/protocol/catalogs.js";
import { pathInProtocol5 } from "../src/shim/protocol/protocol5.js";
import { ResourceProvider as rpc } from "../src/wire/generated/pulumi_provider.js";
import { rawMethod, serveGrpc, unary } from "../src/wire/index.js";

const type = "random_id";
const connection = await connect("random", String(process.env.RELAY_PROVIDER), new AbortController().signal);
const schema = openSchema(await connection.fetchSchema(), "random");
const { block } = schema.resources.get(type) ?? schema.provider;
const config = decodeConfig(block, new Map([["byte_length", 8]])).value;
const planned = await connection.call("plan", { type, config, prior: ABSENT, proposed: config }, schema);
const prior = await connection.call("apply", { type, config, prior: null, planned }, schema);

function canned<K extends CallName>(name: K, request: Request<K>): () => Promise<unknown> {
  const method = rawMethod(pathInProtocol5(CALLS[name].path));
  const [bytes] = CALLS[name].encodeRequest(request, schema);
  return () => connection.plugin.client.unary(method, bytes);
}

const json = stringifyJson(toJson(impliedType(block), prior.state));
const validate = canned("validateResource", { type, config });
const upgrade = canned("upgradeState", { type, version: 0, json });
const plan = canned("plan", { type, config, prior, proposed: prior.state });

const { address } = await serveGrpc({
  listen: { host: "127.0.0.1", port: 0 },
  handlers: [
    unary(rpc.check, ({ news }) => Promise.all([validate(), upgrade()]).then(() => ({ inputs: news }))),
    unary(rpc.diff, () => plan().then(() => ({ changes: 1 }))),
    unary(rpc.cancel, () => ({})),
  ],
});
console.log("port" in address && String(address.port));
