export { createMuxedProvider } from "./muxed-provider.js";
export { statusInState } from "./pending/last-release.js";
export { serveTerraform, withServedAddress } from "./serve.js";
export { takeStamp } from "./stamp.js";
export { MARKER } from "./union/served.js";
export { wasServedBy } from "./union/stored.js";
