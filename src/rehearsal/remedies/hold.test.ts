import fc from "fast-check";
import { expect, test } from "vitest";
import { searchForPins } from "./hold.js";
import { UNDECIDED } from "./remedy.js";

const types = (names) => [...names].map((type) => ({ kind: "resources", type, provider: "x" }));
const ALL = "abcdefghijklmnop";

/** Each finding is there until its true cause is held back, whatever is suspected. Gives the pins, and the plans that it took. */
function run(faults, mayPin = true) {
  const seen = ({ held }) => ({
    unaccepted: [],
    findings: faults
      .filter(({ cause }) => !held.some(({ type }) => type === cause))
      .map(({ cause, suspect = "", isCertain = false }) => ({
        unit: { name: "u" },
        address: cause + suspect,
        suspects: () => ({
          isCertain,
          groups: [types(suspect), types(ALL)].filter(({ length }) => length > 0),
        }),
      })),
  });
  const searching = searchForPins(UNDECIDED, seen(UNDECIDED), mayPin);
  const tried = new Set([""]);
  let decision = UNDECIDED;
  const held = () =>
    decision.held
      .map(({ type }) => type)
      .sort()
      .join("");
  for (let next = searching.next(); !next.done; next = searching.next(seen(decision))) {
    decision = next.value;
    tried.add(held());
  }
  return [held(), tried.size - 1];
}

test.each([
  ["nothing found", [], ["", 0]],
  [
    "sure causes take one plan",
    [
      { cause: "a", suspect: "a", isCertain: true },
      { cause: "b", suspect: "b", isCertain: true },
    ],
    ["ab", 1],
  ],
  ["so does a right guess", [{ cause: "a", suspect: "a" }], ["a", 1]],
  [
    "what goes with a sure cause is not pinned",
    [
      { cause: "a", suspect: "a", isCertain: true },
      { cause: "a", suspect: "b" },
    ],
    ["a", 1],
  ],
  ["one cause among sixteen types is found by halves", [{ cause: "k" }], ["k", 7]],
])("%s", (_, faults, expected) => {
  expect(run(faults)).toEqual(expected);
});

test("without pins, nothing is tried", () => {
  expect(run([{ cause: "a", suspect: "a" }], false)).toEqual(["", 0]);
});

test("exactly the true causes are pinned, however wrong the guesses", () => {
  const name = fc.constantFrom(...ALL);
  fc.assert(
    fc.property(fc.array(fc.record({ cause: name, suspect: name })), (faults) => {
      expect(run(faults)[0]).toBe([...new Set(faults.map(({ cause }) => cause))].sort().join(""));
    }),
  );
});
