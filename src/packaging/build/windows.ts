/**
 * Makes a plugin's executable for Windows. The engines start only a real `.exe` there, so a copy of Node is
 * turned into one by Node's single-executable feature.
 */

import { readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { NtExecutable, NtExecutableResource } from "pe-library";
import { TfmuxError } from "../../base/index.js";
import { outputOf } from "../../base/run.js";
import { withScratch } from "../../base/scratch.js";
import { platformName } from "../../install/index.js";
import type { Server } from "../launchers.js";

/** Node runs a script from its own resources if the character after this marker is `1`. */
const FUSE = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2:";
const RT_RCDATA = 10;

/**
 * The resource that holds the start script. Its format changes between releases of Node, so the same release
 * has to make it.
 */
function blobFor(server: Server, node: string): Promise<Buffer> {
  return withScratch(join(tmpdir(), "tfmux-exe-"), async (dir) => {
    const script = `require("node:module").createRequire(process.execPath)("./runtime/${server}.cjs");\n`;
    await writeFile(join(dir, "start.cjs"), script);
    const config = { main: "start.cjs", output: "blob", disableExperimentalSEAWarning: true };
    await writeFile(join(dir, "config.json"), JSON.stringify(config));
    await outputOf(node, ["--experimental-sea-config", "config.json"], { cwd: dir });
    return readFile(join(dir, "blob"));
  });
}

/** `exe` is Node for Windows, and `local` the same release for this machine. */
export async function windowsProgram(server: Server, exe: string, local: string): Promise<Uint8Array> {
  const bytes = await readFile(exe);
  const version = String(await outputOf(local, ["--version"], { cwd: process.cwd() })).trim();
  const fuse = bytes.indexOf(`${FUSE}0`);
  if (fuse < 0 || !bytes.includes(`${version}\0`)) {
    throw new TfmuxError(
      "usage",
      `${exe} is not Node ${version}. Making a Windows program takes the same release for this machine too: give it with --node ${platformName()}=FILE.`,
    );
  }
  bytes.write("1", fuse + FUSE.length);
  // The edit would invalidate Node's signature, so the signature is dropped.
  const program = NtExecutable.from(bytes, { ignoreCert: true });
  const resources = NtExecutableResource.from(program);
  const bin = Uint8Array.from(await blobFor(server, local)).buffer;
  resources.entries.push({ type: RT_RCDATA, id: "NODE_SEA_BLOB", lang: 0, codepage: 0, bin });
  resources.outputResource(program);
  return new Uint8Array(program.generate());
}
