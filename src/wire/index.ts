export { type Codec, type Init, type Method, NO_BYTES } from "./codec.js";
