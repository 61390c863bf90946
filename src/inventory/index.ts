export { manifestFromState } from "./adopt/from-state.js";
export { findRelease } from "./find-release.js";
export {
  type Available,
  type Current,
  chooseProvider,
  earlierReleases,
  fetchRelease,
  openCurrent,
} from "./manifest.js";
export { isNamed } from "./root.js";
export { addPackage, projectFiles, sdkFolder, sdkParameter } from "./sdk.js";
export { parseState, readStateFile } from "./state/file.js";
export { type Stack, type StackProvider, type StackResource, toProperties } from "./state/stack.js";
export { typesInState } from "./state/types-in-state.js";
export { listedWorkspaces, projectOf, shortStackName, workspaceName } from "./states.js";
export {
  askedReleases,
  checkedRoutes,
  plainManifest,
  releaseIn,
  requireProject,
  withReleases,
} from "./static/open.js";
export { staticStatus } from "./static/status.js";
export { readStatus, type Status } from "./status.js";
