/** Turns whatever a provider's code threw into a message for the user and a stack for the log. */
import { inspect } from "node:util";
import { log } from "../base/index.js";

const MOST_CAUSES = 8;

/**
 * Formats an object as JSON, in which secrets can be recognised and removed. Repeated objects are left out,
 * to break cycles.
 */
function asJson(value: object): string {
  const seen = new Set<unknown>();
  return JSON.stringify(value, (_, item: unknown) => {
    if (typeof item !== "object" || item === null) return typeof item === "bigint" ? String(item) : item;
    return seen.size < seen.add(item).size ? item : undefined;
  });
}

function ownMessage(thrown: unknown): string {
  if (typeof thrown !== "object" || thrown === null) return String(thrown);
  const { message, errors } = thrown as { message?: unknown; errors?: unknown };
  if (typeof message !== "string") return asJson(thrown);
  const members = thrown instanceof AggregateError && Array.isArray(errors) ? errors.map(ownMessage) : [];
  return [message, members.join("; ")].filter(Boolean).join(": ");
}

/** A thrown value, followed by its causes. */
function chainOf(thrown: unknown): unknown[] {
  const chain = [thrown];
  for (let at = thrown; chain.length <= MOST_CAUSES; chain.push(at)) {
    at = (at as { cause?: unknown } | null | undefined)?.cause;
    if (at === undefined || chain.includes(at)) break;
  }
  return chain;
}

/** The message of a thrown value and of each of its causes. Their stacks go to the log. The result may hold secrets. */
export function reportThrown(thrown: unknown): string {
  const chain = chainOf(thrown);
  if (log.isLevelEnabled("error")) {
    const stacks = chain.map((one) => (one instanceof Error ? (one.stack ?? inspect(one)) : ownMessage(one)));
    log.error(stacks.join("\nCaused by: "));
  }
  const messages = chain
    .map(ownMessage)
    .reduce((text, cause) => (text.includes(cause) ? text : `${text}: ${cause}`));
  return messages.replace(/^: /, "") || "Failed, with no message";
}
