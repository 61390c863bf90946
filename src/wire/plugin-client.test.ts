import { once } from "node:events";
import { constants, createServer } from "node:http2";
import { expect, onTestFinished, test } from "vitest";
import { frame } from "./framing.js";
import { connectPlugin } from "./plugin-client.js";

/** A client of a server on loopback that hands each call's stream to `serve`. */
async function connected(serve) {
  const server = createServer({ maxSendHeaderBlockLength: 2 ** 20 });
  server.on("stream", (stream) => serve(stream.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = connectPlugin(server.address().port);
  onTestFinished(() => {
    client.close();
    server.close();
  });
  return client;
}

function respond(stream, trailers) {
  stream.respond({ ":status": 200 }, { waitForTrailers: true });
  return stream.on("wantTrailers", () => stream.sendTrailers(trailers));
}

async function all(call) {
  const messages = [];
  for await (const message of call) messages.push(message);
  return messages;
}

test("concurrent messages far larger than a window arrive whole, each at its own call", async () => {
  const client = await connected((stream) => stream.pipe(respond(stream, { "grpc-status": "0" })));
  const sent = [0, 1, 70_000, 3_000_000].map((size) => Buffer.alloc(size, `${size},`));
  const echoes = await Promise.all(sent.map((message) => all(client.call("/x/Echo", message))));
  expect(echoes.map(([echo], index) => echo.equals(sent[index]))).toEqual([true, true, true, true]);
});

test("a failure keeps its code, its text and details that span several frames", async () => {
  const details = Buffer.alloc(40_000, "half-made");
  const trailers = {
    "grpc-status": "2",
    "grpc-message": "no%20room",
    "grpc-status-details-bin": details.toString("base64"),
  };
  const client = await connected((stream) => respond(stream.resume(), trailers).end());
  const failure = await all(client.call("/x/Create", Buffer.of())).catch((error) => error);
  expect(failure).toMatchObject({ code: 2, message: "no room" });
  expect(details.equals(failure.details)).toBe(true);
});

test("leaving a stream early cancels the call", async () => {
  let code;
  const client = await connected((stream) => {
    stream.on("close", () => {
      code = stream.rstCode;
    });
    respond(stream.resume(), {}).write(frame(Buffer.from("first")));
  });
  for await (const message of client.call("/x/List", Buffer.of())) if (message.length > 0) break;
  await expect.poll(() => code).toBe(constants.NGHTTP2_CANCEL);
});

test("a lost connection fails the calls in flight, and later ones", async () => {
  const client = await connected((stream) => stream.session.destroy());
  await expect(all(client.call("/x/Create", Buffer.of()))).rejects.toThrow(/connection/);
  client.close();
  await expect(all(client.call("/x/Create", Buffer.of()))).rejects.toThrow(/connection/);
});
