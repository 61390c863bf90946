import { inspect } from "node:util";
import { TfmuxError } from "../base/error.js";

/** Runs a program. A number that it returns is the exit status; what it throws ends the process. */
export function run(program: () => Promise<unknown>): void {
  // Node keeps quiet about what libraries use only while they lie in `node_modules`, and here they are bundled.
  process.noDeprecation = true;
  Promise.resolve()
    .then(program)
    .then(
      (status) => {
        if (typeof status === "number") process.exitCode = status;
      },
      async (error: unknown) => {
        const { redact } = await import("../secrets/index.js");
        // The system's own errors name the path and the cause. Anything else is a bug, and gets its stack.
        const plain = error instanceof TfmuxError || (error instanceof Error && "syscall" in error);
        const text = plain ? error.message : inspect(error);
        process.stderr.write(`error: ${redact(text)}\n`, () => process.exit(1));
      },
    );
}
