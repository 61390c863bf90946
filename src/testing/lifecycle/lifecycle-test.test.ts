import { expect, test } from "vitest";
import { defineProvider, patchProvider, t } from "../../authoring/index.js";
import { lifecycleTest } from "../index.js";

/** A correct provider of objects in a Map, but for `bug`. */
function shop(bug = () => ({})) {
  const objects = new Map();
  const put = ({ config }) => void objects.set("1", { name: config.name, size: config.size });
  const provider = defineProvider({ config: { token: t.string().required() } }).resource("shop_item", {
    schema: { id: t.string().computed(), name: t.string().required().forceNew(), size: t.number() },
    version: 1,
    upgrade: { 0: (old) => ({ ...old, size: Number(old.amount) }) },
    create: (context) => put(context) ?? { id: "1" },
    read: ({ state }) => objects.get(state.id) ?? null,
    update: put,
    delete: ({ state }) => objects.delete(state.id),
    import: ({ id }) => ({ id }),
    ...bug(objects),
  });
  const steps = [
    { do: "create", config: { name: "A", size: 1 }, expect: { id: "1" } },
    { do: "update", config: { name: "A", size: 2 } },
    { do: "drift", change: ({ id }) => Object.assign(objects.get(id), { size: 9 }) },
    { do: "import" },
    { do: "upgrade", version: 0, state: { id: "1", name: "A", amount: "2" } },
    { do: "update", config: { name: "B", size: 2 }, action: "replace" },
    { do: "delete" },
  ];
  return { objects, provider, providerConfig: { token: "t" }, type: "shop_item", steps };
}

test("a correct provider passes every kind of step", async () => {
  const results = await lifecycleTest(shop());
  expect(results.map(({ state }) => state && `${state.name}${state.size}`)).toEqual([
    "A1",
    "A2",
    "A2",
    "A2",
    "A2",
    "B2",
    null,
  ]);
});

test.each([
  [() => ({ create: () => ({}) }), /Step 1 .*After a refresh.*is "create"/],
  [() => ({ create: () => ({ id: "1", name: "a" }) }), /Step 1 .*name: .*contradicts its plan/],
  [() => ({ plan: () => ({ size: 7 }) }), /Step 1 .*an invalid plan/],
  [
    () => ({ read: () => ({ name: "a" }), delete() {} }),
    /Step 1 .*After a refresh.*"replace".*name: "a" => "A"/s,
  ],
  [
    () => ({ plan: ({ prior }) => (prior ? { id: `${prior.id}x` } : {}) }),
    /Step 1 .*Afterwards.*id: "1" => "1x"/s,
  ],
  [() => ({ update() {} }), /Step 2 .*After a refresh.*size: 1 => 2/s],
  [() => ({ update: undefined }), /Step 2 .*should be "update", and is "replace"/],
  [() => ({ read: undefined }), /Step 3 .*should be "update", and is empty/],
  [
    (objects) => ({ read: ({ state }) => ({ size: objects.get(state.id).size }) }),
    /Step 4 .*import differs.*name/s,
  ],
  [() => ({ upgrade: { 0: (old) => old } }), /Step 5 .*size: null => 2/s],
  [() => ({ delete() {} }), /Step 7 .*still finds the object/],
  [() => ({ version: 2 }), /lacks upgrade\[1\]/],
])("a bug is found, at its step: %#", async (bug, message) => {
  await expect(lifecycleTest(shop(bug))).rejects.toThrow(message);
});

const create = { do: "create", config: { name: "A" } };

test.each([
  [[{ ...create, expect: { size: 1 } }], /expected => found.*size: 1 => null/s],
  [[{ ...create, expect: { sise: 1 } }], /names sise, which the schema lacks/],
  [[{ ...create, fails: "boom" }], /should fail with boom, and succeeded/],
  [[{ do: "create", config: {}, fails: /boom/ }], /and failed with: .*name/],
  [[create, { do: "update", config: { name: "B" }, fails: "" }], /and is "replace"/],
  [[{ do: "delete" }], /no resource yet/],
  [[create, { do: "destroy" }], /no such step/],
])("an expectation that is not met fails, and leaves nothing: %#", async (steps, message) => {
  const testCase = { ...shop(), steps };
  await expect(lifecycleTest(testCase)).rejects.toThrow(message);
  expect(testCase.objects.size).toBe(0);
});

test("a test may begin with stored state or an import", async () => {
  for (const step of [
    { do: "import", id: "1" },
    { do: "upgrade", version: 0, state: { id: "1", name: "A", amount: "2" } },
  ]) {
    const testCase = { ...shop(), steps: [{ ...step, config: { name: "A", size: 2 } }] };
    testCase.objects.set("1", { name: "A", size: 2 });
    expect((await lifecycleTest(testCase))[0].state).toEqual({ id: "1", name: "A", size: 2 });
  }
});

test("a patch runs over its provider, and a create that failed part-way is replaced", async () => {
  let failures = 1;
  const patch = patchProvider("shop").resource("shop_item", {
    async create({ proceed }) {
      await proceed();
      if (failures-- > 0) throw new Error("not ready");
    },
  });
  const { provider, ...rest } = shop();
  const steps = [{ ...create, fails: "not ready", expect: { id: "1" } }, create];
  await lifecycleTest({ ...rest, provider: patch, patched: provider, steps });
  expect(failures).toBe(-1);
});
