export { servePulumi, servePulumiAttached } from "./serve.js";
