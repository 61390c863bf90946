import { destination, type Logger, levels, pino } from "pino";

const requested = process.env.TFMUX_LOG?.toLowerCase() ?? "";

let filter = (line: string): string => line;

/** Passes each later line of the log through `next`. src/secrets, which lies above this folder, hides secrets this way. */
export function filterLogs(next: (line: string) => string): void {
  filter = next;
}

/** Debug logs, on stderr because stdout carries the plugin handshake. `TFMUX_LOG` sets the level. */
export const log: Logger = pino(
  {
    level: Object.hasOwn(levels.values, requested) ? requested : "silent",
    base: { name: "tfmux" },
    hooks: { streamWrite: (line) => filter(line) },
  },
  destination({ dest: 2, sync: true }),
);
