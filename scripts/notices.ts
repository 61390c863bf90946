import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licence of each package that contributed one of `inputs`, which are paths relative to `root`. */
export function licenceNotices(root: string, inputs: Iterable<string>): string {
  const dirs = new Set(
    [...inputs].flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []),
  );
  const notices = [...dirs].sort().map((dir) => {
    const { name, version, license } = JSON.parse(readFileSync(join(root, dir, "package.json"), "utf8"));
    const texts = readdirSync(join(root, dir))
      .filter((file) => /^(licen[cs]e|notice)/i.test(file))
      .map((file) => readFileSync(join(root, dir, file), "utf8").trim());
    return [`${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  const own = `tfmux\n\n${readFileSync(join(root, "LICENSE"), "utf8").trim()}`;
  return `${[own, ...notices].join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}
