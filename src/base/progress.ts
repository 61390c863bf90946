const WIDTH = 24;
const REDRAW_MS = 100;

/** A bar for one transfer. */
export interface Progress {
  update(done: number, total: number | undefined): void;
  /** Erases the bar. */
  finish(): void;
}

/** Draws a one-line bar on a terminal. Pipes and logs get nothing. */
export function createProgress(
  label: string,
  stream: Pick<NodeJS.WriteStream, "isTTY" | "columns" | "write"> = process.stderr,
): Progress {
  let drawnAt = 0;
  const draw = (line: string): void => {
    if (stream.isTTY && process.env.TERM !== "dumb")
      stream.write(`\r${line.slice(0, (stream.columns || 80) - 1)}\x1b[K`);
  };
  return {
    update(done, total) {
      if (Date.now() - drawnAt < REDRAW_MS) return;
      drawnAt = Date.now();
      if (!total) return draw(`${megabytes(done)} MB ${label}`);
      const bar = "#".repeat(Math.round(WIDTH * Math.min(1, done / total))).padEnd(WIDTH, "-");
      draw(`[${bar}] ${megabytes(done)}/${megabytes(total)} MB ${label}`);
    },
    finish: () => draw(""),
  };
}

function megabytes(bytes: number): string {
  return (bytes / 1e6).toFixed(1);
}
