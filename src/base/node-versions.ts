/** The versions of `engines` in package.json, in words. Node 21 and early 22 lack calls that tfmux or its libraries make. */
export const NODE_VERSIONS = "Node 20.20 or a later 20, or 22.9 or later";

/** Whether tfmux works on a version of Node, such as `22.9.0`. */
export function isSupportedNode(version: string): boolean {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  return major > 22 || (major === 22 && minor >= 9) || (major === 20 && minor >= 20);
}
