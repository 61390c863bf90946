import { TfmuxError } from "../base/index.js";
import type { InstallOptions, Pin, Requirement, ResolveOptions } from "./types.js";

export const LOCK_FILE = "tfmux.lock.json";

export async function resolvePins(
  _requirements: ReadonlyMap<string, Requirement>,
  _options: ResolveOptions = {},
): Promise<Map<string, Pin>> {
  if (_requirements.size === 0) return new Map();
  throw new TfmuxError("install", "source providers are not installable yet");
}

export async function ensureInstalled(_pin: Pin, _options: InstallOptions = {}): Promise<string> {
  throw new TfmuxError("install", "source providers are not installable yet");
}
