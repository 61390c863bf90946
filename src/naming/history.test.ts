import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { block, blocks, optional } from "../../test/fixtures/blocks.js";
import { emptyBlock } from "../schema/index.js";
import { type Publication, publish } from "./history.js";
import { describeChanges } from "./history-changes.js";
import type { Offered } from "./history-types.js";
import { defaultToken } from "./tokens.js";

interface Release {
  major?: number;
  packageName?: string;
  /** By key: a fingerprint, then the resources that it offers. */
  providers?: Record<string, string[]>;
}

/** Publishes after `before`, through JSON as a history file would. */
function release(types: Record<string, Partial<Offered>>, before?: Publication, options: Release = {}) {
  const { major = 1, packageName = "acme", providers = { x: ["1", "x_a", "x_b"] } } = options;
  const offered = Object.entries(types).map(([name, { kind = "resources", ...more }]): Offered => {
    const token = defaultToken({ packageName, kind, name });
    return { kind, name, type: name, provider: "x", defaultToken: token, ...more };
  });
  const members = Object.entries(providers).map(([key, [fingerprint = "", ...offers]]) => {
    const stored = { release: { address: "h/n/x", fingerprint } };
    return [key, { stored, offers: (type: string) => offers.includes(type) }] as const;
  });
  const offer = { name: packageName, major, types: offered, providers: new Map(members), config: emptyBlock };
  return JSON.parse(JSON.stringify(publish(offer, before?.history))) as Publication;
}

const [A, B, C] = ["acme:x/a:A", "acme:m/b:B", "acme:m/c:C"];
const atA = release({ x_a: {} });
const atB = release({ x_a: { token: B } }, atA);

describe("renames", () => {
  test("a package that was never changed needs nothing at run time", () => {
    expect(atA.published).toEqual({});
  });

  test("every earlier token of a major version stays served, and is an alias", () => {
    expect(release({ x_a: { token: C } }, atB).published.resources).toEqual({
      x_a: { aliases: [A, B], legacy: [A, B] },
    });
  });

  test("at the next major they are aliases only, also one that is renamed in the bump", () => {
    const bumped = release({ x_a: { token: C } }, atB, { major: 2 });
    expect(bumped.published.resources).toEqual({ x_a: { aliases: [A, B] } });
    expect(release({ x_a: {} }, bumped, { major: 2 }).published.resources).toEqual({
      x_a: { aliases: [B, C], legacy: [C] },
    });
  });

  test("a data source keeps a copy until the next major, and has no aliases", () => {
    const renamed = { x_a: { kind: "dataSources", token: "acme:m/getB:getB" } } as const;
    const second = release(renamed, release({ x_a: { kind: "dataSources" } }));
    expect(second.published).toEqual({ dataSources: { x_a: { legacy: ["acme:x/getA:getA"] } } });
    expect(release(renamed, second, { major: 2 }).published).toEqual({});
  });

  test("a token that changes only in case, or in its package, cannot stay served but is an alias", () => {
    const expected = { x_a: { aliases: [A] } };
    expect(release({ x_a: { token: "acme:x/a:a" } }, atA).published.resources).toEqual(expected);
    expect(release({ x_a: {} }, atA, { packageName: "other" }).published.resources).toEqual(expected);
  });

  test("a clone that replaces the first continues its history", () => {
    const { published } = release({ x_new: { type: "x_a" } }, atB);
    expect(published).toEqual({ resources: { x_new: { aliases: [A, B], legacy: [A, B] } } });
  });

  test("clones in use never alias each other", () => {
    expect(release({ x_a: { token: B }, x_old: { type: "x_a", token: A } }, atA).published).toEqual({});
    expect(() => release({ x_a: {}, x_new: { type: "x_a", previousTokens: [A] } })).toThrow(
      /x_new lists "acme:x\/a:A" under `previousTokens`, but x_a is still served/,
    );
  });

  test("previousTokens and movedFrom are aliases, the latter with every token that the type had", () => {
    const x_b = { previousTokens: ["s:index/b:B"], movedFrom: [{ type: "x_a", token: A }] };
    expect(release({ x_b }, atB).published.resources?.x_b).toEqual({ aliases: ["s:index/b:B", A, B] });
  });

  test("after any renames and bumps every earlier token is an alias, and publishing again changes nothing", () => {
    const step = fc.record({ token: fc.constantFrom(undefined, B, C, "acme:m/d:D"), bump: fc.boolean() });
    fc.assert(
      fc.property(fc.array(step), (steps) => {
        let [last, major] = [atA, 1];
        const lastMajor = new Map([[A, 1]]);
        for (const { token, bump } of steps) {
          major += Number(bump);
          last = release({ x_a: { token } }, last, { major });
          expect(release({ x_a: { token } }, last, { major })).toEqual(last);
          lastMajor.set(token ?? A, major);
          const earlier = [...lastMajor.keys()].filter((other) => other !== (token ?? A));
          const { aliases, legacy } = last.published.resources?.x_a ?? {};
          expect(new Set(aliases)).toEqual(new Set(earlier));
          expect(new Set(legacy)).toEqual(new Set(earlier.filter((other) => lastMajor.get(other) === major)));
        }
      }),
    );
  });
});

describe("clashes", () => {
  const tokens = ({ history }: Publication) =>
    Object.values({ ...history.resources, ...history.dataSources }).map(({ token }) => token);

  test("later names gain V2 and V3, across kinds", () => {
    const all = release({ x_get_a_bc: {}, x_get_ab_c: {}, x_abc: { kind: "dataSources" } });
    expect(tokens(all)).toEqual([
      "acme:x/getABc:GetABc",
      "acme:x/getAbCV2:GetAbCV2",
      "acme:x/getAbcV3:getAbcV3",
    ]);
  });

  test("a newcomer never displaces a published token, nor does a departure rename one", () => {
    const both = release({ x_a_bc: {}, x_ab_c: {} }, release({ x_ab_c: {} }));
    expect(tokens(both)).toEqual(["acme:x/aBcV2:ABcV2", "acme:x/abC:AbC"]);
    expect(release({ x_a_bc: {} }, both).published.resources).toEqual({
      x_a_bc: { token: "acme:x/aBcV2:ABcV2" },
    });
  });

  test("a default token is not taken from another type's past", () => {
    const before = release({ x_a: { token: "acme:x/b:B" } });
    expect(tokens(release({ x_a: {}, x_b: {} }, before))).toEqual([A, "acme:x/bV2:BV2"]);
  });

  test("a member of the index module is not named like a module", () => {
    expect(tokens(release({ acme_x: {}, x_a: {} }))).toEqual(["acme:index/xV2:XV2", A]);
  });

  test("a token in the manifest that another name has is an error naming both", () => {
    const clashing = { x_a: {}, x_b: { token: "acme:x/other:a" } };
    for (const before of [undefined, atA]) {
      expect(() => release(clashing, before)).toThrow(
        /resources.x_b and resources.x_a would share the token/,
      );
    }
  });
});

describe("retired types", () => {
  test("go to their provider while it offers them, under every token that they had", () => {
    const { published, retiredProviders } = release({ x_b: {} }, atB, {
      providers: { x: ["2", "x_a", "x_b"] },
    });
    const route = { provider: "x", type: "x_a" };
    expect(published.retired).toEqual({ [A]: route, [B]: route });
    expect(retiredProviders).toEqual([]);
  });

  test("keep the last release that offered them, not another that happens to be there", () => {
    const providers = { x: ["2", "x_b"], ancient: ["0", "x_a"] };
    const dropped = release({ x_b: {} }, atA, { providers });
    expect(dropped.published.retired).toEqual({ [A]: { provider: "x@1", type: "x_a" } });
    expect(dropped.retiredProviders).toEqual([{ release: { address: "h/n/x", fingerprint: "1" } }]);
    expect(release({ x_b: {} }, dropped, { providers, major: 2 }).published).toEqual(dropped.published);
  });

  test("come back with their past, and release their provider", () => {
    const dropped = release({}, atB, { providers: {} });
    expect(release({ x_a: { token: B } }, dropped)).toEqual(atB);
  });
});

test("a flip is pinned through any number of releases, until the next major", () => {
  const limitedTo = (maxItems: number) => ({
    x_a: { block: block({ rule: blocks("list", { port: optional() }, { maxItems }) }) },
  });
  const flipped = release(limitedTo(0), release(limitedTo(0), release(limitedTo(1))));
  expect(flipped.published.resources).toEqual({ x_a: { pinned: { rule: {} } } });
  expect(release(limitedTo(0), flipped, { major: 2 }).published).toEqual({});
});

test("changes are what programs would notice", () => {
  const changes = (after: Publication) => describeChanges(atA.history, after.history);
  expect(changes(release({ x_a: { provider: "y" } }, atA, { providers: { y: ["2"] } }))).toEqual([]);
  expect(changes(atB)).toEqual([`resources.x_a now has the token ${B}`]);
  expect(changes(release({ x_a: { block: block({ rule: blocks("list", {}) }) } }, atA))).toEqual([
    "resources.x_a has other blocks",
  ]);
  expect(changes(release({ x_b: {} }, atA, { major: 2 }))).toEqual([
    "the major version is now 2",
    "resources.x_a is no longer served",
    "resources.x_b is new",
  ]);
});
