export { formatAddress, parseSourceAddress } from "./address.js";
export { parseConstraints } from "./constraints.js";
export { LOCK_FILE, readLock, writeLock } from "./lock.js";
export { openpgpFile } from "./openpgp.js";
export { platformName } from "./platform.js";
export { resolvePins } from "./resolve.js";
export { ensureInstalled, overrideOf } from "./session.js";
export { readTerraformLock } from "./terraform-lock.js";
export type { InstallOptions, Pin, Requirement, ResolveOptions } from "./types.js";
