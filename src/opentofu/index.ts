export { serveTerraform, withServedAddress } from "./serve.js";
