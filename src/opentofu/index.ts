export { createMuxedProvider } from "./muxed-provider.js";
export { serveTerraform, withServedAddress } from "./serve.js";
export { isPending, takeStamp } from "./stamp.js";
export { fromEngine } from "./stored.js";
export { kindOf } from "./union/index.js";
export { wasServedBy } from "./union/stored.js";
export { failureIn, type Sighting, sightingIn } from "./witness.js";
