import { describe, expect, test } from "vitest";
import { pack, packageOf, secret, unpack, worldOf } from "../../test/support/static-front.js";
import { ResourceProvider as rpc } from "../wire/generated/pulumi_provider.js";
import { readField } from "../wire/index.js";
import { ask } from "./plugin/process.js";

const [ONE, TWO, T] = ["1.0.0", "2.0.0", "p:index:T"];
const [V1, V2] = [{ version: ONE }, { version: TWO }];
const PLAIN = packageOf({});
const withRule = (rule, token = T) => packageOf({ old: V1 }, { resources: { [token]: rule } });
const REHEARSED = { rehearsal: { moves: { [ONE]: TWO }, hasSdk: true, isProof: true } };
const PINNED = withRule({ provider: "old" });

/** A stack with one resource that release 1 has made. */
async function deployed(before, after, program, more = [{}, {}]) {
  const world = worldOf({
    [ONE]: { types: { [T]: before }, ...more[0] },
    [TWO]: { types: { [T]: after }, ...more[1] },
  });
  await (await world.run(PLAIN, V1)).up(T, program);
  world.writes();
  return { ...world, up: async (pkg, ...rest) => (await world.run(pkg, V2)).up(T, ...rest) };
}

describe("the release", () => {
  test("is the one in the engine's first call, under the launcher for all others", async () => {
    const world = worldOf({ [TWO]: { types: { [T]: {} } }, "3.0.0": {} });
    const run = await world.run(PLAIN, V2, { launched: null });
    await run.up(T, {});
    expect([run.handshake, world.writes(), world.releases["3.0.0"].calls]).toEqual([
      undefined,
      [`${TWO} create ${T}`],
      [],
    ]);
  });

  test("is not guessed if nothing names it", async () => {
    await expect(worldOf({ [TWO]: {} }).run(PLAIN, {}, { launched: null })).rejects.toThrow(
      "`tfmux attach` again",
    );
  });

  test("that made a resource deletes it, with the stack's own settings, and sees none of tfmux's notes", async () => {
    const fields = { arn: {} };
    const settings = [
      { settings: { role: { fields } } },
      { settings: { roles: { terraform: "role", list: fields } } },
    ];
    const world = await deployed({}, {}, {}, settings);
    await (await world.run(PLAIN, { ...V2, roles: [{ arn: "dev" }] })).destroy(T);
    expect([world.writes(), world.settingsOf(ONE)]).toEqual([
      [`${ONE} delete ${T}`],
      { ...V1, role: { arn: "dev" } },
    ]);
    const calls = Object.values(world.releases).flatMap((release) => release.calls);
    expect(calls.filter(({ request }) => Buffer.from(request).includes("__tfmux"))).toEqual([]);
  });

  test("gets the stack's settings in its own shape while it is rehearsed in an older one's place", async () => {
    const fields = { arn: {} };
    const world = worldOf({
      [ONE]: { settings: { role: { fields }, gone: {} } },
      [TWO]: { settings: { roles: { terraform: "role", list: fields } } },
    });
    await world.run(PLAIN, { ...V1, role: { arn: "dev" } }, REHEARSED);
    expect(world.settingsOf(TWO)).toEqual({ ...V2, roles: [{ arn: "dev" }] });
    await expect(world.run(PLAIN, { ...V1, gone: "x" }, REHEARSED)).rejects.toThrow("no setting gone");
  });
});

describe("capabilities", () => {
  const [SECRETS, PREVIEW, FUTURE] = [
    [8, 1],
    [16, 1],
    [160, 6, 1],
  ];
  const worldWith = (one, two) =>
    worldOf({ [ONE]: { types: { [T]: {} }, ...one }, [TWO]: { types: { [T]: {} }, ...two } });

  test("of a release that serves alone pass through, and so do unknown calls and fields", async () => {
    const world = worldWith({}, { handshake: [...SECRETS, ...FUTURE] });
    const run = await world.run(packageOf({ unused: V1 }), V2);
    const [greeting, ...others] = world.releases[TWO].calls.map(({ request }) => Buffer.from(request));
    expect([run.handshake, world.releases[ONE].calls]).toEqual([[...SECRETS, ...FUTURE], []]);
    expect([
      String(readField(greeting, 2)),
      [...greeting.subarray(-3)],
      [...others.at(-1).subarray(-2)],
    ]).toEqual([`/plugins/${TWO}`, FUTURE, [40, 1]]);
    expect(await ask(run.front, "/pulumirpc.ResourceProvider/Construct", Buffer.of(1))).toEqual(Buffer.of(1));
  });

  test.each([
    [{ can: [] }, { handshake: SECRETS }, undefined, []],
    [{ can: [...SECRETS, ...PREVIEW] }, { handshake: SECRETS }, undefined, [...PREVIEW, ...SECRETS]],
    [
      { can: [...PREVIEW, ...FUTURE] },
      { can: [...SECRETS, ...PREVIEW, ...FUTURE] },
      undefined,
      [...PREVIEW, ...FUTURE],
    ],
    [{ handshake: FUTURE }, { handshake: [...SECRETS, ...FUTURE] }, FUTURE, PREVIEW],
  ])("are the least of a pinned %j and the SDK's %j", async (one, two, handshake, configured) => {
    expect(await worldWith(one, two).run(PINNED, V2)).toMatchObject({ handshake, configured });
  });

  test("of a pinned release are remembered, so that a later run starts it only for a call, and checks them then", async () => {
    const world = worldWith({}, {});
    await world.run(PINNED, V2);
    Object.assign(world.releases[ONE], { calls: [], can: [] });
    const run = await world.run(PINNED, V2);
    expect([run.configured, world.releases[ONE].calls]).toEqual([PREVIEW, []]);
    await expect(run.up(T, {})).rejects.toThrow("run the command again");
    const again = await world.run(PINNED, V2);
    expect([again.configured, await again.up(T, {})]).toEqual([[], "create"]);
  });

  test("that only the state's release lacks: its refresh keeps a secret secret", async () => {
    const world = await deployed({}, {}, {}, [{}, { can: [...SECRETS, ...PREVIEW] }]);
    const stored = pack({ key: secret("s"), __tfmuxRelease: ONE });
    world.stack.set(T, { inputs: stored, outputs: stored });
    await (await world.run(PLAIN, V2)).refresh(T);
    const { inputs, outputs } = world.stack.get(T);
    expect([unpack(inputs).key, unpack(outputs).key]).toEqual([{ secret: "s" }, { secret: "s" }]);
    expect(unpack(readField(world.releases[ONE].calls.at(-1).request, 3))).toEqual({ key: "s" });
  });
});

describe("a pinned type", () => {
  const [before, after] = [
    { inputs: { pool: {}, note: {} }, forces: ["pool"] },
    { inputs: { note: {}, zone: {}, tier: { default: "a" } } },
  ];

  test("keeps an argument that the SDK cannot send, as a secret where the engine does not say", async () => {
    const world = await deployed(before, after, { pool: "p" });
    expect(await world.up(PINNED, { note: "n", tier: "a" })).toBe("update");
    expect(await world.up(PINNED, { note: "n" })).toBe("same");
    expect([world.writes(), unpack(world.stack.get(T).inputs).pool]).toEqual([
      [`${ONE} update ${T}`],
      { secret: "p" },
    ]);
  });

  test("keeps it through a replacement, and inside an object", async () => {
    const inputs = (fields) => ({ name: {}, disk: { fields } });
    const world = await deployed(
      { inputs: inputs({ pool: {}, size: {} }), forces: ["name"] },
      { inputs: inputs({ size: {} }) },
      { name: "a", disk: { pool: "p", size: "1" } },
    );
    expect(await world.up(PINNED, { name: "b", disk: { size: "1" } })).toBe("replace");
    expect(unpack(world.stack.get(T).outputs).disk).toEqual({ pool: "p", size: "1" });
  });

  test("lets it go for an argument that conflicts with it", async () => {
    const world = await deployed(
      { inputs: before.inputs, refuses: ({ pool, note }) => pool && note },
      after,
      { pool: "p" },
    );
    await world.up(withRule({ provider: "old", upgradeUpdate: "allow" }), { note: "n" });
    expect(unpack(world.stack.get(T).outputs)).toEqual({ note: "n" });
  });

  test("refuses an argument that its release lacks", async () => {
    const world = await deployed(before, after, {});
    await expect(world.up(PINNED, { zone: "z" })).rejects.toThrow("pinned to p 1.0.0, which has no zone");
  });

  test("under a Terraform name that the new release gives to another type is refused, with the edit", async () => {
    const types = (first, second) => ({ types: { [T]: { name: first }, "p:index:V2": { name: second } } });
    const world = await deployed({}, {}, {}, [types("p_legacy", "p_t"), types("p_t", "p_legacy")]);
    await expect(world.up(withRule({ provider: "old" }, "p_t"), {})).rejects.toThrow(
      `\`"${T}": { provider: old }\``,
    );
    expect(await world.up(PINNED, {})).toBe("same");
  });

  test("that is a data source goes to its release, under that release's token", async () => {
    const world = worldOf({
      [ONE]: { functions: { "p:a:get": { name: "p_x" } } },
      [TWO]: { functions: { "p:b:get": { name: "p_x" } } },
    });
    const run = await world.run(packageOf({ old: V1 }, { dataSources: { p_x: { provider: "old" } } }), V2);
    expect(unpack((await run.call("invoke", { tok: "p:b:get" })).result)).toEqual({ ...V1, tok: "p:a:get" });
  });
});

describe("the gate", () => {
  const inputs = { note: {}, tier: {} };
  const gold = {
    inputs,
    forces: ["tier"],
    check: ({ tier }) => !tier && { tier: "gold", __defaults: ["tier"] },
  };

  test("passes an edit beside inputs that Check adds", async () => {
    const type = { inputs: { tags: {} }, check: ({ tags }) => ({ tagsAll: tags }) };
    const world = await deployed(type, type, { tags: "a" });
    expect([await world.up(PLAIN, { tags: "b" }), world.writes()]).toEqual([
      "update",
      [`${TWO} update ${T}`],
    ]);
  });

  test("stops a forcing change to an object beside an edit in it", async () => {
    const shape = { disk: { fields: { size: {}, safe: {} } } };
    const after = {
      inputs: shape,
      check: ({ disk }) => ({ disk: { ...disk, safe: "yes" } }),
      diff: () => ({ changes: 2, replaces: ["disk"] }),
    };
    const world = await deployed({ inputs: shape }, after, { disk: { size: "1" } });
    await expect(world.up(PLAIN, { disk: { size: "2" } })).rejects.toThrow("would replace");
  });

  test("stops an edit that only the new release makes a replacement", async () => {
    const world = await deployed({ inputs }, { inputs, forces: ["note"] }, { note: "a" });
    await expect(world.up(PLAIN, { note: "b" })).rejects.toThrow("would replace");
  });

  test.each([PLAIN, PINNED])(
    "stops a default that changes with the SDK, and names the value to write",
    async (pkg) => {
      const type = (tier) => ({ inputs: { tier: { default: tier } }, forces: ["tier"] });
      const world = await deployed(type("silver"), type("gold"), { tier: "silver" });
      await expect(world.up(pkg, { tier: "gold" })).rejects.toThrow('tier: "silver" => "gold"');
      expect([await world.up(pkg, { tier: "silver" }), await world.up(pkg, { tier: "gold" })]).toEqual([
        "same",
        "replace",
      ]);
    },
  );

  test.each([
    ["the release", { inputs: { note: {} } }, gold, {}, {}],
    [
      "the SDK",
      { inputs: { ...inputs, tier: { default: "silver" } } },
      { ...gold, inputs: { ...inputs, tier: { default: "gold" } } },
      { tier: "silver" },
      { tier: "gold" },
    ],
  ])(
    "stops a default of %s when `ignoreChanges` is lifted, also after a refresh",
    async (_, before, after, first, program) => {
      const world = await deployed(before, after, first);
      await world.up(PLAIN, program, { ignoreChanges: ["tier"] });
      await (await world.run(PLAIN, V2)).refresh(T);
      expect([await world.up(PLAIN, program, { ignoreChanges: ["tier"] }), world.writes()]).toEqual([
        "same",
        [],
      ]);
      await expect(world.up(PLAIN, program)).rejects.toThrow(/from p 1.0.0 to 2.0.0 would replace/);
      expect(await world.up(PLAIN, { tier: "bronze" })).toBe("replace");
    },
  );

  test("passes an empty plan under `ignoreChanges` without the earlier release, and stops when that is lifted", async () => {
    const world = await deployed({ inputs }, { inputs }, {});
    delete world.releases[ONE];
    await world.up(PLAIN, {}, { ignoreChanges: ["tier"] });
    expect(world.writes()).toEqual([]);
    await expect(world.up(PLAIN, { tier: "gold" })).rejects.toThrow("would update");
  });

  test("shows no value of the program's where the engine does not say which are secret", async () => {
    const after = {
      ...gold,
      check: ({ note }) => ({ note: note.toUpperCase(), size: "big", __defaults: ["size"] }),
    };
    const world = await deployed({ inputs }, after, { note: "hunter2" });
    const { message } = await world.up(PLAIN, { note: "hunter2" }).catch((error) => error);
    expect(message).toMatch(/note: \(sensitive\).*size: null => "big"/s);
    expect(message).not.toMatch(/hunter/i);
  });

  test("names no path in the Diff of a stop, which `replaceOnChanges` would turn into a replacement", async () => {
    const world = await deployed({ inputs }, gold, {});
    const run = await world.run(PLAIN, V2);
    const [urn, { inputs: oldInputs, outputs: olds }] = [`urn:pulumi:s::p::${T}::r`, world.stack.get(T)];
    const { inputs: news } = await run.call("check", { urn, olds: oldInputs, news: pack({}) });
    expect(await run.call("diff", { id: "id", urn, olds, oldInputs, news })).toMatchObject({
      changes: 2,
      replaces: [],
      diffs: [],
      detailedDiff: [],
    });
  });

  test("stops an output that the two releases read differently", async () => {
    const type = (hash) => ({ outputs: { hash: {} }, read: () => ({ hash }) });
    const world = await deployed(type("md5"), type("sha"), {});
    await expect(world.up(PLAIN, {})).rejects.toThrow("upgradeOutputs");
    world.releases[ONE].types[T] = type("sha");
    expect(await world.up(PLAIN, {})).toBe("same");
  });

  test("stops a change that a data source's new result may have caused, until that is allowed", async () => {
    const functions = { "p:index:get": { inputs: { version: {} } } };
    const world = await deployed({ inputs }, { inputs }, { note: ONE }, [{ functions }, { functions }]);
    async function up(pkg) {
      const run = await world.run(pkg, V2);
      return run.up(T, { note: unpack((await run.call("invoke", { tok: "p:index:get" })).result).version });
    }
    await expect(up(PINNED)).rejects.toThrow("changes the results of p:index:get (version)");
    expect(await up(packageOf({}, { dataSources: { "p:index:get": { upgradeOutputs: TWO } } }))).toBe(
      "update",
    );
  });

  test("asks an earlier release for a data source's result, although it has fewer capabilities", async () => {
    const functions = { "p:index:get": { inputs: {} } };
    const releases = [{ functions }, { functions, can: [8, 1, 16, 1] }];
    const world = await deployed({ inputs }, { inputs }, { note: "a" }, releases);
    const run = await world.run(PLAIN, V2);
    await run.call("invoke", { tok: "p:index:get" });
    expect(await run.up(T, { note: "b" })).toBe("update");
  });

  test("passes an argument that only the new release has, unless it may be another's new name", async () => {
    const [before, after] = [{ inputs: { old: {} } }, { inputs: { fresh: {} } }];
    expect(await (await deployed(before, after, {})).up(PLAIN, { fresh: "a" })).toBe("update");
    await expect((await deployed(before, after, { old: "a" })).up(PLAIN, { fresh: "a" })).rejects.toThrow(
      "would update",
    );
  });

  test("keeps `refresh_before_update` in an update of the state alone", async () => {
    const after = {
      outputs: { region: {} },
      read: () => ({ region: "r" }),
      diff: ({ region }) => ({ changes: region ? 1 : 2 }),
    };
    const world = await deployed({}, after, {}, [{}, { refreshBeforeUpdate: true }]);
    expect([await world.up(PLAIN, {}), world.writes(), world.stack.get(T).refreshBeforeUpdate]).toEqual([
      "update",
      [],
      true,
    ]);
  });

  test("knows the release of a resource from before tfmux was attached, also once its provider is saved", async () => {
    const world = await deployed({ inputs }, gold, {});
    const unmark = () => world.stack.set(T, { inputs: pack({ __defaults: [] }), outputs: pack({}) });
    unmark();
    expect(await (await world.run(PLAIN, V1)).up(T, { note: "an edit" })).toBe("update");
    unmark();
    for (const _ of [1, 2]) await expect(world.up(PLAIN, {})).rejects.toThrow("from p 1.0.0 to 2.0.0");
    world.writes();
    await (await world.run(PLAIN, V2)).destroy(T);
    expect(world.writes()).toEqual([`${ONE} delete ${T}`]);
  });

  test("asks the earlier release under the token that it had, after an alias", async () => {
    const V = "p:index:V2";
    const world = worldOf({
      [ONE]: { types: { [V]: { name: "p_t", inputs }, [T]: { ...gold, name: "p_legacy" } } },
      [TWO]: { types: { [T]: { ...gold, name: "p_t" } } },
    });
    await (await world.run(PLAIN, V1)).up(V, {});
    await expect((await world.run(PLAIN, V2)).up(T, {}, { from: V })).rejects.toThrow("would replace");
  });

  test("does not let the engine take a new mark for a change", async () => {
    const run = await worldOf({ [TWO]: { types: { [T]: { diff: () => ({}) } } } }).run(PLAIN, V2);
    const diff = (news) =>
      run.call("diff", {
        urn: `urn:pulumi:s::p::${T}::r`,
        oldInputs: pack({ a: "1" }),
        news: pack({ ...news, __tfmuxRelease: TWO }),
      });
    expect([(await diff({ a: "1" })).changes, (await diff({ a: "2" })).changes]).toEqual([1, 0]);
  });
});

describe("in a rehearsal", () => {
  const OPEN = withRule({ upgradeReplace: "allow", upgradeUpdate: "allow", upgradeOutputs: "allow" });

  test("the new release refreshes, and gets the defaults that its SDK will send", async () => {
    const after = {
      inputs: { tier: { default: "gold" } },
      outputs: { hash: {} },
      forces: ["tier"],
      read: () => ({ hash: "new" }),
    };
    const world = await deployed({}, after, {});
    const run = await world.run(OPEN, V1, REHEARSED);
    await run.refresh(T);
    expect([unpack(world.stack.get(T).outputs), await run.up(T, {})]).toEqual([{ hash: "new" }, "replace"]);
  });

  test("a baseline's refresh stays with the release that a resource is on, so it excuses no changed output", async () => {
    const world = await deployed({}, { outputs: { hash: {} }, read: () => ({ hash: "new" }) }, {});
    await (await world.run(PLAIN, V2, { rehearsal: { moves: {}, hasSdk: true, isProof: false } })).refresh(T);
    expect(unpack(world.stack.get(T).outputs)).toEqual({});
  });

  test("a plugin's change that names nothing is told from an update of the state alone", async () => {
    const world = await deployed({}, { diff: () => ({ changes: 2 }) }, {});
    const run = await world.run(OPEN, V1, REHEARSED);
    const [urn, { inputs: oldInputs, outputs: olds }] = [`urn:pulumi:s::p::${T}::r`, world.stack.get(T)];
    const { inputs: news } = await run.call("check", { urn, olds: oldInputs, news: pack({}) });
    expect((await run.call("diff", { id: "id", urn, olds, oldInputs, news })).diffs).toEqual(["id"]);
  });
});

describe("a provider's replacement", () => {
  const release = (site, spec = {}) => ({
    settings: { site: spec, region: {} },
    forces: ["site", "region"],
    checkConfig: () => site && { site },
  });
  async function upgrade([one, two], first, second, pkg = PLAIN) {
    const [world, replaces] = [worldOf({ [ONE]: one, [TWO]: two }), []];
    await world.run(PLAIN, { ...V1, ...first });
    return world.run(pkg, { ...V2, ...second }, { replaces }).then(() => replaces);
  }

  test("stops if the new release fills a setting in differently, unless a rule allows it", async () => {
    const releases = [release("a"), release("b")];
    await expect(upgrade(releases, {}, {})).rejects.toThrow(
      /replace the provider.*\* site.*"pulumi:providers:p": { upgradeReplace: 2.0.0 }/s,
    );
    expect(await upgrade(releases, {}, {}, withRule({ upgradeReplace: TWO }, "pulumi:providers:p"))).toEqual([
      "site",
    ]);
  });

  test("stops if the SDK does", async () => {
    const releases = [release(undefined, { default: "a" }), release(undefined, { default: "b" })];
    await expect(upgrade(releases, { site: "a" }, { site: "b" })).rejects.toThrow("replace the provider");
  });

  test("goes ahead for an edit", async () => {
    expect(await upgrade([release(), release()], { region: "a" }, { region: "b" })).toEqual(["region"]);
  });
});

test("a call that needs no release is answered without one", async () => {
  const run = await worldOf({ [TWO]: {} }).run(PLAIN, V2);
  expect(
    rpc.getPluginInfo.responseDeserialize(await ask(run.front, rpc.getPluginInfo.path, Buffer.of())),
  ).toEqual(V2);
});
