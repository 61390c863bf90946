const WIDTH = 24;
const REDRAW_MS = 100;

/** A bar for one task. */
export interface Progress {
  update(done: number, total: number | undefined): void;
  /** Erases the bar. */
  finish(): void;
}

/** Draws a one-line bar on a terminal. Pipes and logs get nothing. */
export function createProgress(
  label: string,
  stream: Pick<NodeJS.WriteStream, "isTTY" | "columns" | "write"> = process.stderr,
  show: (done: number, total?: number) => string = showBytes,
  redrawMs = REDRAW_MS,
): Progress {
  let drawnAt = 0;
  const draw = (line: string): void => {
    if (stream.isTTY && process.env.TERM !== "dumb")
      stream.write(`\r${line.slice(0, (stream.columns || 80) - 1)}\x1b[K`);
  };
  return {
    update(done, total) {
      if (Date.now() - drawnAt < redrawMs) return;
      drawnAt = Date.now();
      if (!total) return draw(`${show(done)} ${label}`);
      const bar = "#".repeat(Math.round(WIDTH * Math.min(1, done / total))).padEnd(WIDTH, "-");
      draw(`[${bar}] ${show(done, total)} ${label}`);
    },
    finish: () => draw(""),
  };
}

function showBytes(done: number, total?: number): string {
  return `${(total ? [done, total] : [done]).map((bytes) => (bytes / 1e6).toFixed(1)).join("/")} MB`;
}
