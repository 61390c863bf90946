export { servePulumi } from "./serve.js";
