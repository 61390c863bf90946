export { type Bundle, bundleModule, cachedBundle } from "./bundle.js";
export { t } from "./field.js";
export { loadBundle, type ModuleProvider } from "./load.js";
export { patchProvider, type Wrapped } from "./patch.js";
export { defineProvider } from "./provider.js";
