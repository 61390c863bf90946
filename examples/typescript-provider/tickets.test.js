import assert from "node:assert";
import { after, test } from "node:test";
import { lifecycleTest } from "tfmux/testing";
import { startDesk } from "./server.js";
import provider from "./tickets.ts";

const desk = await startDesk({ createMs: 0 });
const slowDesk = await startDesk({ createMs: 60_000 });
after(() => [desk, slowDesk].map(({ close }) => close()));

const queue = ({ url, token }, steps) =>
  lifecycleTest({ provider, providerConfig: { url, api_token: token }, type: "tickets_queue", steps });
const billing = { name: "billing", email: "billing@example.com" };

test("a queue's life", () =>
  queue(desk, [
    { do: "create", config: billing, expect: { seats: 5, revision: 1 } },
    { do: "update", config: { ...billing, seats: 8 }, expect: { seats: 8 } },
    { do: "update", config: { ...billing, seats: 8, name: "Billing" }, action: "none" },
    {
      do: "drift",
      change: ({ id }) => Object.assign(desk.queues.get(id), { seats: 1 }),
      expect: { seats: 8 },
    },
    { do: "import" },
    { do: "upgrade", version: 0, state: ({ seats, ...old }) => ({ ...old, size: `${seats} seats` }) },
    { do: "update", config: { ...billing, name: "sales" }, action: "replace" },
    { do: "drift", change: ({ id }) => desk.queues.delete(id), action: "create" },
    { do: "delete" },
  ]));

test("mistakes are refused before any request", () =>
  queue(desk, [
    { do: "create", config: { ...billing, seats: 0 }, fails: "seats: Must be from 1 to 100" },
    { do: "create", config: { name: "billing" }, fails: 'Set exactly one of "email", "webhook"' },
  ]));

test("a create that times out is saved, so the queue is not lost", async () => {
  const config = { ...billing, timeouts: { create: "500ms" } };
  await queue(slowDesk, [{ do: "create", config, fails: "timed out after 500ms", expect: { id: "q-1" } }]);
  assert.equal(slowDesk.queues.size, 0);
});
