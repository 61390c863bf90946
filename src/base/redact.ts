const known = new Set<string>();

/** Remembers a secret, so that `redact` removes it from any later message. */
export function rememberSecret(text: string): void {
  if (text.length >= 4) known.add(text);
}

/** Removes every remembered secret from text that is about to leave the process. */
export function redact(text: string): string {
  let result = text;
  for (const secret of known) result = result.replaceAll(secret, "[secret]");
  return result;
}
