/** The hand-written HTTP/2 client against Go's gRPC server, which every real plugin uses. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import fc from "fast-check";
import { expect, test } from "vitest";
import { connectGrpc, field, readField } from "../../src/wire/index.js";
import { tools } from "../support/index.js";
import { LONG } from "../support/long.js";

const size = fc.oneof(fc.nat(40), fc.integer({ min: 16_370, max: 16_390 }), fc.nat(200_000));
const call = fc.record({
  bytes: size,
  copies: fc.nat(3),
  details: fc.oneof({ weight: 5, arbitrary: fc.constant(0) }, { weight: 1, arbitrary: size }),
  delay: fc.nat(8),
  start: fc.nat(30),
  leaves: fc.boolean(),
});
const limits = fc.tuple(
  fc.constantFrom(1, 2, 7, 100),
  fc.constantFrom(0, 65_536, 1 << 20),
  fc.constantFrom(0, 5, 20),
);

test("every call gets its own answer once, under any limit on streams, window and GOAWAY", async () => {
  const binary = await tools.nativePlugin();
  const property = fc.asyncProperty(
    limits,
    fc.array(call, { minLength: 20, maxLength: 120 }),
    async (args, calls) => {
      const server = spawn(binary, ["echo", ...args.map(String)]);
      const client = connectGrpc({ host: "127.0.0.1", port: Number(await once(server.stdout, "data")) });
      async function run({ bytes, copies, details, delay, start, leaves }, id) {
        await new Promise((resolve) => setTimeout(resolve, start));
        const sent = Buffer.from(bytes > 0 ? field(1, Buffer.alloc(bytes, `${id},`)) : []);
        let [received, failure] = [0];
        try {
          for await (const message of client.call(`/${id}/${copies}-${details}-${delay}`, sent)) {
            if (message.equals(sent)) received++;
            if (leaves && copies > 1) return expect(received).toBe(1);
          }
        } catch (error) {
          failure = error;
        }
        expect([failure?.message, received]).toEqual([
          details ? `call ${id}: 100% naïve` : undefined,
          copies,
        ]);
        if (details)
          expect(
            readField(readField(readField(failure.details, 3), 2), 1).equals(Buffer.alloc(details, id)),
          ).toBe(true);
      }
      try {
        await Promise.all(calls.map(run));
      } finally {
        client.close();
        server.kill();
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: LONG ? 300 : 6, endOnFailure: true });
});
