export { formatAddress, parseSourceAddress, type SourceAddress } from "./address.js";
export { parseConstraints } from "./constraints.js";
export { ensureInstalled, LOCK_FILE, resolvePins } from "./resolve.js";
export type { InstallOptions, Pin, Requirement, ResolveOptions } from "./types.js";
