import type { Path, PathSet, Value } from "../cty/index.js";
import type { Block } from "../schema/index.js";
import { createViewer } from "./show.js";

/** One way in which a provider broke the protocol's promises. The message does not repeat the path. */
export interface Violation {
  readonly path: Path;
  readonly message: string;
}

/** Words a violation. Values reach the text only through `show`, which withholds what is sensitive. */
export type Wording = (show: (value: Value) => string) => string;

/** Collects the violations found in some versions of one resource. */
export interface Report {
  readonly violations: Violation[];
  add(path: Path, wording: Wording): void;
}

/** Beneath a sensitive or secret value even the paths say too much, so it gets one violation, at its own path. */
export function createReport(block: Block, roots: readonly Value[], secrets: PathSet): Report {
  const viewer = createViewer(block, roots, secrets);
  const violations: Violation[] = [];
  const summarised = new Set<string>();
  return {
    violations,
    add(at, wording) {
      const path = [...viewer.visiblePart(at)];
      if (path.length < at.length) {
        if (summarised.has(JSON.stringify(path))) return;
        summarised.add(JSON.stringify(path));
      }
      violations.push({ path, message: wording((value) => viewer.show(at, value)) });
    },
  };
}
