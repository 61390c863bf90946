export type { Call, CallKind } from "./calls.js";
export { createProxy } from "./proxy.js";
export { callKey, createRecorder, type Recorder, type Tape } from "./recorder.js";
export { type Schemas, wireType } from "./schemas.js";
export { type Difference, differences, parseExactly, render, sorted, type Tree, toTree } from "./tree.js";
