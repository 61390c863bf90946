import { expect, test, vi } from "vitest";
import { createProgress } from "./progress.js";

function drawn(isTTY: boolean, total: number | undefined) {
  vi.stubEnv("TERM", "xterm");
  const write = vi.fn();
  const progress = createProgress("a-label-too-long-for-the-line", { isTTY, columns: 50, write });
  progress.update(1e6, total);
  progress.finish();
  return write.mock.calls.flat();
}

test("draws within one line of a terminal, then erases it", () => {
  expect(drawn(true, 4e6)).toEqual(["\r[######------------------] 1.0/4.0 MB a-label-too\x1b[K", "\r\x1b[K"]);
  expect(drawn(true, undefined)[0]).toBe("\r1.0 MB a-label-too-long-for-the-line\x1b[K");
});

test("writes nothing to a pipe", () => {
  expect(drawn(false, 4e6)).toEqual([]);
});
