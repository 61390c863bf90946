import { type Logger, levels, pino } from "pino";

const requested = process.env.TFMUX_LOG?.toLowerCase() ?? "";

let filter = (text: string): string => text;
// Standard output carries the plugin handshake.
let sink = (text: string): unknown => process.stderr.write(text);

/** Passes all later log text through `next`. src/secrets, which lies above this folder, hides secrets this way. */
export function filterLogs(next: (text: string) => string): void {
  filter = next;
}

/** Sends all later log text to `next`, if `TFMUX_LOG` asks for logs. Pulumi hides a plugin's standard error. */
export function redirectLogs(next: (text: string) => void): void {
  if (log.level !== "silent") sink = next;
}

/** Writes text where the logs go, without secrets. */
export function writeToLog(text: string): void {
  sink(filter(text));
}

/** A record as one line for people, or as several if its message has several, as a stack does. */
function format(record: string): string {
  const { level, time, msg = "", ...details } = JSON.parse(record);
  const more = Object.keys(details).length > 0 ? ` ${JSON.stringify(details)}` : "";
  return `[${levels.labels[level]?.toUpperCase()}] tfmux ${new Date(time).toISOString().slice(11, -1)} ${msg}${more}\n`;
}

/** Debug logs. `TFMUX_LOG` sets the level. */
export const log: Logger = pino(
  { level: Object.hasOwn(levels.values, requested) ? requested : "silent", base: null },
  { write: (record) => writeToLog(format(record)) },
);
