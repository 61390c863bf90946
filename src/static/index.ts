export { dataOf } from "./data.js";
export { mappingOf } from "./description.js";
export { createFront } from "./front.js";
export type { Judged } from "./gate.js";
export { KEYS } from "./mark.js";
export { defaultRelease, fetchPlugin, installedReleases, newestFirst } from "./plugins.js";
export { ask, type Callable } from "./process.js";
export { createReleases, type Releases } from "./releases.js";
export { createRoutes, NO_RULE, type Routes, releaseOf, schemaOnly } from "./routes.js";
