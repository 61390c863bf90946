import { lazy } from "../base/index.js";
import {
  bare,
  dynamicType,
  isArray,
  isMap,
  isNumber,
  numberText,
  type Path,
  PathSet,
  type Refinements,
  Unknown,
  type Value,
} from "../cty/index.js";
import { type Block, flaggedPaths, impliedType, isSensitivePath } from "../schema/index.js";
import { pathsRevealing, redact, SecretFinder, secretTexts } from "../secrets/index.js";

const MAX_TEXT = 60;
const MAX_MEMBERS = 4;
const MAX_LEVELS = 2;

/** Renders values that lie at a path in one resource, or says that they are withheld. */
export interface Viewer {
  /** The start of `path` up to the first secret or sensitive value, since keys beneath it are secret too. */
  visiblePart(path: Path): Path;
  show(path: Path, value: Value): string;
}

/**
 * A viewer for the given versions of one resource. It withholds a value that is sensitive, write-only or secret
 * at, above or below its path in any of them, and one that repeats the text of such a value.
 */
export function createViewer(block: Block, roots: readonly Value[], secrets: PathSet): Viewer {
  const hidden = lazy(() =>
    PathSet.of(
      secrets,
      ...roots.flatMap((root) => [
        flaggedPaths(block, root, "sensitive"),
        flaggedPaths(block, root, "writeOnly"),
      ]),
    ),
  );
  const finder = lazy(
    () => new SecretFinder(roots.flatMap((root) => [...secretTexts(impliedType(block), root, hidden())])),
  );
  return {
    visiblePart(path) {
      let node = hidden();
      for (const [index, step] of path.entries()) {
        if (node.isWhole) return path.slice(0, index);
        node = node.child(step);
      }
      return path;
    },
    show(path, value) {
      const withheld =
        hidden().touches(path) ||
        isSensitivePath(block, path) ||
        pathsRevealing(dynamicType, value, (text) => finder().reveals(text)).length > 0;
      return withheld ? "(sensitive)" : brief(value, MAX_LEVELS);
    },
  };
}

function brief(value: Value, levels: number): string {
  const content = bare(value);
  if (content instanceof Unknown) return `(${["unknown", ...promises(content.refinements)].join(", ")})`;
  if (typeof content === "string") return quote(content);
  if (isNumber(content)) return numberText(content);
  if (!isArray(content) && !isMap(content)) return String(content);
  // Objects are mostly nulls, which say nothing.
  const members = [...content.entries()].filter(
    ([key, member]) => typeof key === "number" || member !== null,
  );
  const shown = members.slice(0, levels > 0 ? MAX_MEMBERS : 0).map(([key, member]) => {
    const label = typeof key === "number" ? "" : `${/^\w{1,60}$/.test(key) ? key : quote(key)}: `;
    return label + brief(member, levels - 1);
  });
  if (shown.length < members.length)
    shown.push(shown.length > 0 ? `and ${members.length - shown.length} more` : "...");
  return isArray(content) ? `[${shown.join(", ")}]` : `{${shown.join(", ")}}`;
}

/** Redacts first: a secret that was cut short would no longer be recognised. */
function quote(text: string): string {
  const safe = redact(text);
  return JSON.stringify(safe.slice(0, MAX_TEXT)) + (safe.length > MAX_TEXT ? "..." : "");
}

function promises({ notNull, prefix, min, max, minLength, maxLength }: Refinements): string[] {
  return [
    notNull && "not null",
    prefix && `starting with ${quote(prefix)}`,
    min && `${min.inclusive ? "at least" : "above"} ${numberText(min.value)}`,
    max && `${max.inclusive ? "at most" : "below"} ${numberText(max.value)}`,
    minLength && `of length ${minLength} or more`,
    maxLength !== undefined && `of length ${maxLength} or less`,
  ].filter((promise) => typeof promise === "string" && promise !== "") as string[];
}
