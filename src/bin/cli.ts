import { main } from "../cli/main.js";
import { run } from "./run.js";

run(() => main(process.argv.slice(2)));
