export { manifestFromState } from "./adopt/from-state.js";
export { findRelease } from "./find-release.js";
export { readStateFile } from "./state/file.js";
export { typesInState } from "./state/types-in-state.js";
export { formatPins, type Pins, pinsFor } from "./stored/pins.js";
export { subjectsOf } from "./stored/subjects.js";
export { type Trial, tryUpgrades } from "./stored/trial.js";
