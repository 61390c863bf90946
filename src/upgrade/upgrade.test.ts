import { describe, expect, test } from "vitest";
import { block, fakeTarget, json, release, sensitive, stored } from "../../test/state/fakes.js";
import {
  convert,
  listOf,
  mapOf,
  numberType,
  PathSet,
  setOf,
  stringType,
  toPlain,
  unknown,
} from "../cty/index.js";
import { impliedType } from "../schema/index.js";
import { redact } from "../secrets/index.js";
import { storeState, upgradeState } from "./index.js";

const named = block({ name: stringType });
const rule = block({ port: numberType, token: stringType });
const disk = block({ name: stringType, gigabytes: numberType });
const toGigabytes = ({ name, size }) => ({ name, gigabytes: Number.parseInt(size, 10) });

describe("storeState", () => {
  test("keeps numbers exact, marks what is sensitive, and leaves out what is write-only", () => {
    const schema = block({ serial: numberType, key: sensitive, once: { type: stringType, writeOnly: true } });
    const state = convert(impliedType(schema), json({ serial: "9007199254740993", key: "k", once: "hush" }));
    const target = fakeTarget(schema, { version: 2, identity: { version: 1, block: named } });
    const instance = { state, private: Uint8Array.of(1), identity: json({ name: "a" }) };
    const record = storeState(target, instance, PathSet.of([["serial"]]));
    expect(record).toMatchObject({
      json: '{"key":"k","once":null,"serial":9007199254740993}',
      version: 2,
      release: release("2.0.0"),
      identity: { version: 1, json: '{"name":"a"}' },
    });
    expect([...record.secrets]).toEqual([["serial"], ["key"]]);
  });
});

describe("the precise way", () => {
  test("an upgrader gets the stored text, byte for byte, and private bytes pass by it", async () => {
    const text = '{"size":"10GB", "name":"a","serial":9007199254740993}';
    const target = fakeTarget(disk, { version: 1, upgrader: toGigabytes });
    const result = await upgradeState(target, stored(text, { private: Uint8Array.of(7) }));
    expect(target.requests).toEqual([{ call: "upgradeState", version: 0, json: text }]);
    expect(toPlain(result.instance.state)).toEqual({ name: "a", gigabytes: 10 });
    expect(result).toMatchObject({ outcome: "upgraded", coerced: [], diagnostics: [] });
    expect(result.instance.private).toEqual(Uint8Array.of(7));
  });

  test("at an equal version the provider is still asked, without attributes that it has dropped", async () => {
    const target = fakeTarget(block({ tags: mapOf(stringType), rule: { nesting: "list", block: rule } }));
    const result = await upgradeState(
      target,
      stored({ b64: "x", tags: { any: "1" }, rule: [{ port: 1, gone: 2 }] }),
    );
    expect(target.requests.map((request) => request.json)).toEqual([
      '{"rule":[{"port":1}],"tags":{"any":"1"}}',
    ]);
    expect(result).toMatchObject({ outcome: "upgraded", diagnostics: [] });
  });

  test("a new attribute that stays null leaves the state unchanged", async () => {
    expect((await upgradeState(fakeTarget(disk), stored({ name: "a" }))).outcome).toBe("unchanged");
  });

  test("an unknown from the provider, or no state at all, is refused", async () => {
    const answering = (state) => fakeTarget(named, { calls: { upgradeState: () => ({ state }) } });
    const unsure = answering(new Map([["name", unknown]]));
    await expect(upgradeState(unsure, stored({ name: "a" }))).rejects.toThrow("returned unknown values");
    await expect(upgradeState(answering(null), stored({ name: "a" }))).rejects.toThrow("returned no state");
  });

  test("an upgrader's own refusal is not hidden by dropping the attribute that it needs", async () => {
    const upgrader = ({ size }) => {
      if (size) throw new Error(`cannot parse ${size}`);
      return {};
    };
    const attempt = upgradeState(fakeTarget(disk, { version: 1, upgrader }), stored({ size: "lots" }));
    await expect(attempt).rejects.toThrow(/cannot parse lots\. Pin x_thing to acme\/x 1\.0\.0/);
  });
});

describe("versions", () => {
  test("a downgrade is refused with both versions, and the provider is not asked", async () => {
    const target = fakeTarget(named);
    await expect(upgradeState(target, stored({}, { version: 3, exact: false }))).rejects.toMatchObject({
      code: "upgrade",
      message: expect.stringMatching(
        /acme\/x 2\.0\.0\): acme\/x 1\.0\.0 .* version 3, .* version 0.*schemaVersions: \{3: 0\}/,
      ),
    });
    expect(target.requests).toEqual([]);
  });

  test.each([
    ["state above the current version", 0, {}, 0],
    ["state of an unknown release", 0, { release: undefined }, 0],
    ["an earlier release's state, once the numbering has caught up", 3, {}, 0],
    ["this release's own state", 3, { release: release("2.0.0") }, 3],
    ["state stored under the new numbering", 4, { renumbered: true }, 3],
    ["current state of an unknown release", 3, { release: undefined }, 3],
  ])("schemaVersions {3: 0} on %s", async (_, version, more, presented) => {
    const target = fakeTarget(named, { version, options: { schemaVersions: new Map([[3, 0]]) } });
    await upgradeState(target, stored({ name: "a" }, { version: 3, ...more }));
    expect(target.requests[0].version).toBe(presented);
  });
});

describe("identity", () => {
  const identity = { version: 1, json: '{"name":"a"}' };
  const upgradeIdentity = () => ({ identity: json({ name: "upgraded" }) });
  const run = (version?: number) => {
    const schema = version === undefined ? undefined : { version, block: named };
    return upgradeState(
      fakeTarget(named, { identity: schema, calls: { upgradeIdentity } }),
      stored({}, { identity }),
    );
  };

  test("is kept, upgraded or dropped as its schema requires", async () => {
    expect(toPlain((await run(1)).instance.identity)).toEqual({ name: "a" });
    expect(toPlain((await run(2)).instance.identity)).toEqual({ name: "upgraded" });
    expect((await run()).instance.identity).toBeNull();
  });

  test("is not downgraded", () => expect(run(0)).rejects.toThrow(/identity version 1, .* version 0/));
});

describe("moves", () => {
  const old = stored({ size: "10GB" }, { type: "x_disk", version: 5, private: Uint8Array.of(1) });

  test("a change of type goes to the mover alone, whatever the versions", async () => {
    const moveState = () => ({ state: json({ name: "a" }), private: Uint8Array.of(2), identity: null });
    const target = fakeTarget(named, { calls: { moveState } });
    const result = await upgradeState(target, old);
    expect(target.requests).toEqual([
      {
        call: "moveState",
        sourceAddress: "registry.opentofu.org/acme/x",
        sourceType: "x_disk",
        state: { version: 5, json: old.json },
        private: Uint8Array.of(1),
      },
    ]);
    expect(result).toMatchObject({ outcome: "moved", instance: { private: Uint8Array.of(2) } });
  });

  test("a change of provider alone is no move", async () => {
    const target = fakeTarget(named, { calls: { moveState: () => ({}) } });
    await upgradeState(target, stored({}, { release: { ...release("1"), address: "example.com/fork/x" } }));
    expect(target.requests.map(({ call }) => call)).toEqual(["upgradeState"]);
  });

  test("a provider that cannot or will not move blocks it, with the way out", async () => {
    await expect(upgradeState(fakeTarget(named), old)).rejects.toThrow(
      /cannot move state.*Keep it as a x_disk/,
    );
    const moveState = () => ({
      state: null,
      diagnostics: [{ severity: "error", summary: "Not from there" }],
    });
    await expect(upgradeState(fakeTarget(named, { calls: { moveState } }), old)).rejects.toThrow(
      "Not from there",
    );
  });
});

describe("the coercion", () => {
  const single = block({ rule: { nesting: "single", block: rule } });

  test("runs after a rejection, goes back through the provider, and warns with each path", async () => {
    const target = fakeTarget(single);
    const result = await upgradeState(target, stored({ rule: [{ port: "80" }] }));
    expect(target.requests.map((request) => request.json)).toEqual([
      '{"rule":[{"port":"80"}]}',
      '{"rule":{"port":80,"token":null}}',
    ]);
    expect(result).toMatchObject({ outcome: "coerced", coerced: ["rule", "rule.port"] });
    expect(result.diagnostics[0].detail).toBe(
      "rule: a list became its one item\nrule.port: a string became a number",
    );
  });

  test("refuses to lose an item", () =>
    expect(upgradeState(fakeTarget(single), stored({ rule: [{}, {}] }))).rejects.toThrow(
      /rule cannot be reshaped: it holds 2 items.*Pin x_thing/,
    ));

  test("rescues a renamed plural from rebuilt state, which stripping would drop", async () => {
    const target = fakeTarget(block({ zones: listOf(stringType) }));
    const result = await upgradeState(target, stored({ zone: "a" }, { exact: false }));
    expect(toPlain(result.instance.state)).toEqual({ zones: ["a"] });
  });

  test("reads flatmap state for a provider that no longer does", async () => {
    const flatmap = new Map([
      ["zones.#", "1"],
      ["zones.0", "a"],
    ]);
    const result = await upgradeState(
      fakeTarget(block({ zones: listOf(stringType) })),
      stored("", { flatmap }),
    );
    expect(toPlain(result.instance.state)).toEqual({ zones: ["a"] });
  });
});

describe("secrecy", () => {
  const secretsAfter = async (schema, upgrader, state) => [
    ...(await upgradeState(fakeTarget(schema, { version: 1, upgrader }), state)).secrets,
  ];

  test("follows a value to its new name, and no further", async () => {
    const schema = block({ token: stringType, url: stringType, fresh: stringType });
    const upgrader = ({ key }) => ({ token: key, url: `https://${key}@host`, fresh: "plain" });
    const state = stored({ key: "correct-horse" }, {}, ["key"]);
    expect(await secretsAfter(schema, upgrader, state)).toEqual([["token"], ["url"]]);
  });

  test("follows a value that was reworked, without hiding what stayed the same", async () => {
    const state = stored({ name: "a", size: "10GB" }, {}, ["size"]);
    expect(await secretsAfter(disk, toGigabytes, state)).toEqual([["gigabytes"]]);
  });

  test("hides the keys of a secret map that moved", async () => {
    const state = stored({ old: { "secret-key": "secret-value" } }, {}, ["old"]);
    const schema = block({ tags: mapOf(stringType) });
    expect(await secretsAfter(schema, ({ old }) => ({ tags: old }), state)).toEqual([["tags"]]);
  });

  test("follows a list item into an object, a set and another position", async () => {
    const state = stored({ rule: [{ port: 1, token: "abc" }] }, {}, ["rule", 0, "token"]);
    const single = await upgradeState(fakeTarget(block({ rule: { nesting: "single", block: rule } })), state);
    expect([...single.secrets]).toEqual([["rule", "token"]]);
    const set = await upgradeState(fakeTarget(block({ rule: setOf(impliedType(rule)) })), state);
    expect([...set.secrets]).toEqual([["rule"]]);
    const list = block({ rule: listOf(impliedType(rule)) });
    const shifted = await secretsAfter(list, (old) => ({ rule: [{ port: 0 }, ...old.rule] }), state);
    expect(shifted).toEqual([["rule", 1, "token"]]);
  });

  test("a secret is known to the scrubber before the provider can crash on it", async () => {
    const crash = (request) => {
      throw new Error(redact(`panic: ${request.json}`));
    };
    const target = fakeTarget(block({ key: sensitive }), { calls: { upgradeState: crash } });
    await expect(upgradeState(target, stored({ key: "crash-marker" }))).rejects.toThrow('{"key":"[secret]"}');
  });

  test("no message has a secret that the provider quotes, or a key of a secret map", async () => {
    const upgrader = (state) => {
      throw new Error(`bad ${state.size} and ${state.key}`);
    };
    const target = fakeTarget(block({ key: sensitive, limits: mapOf(numberType) }), { version: 1, upgrader });
    const data = { size: "marker-one", key: "marker-two", limits: { "marker-three": "marker-four" } };
    const { message } = await upgradeState(target, stored(data, {}, ["size"], ["limits"])).catch(
      (error) => error,
    );
    expect(message).toContain("limits[(secret)] cannot be reshaped");
    expect(message).not.toContain("marker");
  });
});
