/** What a worker loads to play sequences on the real engines. */
import { attachedPulumi } from "./attached-pulumi.js";
import { realOpenTofu } from "./real-opentofu.js";
import { realPulumi } from "./real-pulumi.js";
import { staticPulumi } from "./static.js";
import { rehearseStatic } from "./static-rehearsal.js";
import type { Subject } from "./worker.js";

export { simulate } from "./simulate.js";

export const SUBJECTS: Readonly<Record<string, Subject>> = {
  pulumi: { kind: attachedPulumi },
  "pulumi-installed": { kind: realPulumi },
  opentofu: { kind: realOpenTofu },
  static: { kind: staticPulumi },
  "static-rehearsal": { kind: staticPulumi, trial: rehearseStatic },
};
