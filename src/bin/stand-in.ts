/**
 * The program that a rehearsal has Terragrunt start in place of the engine, and Pulumi in place of a plugin. It imports
 * little, so that it starts quickly.
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { sep } from "node:path";
import { createInterface } from "node:readline";
import { run } from "./run.js";

const described = (args: readonly string[]): object => ({ cwd: process.cwd(), args, env: process.env });

/**
 * Stands in for the engine. It prints the unit's own `init` and `plan` commands for the rehearsal to run, and runs only
 * the commands that read a dependency's outputs.
 */
async function asEngine([engine = "", unit = "", ...args]: readonly string[]): Promise<number> {
  const [command = ""] = args;
  const isOwn = process.cwd() === unit || process.cwd().startsWith(`${unit}${sep}.terragrunt-cache${sep}`);
  if (isOwn && ["init", "plan"].includes(command)) {
    console.log(`tfmux-stand-in:${Buffer.from(JSON.stringify(described(args))).toString("base64url")}`);
    return 0;
  }
  if (!/^(init|output|-*version|-v)$/.test(command)) {
    console.error(`A rehearsal does not run \`${command}\`.`);
    return 1;
  }
  // A dependency may share a module whose constraint is raised, and its lock is only a copy.
  const more = command === "init" ? ["-upgrade", "-lock=false"] : [];
  const [code] = await once(spawn(engine, [...args, ...more], { stdio: "inherit" }), "exit");
  return code ?? 1;
}

/** Asks the rehearsal to start a plugin, and gives Pulumi the port at which the rehearsal listens for it. */
async function asPlugin([port = "", key = "", ...args]: readonly string[]): Promise<number> {
  const socket = connect(Number(port), "127.0.0.1");
  socket.write(`${JSON.stringify({ key, ...described(args) })}\n`);
  for await (const line of createInterface({ input: socket })) console.log(line);
  return 0;
}

run(() => {
  const [role, ...args] = process.argv.slice(2);
  return role === "engine" ? asEngine(args) : asPlugin(args);
});
