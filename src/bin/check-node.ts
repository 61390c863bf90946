// Engines start a plugin with whichever `node` is on their PATH, which npm never checked. This runs before any import.
import { isSupportedNode, NODE_VERSIONS } from "../base/node-versions.js";

if (!isSupportedNode(process.versions.node)) {
  const problem = `tfmux needs ${NODE_VERSIONS}, and ${process.execPath} is ${process.version}.`;
  if (__filename.endsWith("cli.cjs")) console.error(`error: ${problem}`);
  // An engine shows the first line of standard output, and drops standard error.
  else console.log(`${problem} Put another on the PATH, or use tfmux build --self-contained.`);
  process.exit(1);
}
