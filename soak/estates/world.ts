import type { CommandResult } from "../../src/testing/command.js";
import type { Folder } from "../../src/testing/files.js";
import type { Estate, Thing } from "./estate.js";

/** An estate's files, states and remote objects, all within one folder, so that a copy of that is another world. */
export interface World {
  write(things: readonly Thing[]): void;
  /** The real apply of every unit. Gives the outputs as text, or the error. */
  apply(): Promise<{ ok: boolean; said: string }>;
  upgrade(args: readonly string[]): Promise<CommandResult>;
  /** Moves to the second release with no help, and with nothing to stop it. */
  force(): Promise<void>;
}

export interface Engine {
  /** Makes a world in an empty folder, on the first release. */
  create(folder: Folder, estate: Estate): Promise<void>;
  open(folder: Folder, estate: Estate): Promise<World>;
}
