import { once } from "node:events";
import { constants, createServer } from "node:http2";
import { createServer as createTcpServer } from "node:net";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { connectGrpc } from "./client.js";
import { frame } from "./framing.js";

/** A client of a server on loopback that hands each call's stream to `serve`. */
async function connected(serve, settings = {}) {
  const server = createServer({ maxSendHeaderBlockLength: 2 ** 20, settings });
  server.on("stream", (stream, headers) =>
    serve(
      stream.on("error", () => {}),
      headers[":path"],
    ),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = connectGrpc({ host: "127.0.0.1", port: server.address().port });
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

test("a call beyond the server's limit on streams waits for its turn", async () => {
  let [open, most] = [0, 0];
  const client = await connected(
    (stream) => {
      most = Math.max(most, ++open);
      setTimeout(() => {
        open--;
        stream.pipe(respond(stream, { "grpc-status": "0" }));
      }, 20);
    },
    { maxConcurrentStreams: 100, headerTableSize: 0 },
  );
  const path = `/x/${"long".repeat(100)}`;
  const echoes = await Promise.all(
    Array.from({ length: 101 }, (_, at) => all(client.call(path, Buffer.of(at)))),
  );
  expect(echoes.map(([echo]) => echo[0])).toEqual([...echoes.keys()]);
  expect(most).toBeLessThanOrEqual(100);
});

test("after a GOAWAY, calls in flight finish, and later ones get a new connection", async () => {
  const sessions = [];
  const client = await connected(
    (stream) => {
      sessions.push(stream.session);
      stream.session.goaway(0, stream.id);
      setTimeout(() => stream.pipe(respond(stream, { "grpc-status": "0" })), 10);
    },
    { maxConcurrentStreams: 1 },
  );
  const echoes = await Promise.all([1, 2, 3].map((byte) => all(client.call("/x/Create", Buffer.of(byte)))));
  expect([echoes.map(([echo]) => echo[0]), sessions.length, new Set(sessions).size]).toEqual([
    [1, 2, 3],
    3,
    3,
  ]);
});

test("only a call that the server has not begun is sent again, and not for ever", async () => {
  const counts = {};
  const client = await connected((stream, path) => {
    counts[path] = (counts[path] ?? 0) + 1;
    if (path === "/x/Later" && counts[path] > 1) stream.pipe(respond(stream, { "grpc-status": "0" }));
    else
      stream.close(
        path === "/x/Broken" ? constants.NGHTTP2_INTERNAL_ERROR : constants.NGHTTP2_REFUSED_STREAM,
      );
  });
  expect(await all(client.call("/x/Later", Buffer.of(7)))).toEqual([Buffer.of(7)]);
  await expect(all(client.call("/x/Broken", Buffer.of()))).rejects.toThrow(/connection/);
  await expect(all(client.call("/x/Never", Buffer.of()))).rejects.toThrow(/keeps refusing/);
  expect(counts).toEqual({ "/x/Later": 2, "/x/Broken": 1, "/x/Never": 100 });
});

test("whatever frames a server sends, each call ends", async () => {
  const frames = fc.array(fc.tuple(fc.nat(10), fc.nat(63), fc.nat(3), fc.uint8Array({ maxLength: 12 })));
  let bytes;
  const server = createTcpServer((socket) =>
    socket
      .on("error", () => {})
      .resume()
      .end(bytes),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  await fc.assert(
    fc.asyncProperty(frames, async (sent) => {
      // A GOAWAY would have the call try again, against the same bytes.
      const whole = [[4, 0, 0, []], ...sent.filter(([type]) => type !== 7)];
      bytes = Buffer.from(
        whole.flatMap(([type, flags, id, data]) => [0, 0, data.length, type, flags, 0, 0, 0, id, ...data]),
      );
      const client = connectGrpc({ host: "127.0.0.1", port: server.address().port });
      await expect(all(client.call("/x/Create", Buffer.of()))).rejects.toMatchObject({ name: "GrpcError" });
      client.close();
    }),
  );
});
