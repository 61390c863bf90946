/** Shows messages to the user, through the engine. An error that is only reported does not fail the run. */
export interface Reporter {
  report(severity: "info" | "warning" | "error", urn: string, message: string): void;
}
