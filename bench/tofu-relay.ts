/** A provider that passes each call's bytes to another and its answer's back: a floor for any build on this transport. */
import { join } from "node:path";
import { formatHandshake } from "../src/shim/process/handshake.js";
import { startPlugin } from "../src/shim/process/plugin.js";
import { createWatchdog } from "../src/shim/process/watchdog.js";
import { createCertificate, rawMethod, serveGrpc, unary } from "../src/wire/index.js";

const METHODS =
  "GetSchema GetResourceIdentitySchemas PrepareProviderConfig Configure ValidateResourceTypeConfig UpgradeResourceState ReadResource PlanResourceChange ApplyResourceChange";

const plugin = startPlugin("relayed", String(process.env.RELAY_PROVIDER), new AbortController().signal);
const relayed = METHODS.split(" ").map((name) => {
  const method = rawMethod(`/tfplugin5.Provider/${name}`);
  return unary(method, async (bytes) => (await plugin).client.unary(method, bytes));
});
const { key, cert, der } = createCertificate();
const { address } = await serveGrpc({
  handlers: [...relayed, unary(rawMethod("/plugin.GRPCController/Shutdown"), () => process.exit())],
  listen: { path: join(String(createWatchdog().folder), "plugin") },
  tls: { key, cert, ca: String(process.env.PLUGIN_CLIENT_CERT) },
});
process.stdout.write(formatHandshake(address, der).replace("|6|", "|5|"));
