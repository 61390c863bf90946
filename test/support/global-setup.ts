import * as tools from "../../tools/index.js";
import { runDir } from "./run-dir.js";

/** Gets the tools that take minutes before any test's clock starts. The rest come on first use. */
export default async function setup(): Promise<void> {
  runDir();
  await tools.pulumi();
  await tools.peer();
  await tools.yamlHost();
  await tools.sdkGenerator();
  await tools.staticProvider();
  await tools.bridgedPlugin();
  await tools.nativePlugin();
  await tools.testProvider("sdk");
  await tools.testProvider("fw");
}
