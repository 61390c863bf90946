/** The entry point of the bundle that plays sequences on the models of the two engines. */
import { modelOpenTofu } from "./model-opentofu.js";
import { modelPulumi } from "./model-pulumi.js";
import { modelStatic } from "./model-static.js";
import type { Subject } from "./worker.js";

export { simulate } from "./simulate.js";

export const SUBJECTS: Readonly<Record<string, Subject>> = {
  "pulumi-model": { kind: modelPulumi, shrinks: true },
  "static-model": { kind: modelStatic, shrinks: true },
  "opentofu-model": { kind: modelOpenTofu, shrinks: true },
};
