/** Characters that move the cursor, start an escape sequence or reorder text; not tab or newline. */
const CONTROL = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text from a provider, manifest or state, with its control characters written out so that a terminal does not act on them. */
export function asText(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(CONTROL, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
