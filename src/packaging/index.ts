export { type Attachment, attachedManifest, attachment, detachment, projectFileIn } from "./attach.js";
export { buildOpenTofu, type OpenTofuBuild } from "./build/opentofu.js";
export { buildPulumi, type PulumiBuild } from "./build/pulumi.js";
export { ENGINES, type EngineName, engineOfHost } from "./engines.js";
export { isPinVersion, type PinPackage, pinPackage, pinVersions } from "./pin-package.js";
export { installPinRuntime, ownPinRuntime } from "./pin-runtime.js";
export { installPlugin } from "./plugin-install.js";
