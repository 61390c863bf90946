export { manifestFromState } from "./adopt/from-state.js";
export { findRelease } from "./find-release.js";
export {
  chooseProvider,
  earlierReleases,
  fetchRelease,
  isNamed,
  type OpenedManifest,
  openManifest,
  type ProviderRelease,
} from "./manifest.js";
export { addPackage, projectFiles, sdkFolder, sdkParameter } from "./sdk.js";
export { parseState, readStateFile } from "./state/file.js";
export { type Stack, type StackProvider, type StackResource, toProperties } from "./state/stack.js";
export { typesInState } from "./state/types-in-state.js";
export { listedWorkspaces, projectOf, shortStackName, workspaceName } from "./state-sources.js";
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
