import { once } from "node:events";
import { createServer } from "node:net";
import fc from "fast-check";
import protobuf from "protobufjs";
import { expect, onTestFinished, test } from "vitest";
import { MoveRequest, Path } from "./generated/tfplugin.js";
import {
  connectGrpc,
  createCertificate,
  GrpcError,
  rawMethod,
  Status,
  serveGrpc,
  streaming,
  unary,
} from "./index.js";

test("generated code agrees with protobufjs's reflection", () => {
  const reference = protobuf.loadSync("proto/tfplugin.proto").lookupType("MoveRequest");
  const name = fc.stringMatching(/^[a-z.]{1,8}$/);
  const message = fc.record({
    type: fc.string({ unit: "grapheme" }),
    version: fc.maxSafeInteger(),
    flatmap: fc.dictionary(name, name),
  });
  fc.assert(
    fc.property(message, ({ type, version, flatmap }) => {
      const entries = new Map(Object.entries(flatmap));
      const theirs = reference.decode(MoveRequest.encode({ type, version, state: { flatmap: entries } }));
      expect([theirs.type, Number(theirs.version), { ...theirs.state.flatmap }]).toEqual([
        type,
        version,
        { ...flatmap },
      ]);
      expect(MoveRequest.decode(reference.encode(theirs).finish())).toMatchObject({
        type,
        version,
        state: { flatmap: entries },
      });
    }),
  );
});

test("a member of a oneof is sent even when it is zero, and `__proto__` is an ordinary key", () => {
  expect(Path.decode(Path.encode({ steps: [{ index: 0 }, { key: "" }] })).steps).toEqual([
    { index: 0 },
    { key: "" },
  ]);
  const flatmap = new Map([["__proto__", "x"]]);
  expect(MoveRequest.decode(MoveRequest.encode({ state: { flatmap } })).state.flatmap).toEqual(flatmap);
});

const [echo, fail, count] = [rawMethod("/t/Echo"), rawMethod("/t/Fail"), rawMethod("/t/Count", true)];

async function serve() {
  const [ours, theirs] = [createCertificate(), createCertificate()];
  const server = await serveGrpc({
    listen: { host: "127.0.0.1", port: 0 },
    tls: { ...theirs, ca: ours.cert },
    handlers: [
      unary(echo, (bytes) => bytes),
      unary(fail, () => Promise.reject(new GrpcError(Status.internal, "100% broken: é\ud800"))),
      streaming(count, async function* (request) {
        for (let index = 0; index < 200; index++) yield Buffer.from([index]);
        if (request.length > 0) throw new Error("and then");
      }),
    ],
  });
  const connect = (own) => {
    const client = connectGrpc(server.address, own && { ...own, ca: theirs.cert });
    onTestFinished(() => client.close());
    return client;
  };
  onTestFinished(() => server.close());
  return { connect, client: connect(ours) };
}

test("mutual TLS over TCP, as on Windows, carries large messages and admits nobody else", async () => {
  const { client, connect } = await serve();
  expect(await client.unary(echo, Buffer.alloc(20 << 20))).toHaveLength(20 << 20);
  for (const stranger of [createCertificate(), undefined]) {
    await expect(connect(stranger).unary(echo, Buffer.alloc(1))).rejects.toBeInstanceOf(GrpcError);
  }
});

test("failures keep their code and text", async () => {
  const { client } = await serve();
  await expect(client.unary(fail, Buffer.alloc(0))).rejects.toMatchObject({
    code: Status.internal,
    message: "100% broken: é\ufffd",
  });
  await expect(client.unary(rawMethod("/t/Other"), Buffer.alloc(0))).rejects.toMatchObject({
    code: Status.unimplemented,
  });
  expect(client.open).toBe(true);
});

test("an answer that cannot be decoded fails its call alone", async () => {
  const { client } = await serve();
  const typed = { ...echo, responseDeserialize: Path.decode };
  await expect(client.unary(typed, Buffer.from([10, 9]))).rejects.toMatchObject({ code: Status.internal });
  expect(await client.unary(echo, Buffer.alloc(0))).toHaveLength(0);
});

test("a closed client makes no more calls", async () => {
  const { client } = await serve();
  await client.unary(echo, Buffer.alloc(0));
  client.close();
  await expect(client.unary(echo, Buffer.alloc(0))).rejects.toMatchObject({ code: Status.unavailable });
  expect(client.open).toBe(false);
});

test("a connection that the other side closes is seen to be lost", async () => {
  const listener = createServer((socket) => socket.destroy());
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const client = connectGrpc({ host: "127.0.0.1", port: listener.address().port });
  await expect(client.unary(echo, Buffer.alloc(0))).rejects.toMatchObject({ code: Status.unavailable });
  await expect.poll(() => client.open).toBe(false);
  client.close();
  listener.close();
});

test("a stream gives every message however slowly it is read, or else fails", async () => {
  const { client } = await serve();
  const read = async (request) => {
    const seen = [];
    for await (const [index] of client.stream(count, Buffer.from(request))) {
      seen.push(index);
      await new Promise((resolve) => setTimeout(resolve));
    }
    return seen;
  };
  expect(await read("")).toEqual([...Array(200).keys()]);
  await expect(read("fail")).rejects.toThrow("and then");
});
