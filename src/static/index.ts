export { mappingOf } from "./description.js";
export { createFront, type Front } from "./front.js";
export { dataOf, saidIn } from "./gate.js";
export { MARK, marked } from "./mark.js";
export { ask, ensurePlugin, fetchPlugin, installedReleases, newestFirst } from "./process.js";
export { createReleases, type Releases } from "./releases.js";
export { createRoutes, type Routes, releaseOf, schemaOnly } from "./routes.js";
export { straysIn } from "./strays.js";
