/** Launchers for src/bin/stand-in.ts, which an engine or Terragrunt starts in another program's place. */
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** How the stand-in was started. */
export interface StandInCall {
  readonly cwd: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

/** The command's own bundles lie beside this one. */
export const bundle = (name: "stand-in" | "pulumi"): string => join(import.meta.dirname, `${name}.cjs`);

/** Writes a launcher under the name of the program that it stands for, and gives its path. */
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

/** What the stand-in printed among other output, and that output without it, since it holds secrets. */
export function standInCallsIn(output: string): { told: StandInCall[]; rest: string } {
  const told = [...output.matchAll(TOLD)].map(([, text = ""]) =>
    JSON.parse(Buffer.from(text, "base64url").toString()),
  );
  return { told, rest: output.replace(TOLD, "") };
}
