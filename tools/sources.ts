import { chmodSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { sha256 } from "../src/base/index.js";
import { runCommand } from "../src/testing/command.js";
import { type Source, which } from "./obtain.js";

function need(...names: string[]): string {
  const path = which(...names);
  if (!path) throw new Error(`${names.join(" or ")} is not on PATH`);
  return path;
}

/** The file under `dir` whose path matches. Packages and archives differ in their layout. */
function find(dir: string, file: RegExp): string {
  const found = readdirSync(dir, { recursive: true, encoding: "utf8" }).find((path) => file.test(path));
  if (!found) throw new Error(`it holds no file like ${file}`);
  return join(dir, found);
}

/** Builds a package of a Go module in this repository, whose `go.sum` pins all that it uses. */
export function fromGo(module: string, pkg: string, file: string, variable?: string): Source {
  return {
    how: "with Go (the first build takes minutes)",
    async get(dir) {
      const path = join(dir, file);
      const flags = variable ? `-s -w -X ${variable}` : "-s -w";
      await runCommand(need("go"), ["build", "-buildvcs=false", "-ldflags", flags, "-o", path, pkg], {
        cwd: join(import.meta.dirname, "..", module),
        env: { CGO_ENABLED: "0" },
      });
      return path;
    },
  };
}

/** Installs a conda-forge package into a prefix of its own. Go programs need none of their dependencies. */
export function fromConda(spec: string, file: RegExp, { dependencies = false, platform = "" } = {}): Source {
  return {
    how: "from conda-forge",
    async get(dir) {
      const args = ["create", "-q", "-y", "-p", dir, "--override-channels", "-c", "conda-forge", spec];
      if (platform) args.push("--platform", platform);
      await runCommand(need("micromamba", "mamba", "conda"), dependencies ? args : [...args, "--no-deps"]);
      return find(dir, file);
    },
  };
}

/** Installs a Python package into a virtual environment. */
export function fromPip(spec: string, script: string): Source {
  return {
    how: "with pip",
    async get(dir) {
      await runCommand(need("python3"), ["-m", "venv", dir]);
      await runCommand(join(dir, "bin", "pip"), ["install", "-q", spec]);
      return join(dir, "bin", script);
    },
  };
}

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** Downloads a release's archive, checks it against the release's list of SHA-256 sums, and unpacks it. */
export function fromRelease(base: string, archive: string, sums: string, file: RegExp): Source {
  return {
    how: `from ${new URL(base).host}`,
    async get(dir) {
      const lines = (await download(`${base}/${sums}`)).toString().split("\n");
      const expected = lines
        .map((line) => line.trim().split(/\s+\*?/))
        .find(([, name]) => name === archive)?.[0];
      if (!expected) throw new Error(`${sums} does not list ${archive}`);
      const bytes = await download(`${base}/${archive}`);
      if (sha256(bytes) !== expected)
        throw new Error(`${archive} does not have the checksum that ${sums} lists`);

      mkdirSync(dir, { recursive: true });
      const saved = join(dir, basename(archive));
      writeFileSync(saved, bytes);
      if (archive.endsWith(".zip")) await runCommand(need("unzip"), ["-q", saved], { cwd: dir });
      else await runCommand(need("tar"), ["-xzf", saved], { cwd: dir });
      rmSync(saved);
      const path = find(dir, file);
      chmodSync(path, 0o755);
      return path;
    },
  };
}
