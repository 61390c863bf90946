export { openPackage, publishDefinition, publishPackage } from "./package.js";
export type { Package, PublishedPackage, RecordedRoute, ServedInvoke, ServedResource } from "./types.js";
