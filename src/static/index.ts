export { mappingOf } from "./description.js";
export { sdkChanges } from "./inputs.js";
export type { Rehearsal } from "./instance.js";
export { KEYS } from "./mark.js";
export { defaultRelease, fetchPlugin, installedReleases, newestFirst } from "./plugins.js";
export { ask, type Callable } from "./process.js";
export { createReleases, type Releases } from "./releases.js";
export { createRoutes, NO_RULE, providerToken, type Routes, releaseOf, schemaOnly } from "./routes.js";
export type { StaticSchema } from "./schema.js";
