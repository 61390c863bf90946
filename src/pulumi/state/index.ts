export { readState, recordOf, writeState } from "./state.js";
export { isReserved, REFRESH_MARK, sameView } from "./view.js";
