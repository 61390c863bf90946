export { manifestFromState } from "./adopt/from-state.js";
export { findRelease } from "./find-release.js";
export { sdkFolder, sdkParameter } from "./sdk.js";
export { readStateFile } from "./state/file.js";
export { typesInState } from "./state/types-in-state.js";
export { attachPackage, detachPackage } from "./static/attach.js";
export { checkedRoutes } from "./static/open.js";
export { staticStatus } from "./static/status.js";
export { readStatus, type Status } from "./status.js";
