import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fakeMuxer } from "../../test/support/members.js";
import { matcherOf } from "./rules.js";

const releases = {
  new: { resources: ["x_pet", "x_string", "x_bytes"] },
  old: { resources: ["x_pet", "x_string", "x_gone"] },
};
const withRules = (resources) =>
  fakeMuxer(releases, { resources: { "x_*": { provider: "new" }, ...resources } });
const routes = ({ muxer }, kind = "resources") =>
  Object.fromEntries(
    [...muxer.targets(kind)].map(({ name, owner, upstream }) => [name, `${owner.key}:${upstream}`]),
  );

describe("rules", () => {
  test("a type that two providers offer, with no rule, is an error that names both", () => {
    expect(() => fakeMuxer(releases)).toThrow(
      'tfmux.yaml:8:5: The resources "x_pet" and "x_string" are offered by "new" and "old", and no rule assigns them. Under `resources`, add a rule such as "x_*": { provider: new }',
    );
  });

  test("a pattern assigns only what its provider offers", () => {
    expect(routes(withRules({}))).toEqual({
      x_bytes: "new:x_bytes",
      x_gone: "old:x_gone",
      x_pet: "new:x_pet",
      x_string: "new:x_string",
    });
  });

  test("the most specific wins, in any order", () => {
    const rules = Object.entries({
      "*": { provider: "old" },
      "x_*": { provider: "new" },
      "x_s*": { provider: "old" },
      x_bytes: { provider: "new" },
    });
    fc.assert(
      fc.property(fc.shuffledSubarray(rules, { minLength: rules.length }), (shuffled) => {
        const { muxer } = fakeMuxer(releases, { resources: Object.fromEntries(shuffled) });
        expect([...muxer.targets("resources")].map(({ owner, rule }) => `${owner.key} by ${rule}`)).toEqual([
          "new by x_bytes",
          "old by *",
          "new by x_*",
          "old by x_s*",
        ]);
      }),
      { numRuns: 20 },
    );
  });

  test("each option comes from the most specific rule that sets it", () => {
    const { muxer } = withRules({
      "*": { replace: "createFirst", upgradeReplace: "allow" },
      x_pet: { token: "acme:a/b:C", upgradeReplace: "error", schemaVersions: { 3: 0 } },
    });
    expect(muxer.target("resources", "x_pet")).toMatchObject({
      owner: { key: "new" },
      options: {
        token: "acme:a/b:C",
        replace: "createFirst",
        upgradeReplace: "error",
        schemaVersions: new Map([[3, 0]]),
      },
    });
  });

  test("equally specific rules may agree, or be settled by a closer one, but not disagree", () => {
    expect(routes(withRules({ "*et": { provider: "new" } })).x_pet).toBe("new:x_pet");
    expect(routes(withRules({ "*et": { provider: "old" }, x_pet: { provider: "old" } })).x_pet).toBe(
      "old:x_pet",
    );
    expect(() => withRules({ "*et": { provider: "old" } })).toThrow(
      'The rules "*et" and "x_*" are equally specific and disagree on `provider` for "x_pet"',
    );
  });

  test("an exclusion settles a conflict, and yields to a rule that asks for the type", () => {
    const resources = {
      "*": { exclude: true },
      x_bytes: {},
      "x_s*": { provider: "old" },
      "x_p*": { replace: "createFirst" },
    };
    const fake = fakeMuxer(releases, { resources });
    expect(routes(fake)).toEqual({ x_bytes: "new:x_bytes", x_string: "old:x_string" });
    expect(fake.muxer.direct(fake.muxer.members.get("old"), "resources", "x_gone").upstream).toBe("x_gone");
  });

  test.each([
    [{ x_pett: {} }, /^tfmux.yaml:16:5: No provider offers a resource "x_pett". Did you mean "x_pet"\?$/],
    [
      { x_bytes: { provider: "old" } },
      'The provider "old" offers no resource "x_bytes". It is offered by "new".',
    ],
    [{ "y_*": { exclude: true } }, 'The rule "y_*" matches no resource. Did you mean "x_*"?'],
    [
      { "x_b*": { provider: "old" } },
      'matches no resource of the provider "old". It matches those of "new".',
    ],
    [
      { x_two: { type: "x_pt" } },
      /^tfmux.yaml:17:7: No provider offers a resource "x_pt". Did you mean "x_pet"\?$/,
    ],
    [{ x_gone: { type: "x_pet" } }, 'it is already a resource of "old"'],
    [{ x_a: { type: "x_b" }, x_b: { type: "x_a" } }, /^[^\n]*"x_a" and "x_b" lead in a circle[^\n]*$/],
  ])("%j is reported", (rules, message) => {
    expect(() => withRules(rules)).toThrow(message);
  });

  test("a pattern matches as the regular expression would", () => {
    const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
    fc.assert(
      fc.property(text("a", "b", "*"), text("a", "b"), (pattern, name) => {
        expect(matcherOf(pattern)(name)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name));
      }),
    );
  });
});

describe("clones", () => {
  test("go where the first lives, or inside the provider named, through any number of steps", () => {
    const rules = {
      x_a: { type: "x_b" },
      x_b: { type: "x_v1" },
      x_v1: { provider: "old", type: "x_pet" },
      x_same: { type: "x_pet" },
    };
    expect(routes(withRules(rules))).toMatchObject({
      x_pet: "new:x_pet",
      x_same: "new:x_pet",
      x_v1: "old:x_pet",
      x_b: "old:x_pet",
      x_a: "old:x_pet",
    });
  });

  test("with the first excluded, rename a type", () => {
    const served = routes(withRules({ x_pet: { exclude: true }, x_animal: { type: "x_pet" } }));
    expect([served.x_pet, served.x_animal]).toEqual([undefined, "new:x_pet"]);
  });

  test("of a type in conflict need a provider", () => {
    const resources = { "*": { exclude: true }, x_two: { type: "x_pet" } };
    expect(() => fakeMuxer(releases, { resources })).toThrow(
      'which "new" and "old" offer. Give it a `provider`',
    );
  });

  test("a clone, and a clone of it, call the original's owner under the upstream name, and nobody else", async () => {
    const { muxer, calls } = withRules({ x_pet: { provider: "old", token: "acme:a/b:C" } });
    muxer.clone("resources", "x_pet", "x_pet_legacy", {});
    const third = muxer.clone("resources", "x_pet_legacy", "x_pet_legacy2", {});
    await muxer.target("resources", "x_pet_legacy").call("read", {});
    await third.call("plan", {});
    expect(calls).toEqual([
      { key: "old", name: "read", type: "x_pet" },
      { key: "old", name: "plan", type: "x_pet" },
    ]);
    expect(third.options).toEqual({});
    expect(muxer.target("resources", "x_pet_legacy2")).toBe(third);
  });
});

describe("other kinds", () => {
  test.each(["dataSources", "functions", "ephemeralResources", "actions"])(
    "%s have rules of their own",
    (kind) => {
      const providers = { a: { [kind]: ["x_thing"] }, b: { [kind]: ["x_thing"] } };
      expect(() => fakeMuxer(providers)).toThrow(`Under \`${kind}\``);
      expect(routes(fakeMuxer(providers, { [kind]: { x_thing: { provider: "b" } } }), kind)).toEqual({
        x_thing: "b:x_thing",
      });
    },
  );

  test("lists follow their resource, and actions the patterns for resources", () => {
    const offered = { resources: ["x_a", "x_b", "x_c"], actions: ["x_run"] };
    const fake = fakeMuxer(
      { new: { ...offered, listResources: offered.resources }, old: { ...offered, listResources: ["x_a"] } },
      { resources: { "x_*": { provider: "old" }, x_c: { provider: "new" }, x_d: { type: "x_c" } } },
    );
    expect(routes(fake, "listResources")).toEqual({ x_a: "old:x_a", x_c: "new:x_c", x_d: "new:x_c" });
    expect(routes(fake, "actions")).toEqual({ x_run: "old:x_run" });
  });

  test("a filter applies to every kind, and refuses a name that nothing has", () => {
    const providers = { x: { resources: ["x_a", "x_b"], dataSources: ["x_a", "x_c"] } };
    const filtered = (include, exclude) => fakeMuxer(providers, {}, { filter: { include, exclude } });
    expect(routes(filtered(["x_a"], []), "dataSources")).toEqual({ x_a: "x:x_a" });
    expect(routes(filtered([], ["x_a"]))).toEqual({ x_b: "x:x_b" });
    expect(() => filtered(["x_aa"], [])).toThrow('nothing named "x_aa". Did you mean "x_a"?');
  });
});
