import { TfmuxError } from "../base/index.js";
import { formatPath, type Path } from "./path.js";

/**
 * Data that does not fit its type. `reason` names types and never values. The message withholds map keys,
 * which may be secret; a caller that knows better formats `path` itself.
 */
export class ValueError extends TfmuxError {
  override name = "ValueError";
  readonly path: Path;
  readonly reason: string;

  constructor(path: Path, reason: string) {
    const shown = formatPath(
      path.slice(0, 24).map((step) => (typeof step === "object" ? { key: "…" } : step)),
    );
    super("invalid-value", path.length === 0 ? reason : `${shown}: ${reason}`);
    this.path = [...path];
    this.reason = reason;
  }
}
