/** A plugin that joins the engine's socket to another plugin's, and reads nothing: a floor for any process in between. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";

const child = spawn(String(process.env.PIPED_PLUGIN), process.argv.slice(2), {
  stdio: ["ignore", "pipe", "ignore"],
});
const port = Number(String(await once(child.stdout, "data")));
const server = createServer({ noDelay: true }, (engine) => {
  const plugin = connect({ host: "127.0.0.1", port, noDelay: true });
  for (const socket of [engine, plugin]) socket.on("error", () => process.exit());
  engine.pipe(plugin).pipe(engine);
});
await once(server.listen(0, "127.0.0.1"), "listening");
process.on("exit", () => child.kill("SIGKILL")).on("SIGINT", () => process.exit());
console.log(String((server.address() as AddressInfo).port));
