export { readState, recordOf, writeState } from "./state.js";
export { isReserved, sameView } from "./view.js";
