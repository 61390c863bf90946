export { type Altered, applyHolds, findHolds, inShape } from "./holds.js";
export { snakeCase } from "./rebuild.js";
export { type Hold, type Memory, NO_MEMORY, type Omitted } from "./record.js";
export {
  chooseStored,
  isOwn,
  isPending,
  keptForRollback,
  LARGEST_STATE,
  markedRelease,
  SOURCES_MARK,
  withMark,
  withoutMark,
} from "./standing.js";
export { memoryOf, readState, recordOf, underTodaysNames, writeState } from "./state.js";
export type { Saved } from "./types.js";
export { isReserved, REFRESH_MARK, sameView } from "./view.js";
