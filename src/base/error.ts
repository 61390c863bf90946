/** What kind of thing went wrong. Callers branch on this, never on the message. */
export type ErrorCode =
  | "cancelled"
  | "check"
  | "config"
  | "install"
  | "invalid-value"
  | "limit"
  | "manifest"
  | "not-found"
  | "provider"
  | "state"
  | "upgrade"
  | "usage";

/** A failure that users can act on: the message names the cause and the way out. Anything else is a bug. */
export class TfmuxError extends Error {
  override name = "TfmuxError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** The message of anything thrown. */
export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
