/**
 * Writes launchers for src/bin/stand-in.ts. Terragrunt starts that program instead of the engine, and Pulumi instead of
 * a plugin. It reports how it was called, so that the rehearsal can run the real program itself.
 */
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** The working folder, arguments and environment with which the stand-in was started. */
export interface StandInCall {
  readonly cwd: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

/** The path of another of tfmux's bundled programs. They lie beside the bundle of the command line. */
export const bundle = (name: "stand-in" | "pulumi"): string => join(import.meta.dirname, `${name}.cjs`);

/** Writes a launcher with the name of the program that it replaces, and returns its path. */
export async function writeStandIn(dir: string, name: string, args: readonly string[]): Promise<string> {
  const words = [process.execPath, bundle("stand-in"), ...args];
  const [file, script] =
    process.platform === "win32"
      ? [`${name}.cmd`, `@${words.map((word) => `"${word.replaceAll("%", "%%")}"`).join(" ")} %*\r\n`]
      : [
          name,
          `#!/bin/sh\nexec ${words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ")} "$@"\n`,
        ];
  await mkdir(dir, { recursive: true });
  await writeFile(join(dir, file), script, { mode: 0o755 });
  return join(dir, file);
}

const TOLD = /^.*tfmux-stand-in:([\w-]+).*\n?/gm;

/**
 * Finds the stand-in's reports in some output. `rest` is the output without them, which is safe to show: they hold the
 * environment.
 */
export function standInCallsIn(output: string): { told: StandInCall[]; rest: string } {
  const told = [...output.matchAll(TOLD)].map(([, text = ""]) =>
    JSON.parse(Buffer.from(text, "base64url").toString()),
  );
  return { told, rest: output.replace(TOLD, "") };
}
