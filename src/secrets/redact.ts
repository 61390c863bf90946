/** Keeps the secrets that this process has met out of its messages. */
import { filterLogs } from "../base/index.js";
import { foldCase, SecretFinder, SHORTEST_SECRET } from "./finder.js";
import { packedRuns } from "./packed.js";

const GENERATION_SECRETS = 2048;
const GENERATION_CHARACTERS = 1 << 22;

interface Generation {
  readonly finder: SecretFinder;
  /** The number of unfinished calls that began while this was the newest generation. */
  calls: number;
}

/** Providers' output is read a line at a time. */
const newFinder = (): SecretFinder => new SecretFinder([], { byLine: true });

const lasting = newFinder();
let recent: Generation = { finder: newFinder(), calls: 0 };
/** Oldest first, and without `recent`. */
const older: Generation[] = [];

/**
 * Remembers secrets, so that `redact` removes them from later messages. Memory is bounded: once no call is under way
 * that may have met a secret, it is forgotten after some thousands of others.
 */
export function rememberSecrets(texts: Iterable<string>): void {
  if (recent.finder.size >= GENERATION_SECRETS || recent.finder.characters >= GENERATION_CHARACTERS) {
    older.push(recent);
    recent = { finder: newFinder(), calls: 0 };
    while (older.length > 1 && older[0]?.calls === 0) older.shift();
  }
  for (const text of texts) recent.finder.add(text);
}

/** Remembers secrets until the process ends. Use it only for a few, such as credentials. */
export function keepSecrets(texts: Iterable<string>): void {
  for (const text of texts) lasting.add(text);
}

/** Runs a call, and makes sure that no secret that it remembers is forgotten before it ends. */
export async function withSecrets<T>(call: () => Promise<T>): Promise<T> {
  const first = recent;
  first.calls++;
  try {
    return await call();
  } finally {
    first.calls--;
  }
}

/** Removes every remembered secret, plain, quoted or encoded, from text that is about to leave the process. */
export function redact(text: string): string {
  const finders = [lasting, recent.finder, ...older.map(({ finder }) => finder)].filter(
    ({ size }) => size > 0,
  );
  const packed = new Map<number, number>();
  for (const { 0: run, index } of packedRuns(text))
    if (finders.some((finder) => finder.isPackedIn(run))) packed.set(index, index + run.length);
  const folded = foldCase(text);
  let [result, done] = ["", 0];
  for (let at = 0; finders.length > 0 && at + SHORTEST_SECRET <= text.length; at++) {
    for (const finder of finders) {
      const end = Math.max(finder.endAt(folded, at), packed.get(at) ?? 0);
      if (end <= done) continue;
      if (at >= done) result += `${text.slice(done, at)}[secret]`;
      done = end;
    }
  }
  return result + text.slice(done);
}

// No secret can be remembered before this module has loaded, so no line of the log escapes.
filterLogs(redact);
