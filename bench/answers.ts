/** A plugin that does no work: it answers each call with ready-made bytes. */
import { ResourceProvider as rpc } from "../src/wire/generated/pulumi_provider.js";
import { serveGrpc, unary } from "../src/wire/index.js";

const { address } = await serveGrpc({
  listen: { host: "127.0.0.1", port: 0 },
  handlers: [
    unary(rpc.check, ({ news }) => ({ inputs: news })),
    unary(rpc.create, ({ properties }) => ({ id: "id", properties })),
    unary(rpc.diff, () => ({ changes: 1 })),
    unary(rpc.cancel, () => ({})),
  ],
});
if ("port" in address) console.log(address.port);
