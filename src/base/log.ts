import { destination, type Logger, levels, pino } from "pino";
import { redact } from "./redact.js";

const requested = process.env.TFMUX_LOG?.toLowerCase() ?? "";

/** Debug logs, on stderr because stdout carries the plugin handshake. `TFMUX_LOG` sets the level. */
export const log: Logger = pino(
  {
    level: Object.hasOwn(levels.values, requested) ? requested : "silent",
    base: { name: "tfmux" },
    hooks: { streamWrite: redact },
  },
  destination({ dest: 2, sync: true }),
);
