export type { Field, Mapping, ObjectShape, Shape } from "./shape.js";
