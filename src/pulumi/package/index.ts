export { forgetRetired, HISTORY_FILE, retiredRoutes } from "./history-file.js";
export { openPackage, publishDefinition, publishPackage } from "./package.js";
export type { Package, PublishedPackage, ServedInvoke, ServedResource } from "./types.js";
