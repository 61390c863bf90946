/** Checks a binary that `--node` names, which may be for another system and so cannot be run. */
import { readFile } from "node:fs/promises";
import { messageOf, TfmuxError } from "../../base/index.js";

/** The processors of each operating system, by their number in an executable's header. */
const PROCESSORS: Readonly<Record<string, Readonly<Record<number, string>>>> = {
  linux: { 3: "386", 21: "ppc64le", 22: "s390x", 40: "arm", 62: "amd64", 183: "arm64", 243: "riscv64" },
  darwin: { 16777223: "amd64", 16777228: "arm64" },
  windows: { 332: "386", 34404: "amd64", 43620: "arm64" },
};

/** The platforms that an executable's header names. A macOS executable may be for several. */
function platformsOf(bytes: Buffer): string[] {
  const named = (os: string, ...codes: number[]): string[] =>
    codes.map((code) => `${os}_${PROCESSORS[os]?.[code] ?? code}`);
  const magic = bytes.length >= 1024 ? bytes.toString("hex", 0, 4) : "";
  if (magic === "7f454c46")
    return named("linux", bytes[5] === 2 ? bytes.readUInt16BE(18) : bytes.readUInt16LE(18));
  if (magic === "cffaedfe") return named("darwin", bytes.readUInt32LE(4));
  if (magic === "cafebabe")
    return named(
      "darwin",
      ...Array.from({ length: Math.min(bytes.readUInt32BE(4), 8) }, (_, at) =>
        bytes.readUInt32BE(8 + 20 * at),
      ),
    );
  const machine = magic.startsWith("4d5a") ? bytes.readUInt32LE(60) + 4 : bytes.length;
  return machine + 2 <= bytes.length ? named("windows", bytes.readUInt16LE(machine)) : [];
}

export async function checkNodeBinary(file: string, platform: string): Promise<void> {
  const refusal = (reason: string): TfmuxError =>
    new TfmuxError("usage", `${file} ${reason}. Give --node the binary of Node itself.`);
  const bytes = await readFile(file).catch((error: unknown) => {
    throw refusal(`cannot be read: ${messageOf(error)}`);
  });
  const found = platformsOf(bytes);
  if (Object.hasOwn(PROCESSORS, platform.replace(/_.*/, "")) && !found.includes(platform))
    throw refusal(
      `is not a program for ${platform}${found.length > 0 ? `, but for ${found.join(" and ")}` : ""}`,
    );
  // Every Node exports this function for add-ons. It is missing from a binary that keeps Node's code in a
  // shared library, which could not run on another machine.
  if (!bytes.includes("napi_create_object"))
    throw refusal("is not Node, or needs a library that holds Node's code");
}
