export { createMuxedProvider } from "./muxed-provider.js";
export { standingInState } from "./pending/standing.js";
export { serveTerraform, withServedAddress } from "./serve.js";
export { takeStamp } from "./stamp.js";
export { wasServedBy } from "./union/stored.js";
