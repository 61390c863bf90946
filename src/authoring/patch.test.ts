import { expect, test } from "vitest";
import { drive } from "../../test/fixtures/providers/drive.js";
import { defineProvider, patchProvider, t } from "./index.js";
import type { ResourcePatch } from "./patch.js";

async function patched(patch: ResourcePatch, type = "x_a") {
  const real = defineProvider()
    .resource("x_a", {
      version: 2,
      schema: { name: t.string().forceNew(), size: t.number() },
      upgrade: { 1: (old) => ({ ...old, size: Number(old.size) * 10 }) },
      create: ({ warn }) => warn("from upstream"),
      read: ({ state }) => ({ name: state.name?.toUpperCase() }),
      update() {},
    })
    .resource("x_b", { schema: {}, create() {} })
    .create();
  const provider = patchProvider("x")
    .resource(type, patch)
    .create({ schema: await real.schema(), call: real.call });
  return { ...(await drive(provider, type)), provider };
}

test("offers only the types that it patches, and delegates what it does not change", async () => {
  const { provider, apply } = await patched({});
  expect([...(await provider.schema()).resources.keys()]).toEqual(["x_a"]);
  expect((await apply({ name: "a" })).diagnostics).toEqual([
    { severity: "warning", summary: "from upstream" },
  ]);
  await expect(patched({}, "x_aa")).rejects.toThrow(
    'Provider "x" has no resource x_aa to patch. Did you mean "x_a"?',
  );
});

test("fixes a plan, and can force a replacement", async () => {
  const { plan, apply } = await patched({
    plan({ prior, planned, replace }) {
      if (prior) replace("size");
      return prior?.name === String(planned.name).toLowerCase() ? { name: prior.name } : {};
    },
  });
  const made = await apply({ name: "a" });
  expect((await plan({ name: "A" }, made)).state).toEqual(made.state);
  expect((await plan({ name: "a", size: 1 }, made)).requiresReplace).toEqual([["size"]]);
});

test("normalises a read, and keeps the provider's answer if it throws", async () => {
  const { apply, read } = await patched({
    read({ prior }) {
      if (prior.size === 1) throw new Error("boom");
      return prior.size === 2 ? null : { name: prior.name };
    },
  });
  expect((await read(await apply({ name: "a" }))).values.name).toBe("a");
  expect((await read(await apply({ size: 2 }))).state).toBeNull();
  expect(await read(await apply({ name: "a", size: 1 }))).toMatchObject({
    values: { name: "A" },
    diagnostics: [{ severity: "error", summary: "boom" }],
  });
});

test("supplies a missing upgrader, and the provider does the later ones", async () => {
  const { upgrade } = await patched({ upgrade: { 0: (old) => ({ name: old.title, size: old.size }) } });
  expect((await upgrade(0, '{"title":"a","size":2}')).values).toEqual({ name: "a", size: 20 });
  expect((await upgrade(2, '{"name":"a","size":2}')).values).toEqual({ name: "a", size: 2 });
});

test("an upgrader at the provider's own version repairs a change that kept the version", async () => {
  const { upgrade } = await patched({ upgrade: { 2: (old) => ({ ...old, name: old.name ?? old.title }) } });
  expect((await upgrade(2, '{"title":"a"}')).values).toEqual({ name: "a", size: null });
});
