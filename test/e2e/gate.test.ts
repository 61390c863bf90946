/** What only the real engine can show of the gate. Its rules are tested in src/pulumi/calls/gate.test.ts. */
import { expect, test } from "vitest";
import { realPulumi } from "../../soak/upgrades/real.js";
import { deployed, linkTo, STOPPED } from "../state/story.js";

test("one preview reports every stop, and `--replace` leaves an object with a fixed name and a new ID", async () => {
  const traits = { since: { changedForcingDefault: 1, changedId: 1 }, fixedName: true };
  const story = await deployed(realPulumi, traits, { p: {}, q: {}, r: {} });
  const preview = await story.run("preview");
  expect(preview).toMatchObject(STOPPED);
  for (const name of ["p", "q", "r"])
    expect(preview.output).toContain(`pulumi up --replace 'urn:pulumi:test::test::sim:index/a:A::${name}'`);

  // The others' stops end this run before its deletes, which the next one sends to the old package.
  for (const name of ["q", "r"]) story.resources[name].note = linkTo("p", "host");
  expect(await story.up({ replace: "p" })).toMatchObject({ ok: false, writes: ["create p"] });
  Object.assign(story.resources, { q: { class: "a" }, r: { class: "a" } });
  expect(await story.up({ replace: "q" })).toMatchObject({ ok: true, writes: ["create q"] });
  expect(Object.keys(story.objects()).sort()).toEqual(["p", "q", "r"]);
});

test("an object that really is gone can be made again, or forgotten", async () => {
  const story = await deployed(realPulumi, { since: { bump: 1 } }, { p: {}, q: {} });
  story.engine.remote((data) => Object.assign(data, { objects: {} }));
  expect(await story.up()).toMatchObject({
    ...STOPPED,
    output: expect.stringContaining("pulumi state delete"),
  });
  await story.engine.forget("q");
  delete story.resources.q;
  expect(await story.up({ replace: "p" })).toMatchObject({ ok: true, writes: ["create p"] });
});
