import packageJson from "../../package.json" with { type: "json" };

/** The version of tfmux itself, which is also the Pulumi plugin's. */
export const VERSION: string = packageJson.version;
