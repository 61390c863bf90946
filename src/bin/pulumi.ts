import { servePulumi } from "../pulumi/index.js";
import { embeddedPackage } from "./embedded.js";
import { run } from "./run.js";

run(() => servePulumi({ argv: process.argv.slice(2), embedded: embeddedPackage() }));
