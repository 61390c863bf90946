import { expect, onTestFinished, test } from "vitest";
import { loadedMethod } from "../../test/support/proto.js";
import { ResourceProvider } from "../wire/generated/pulumi_provider.js";
import { connectGrpc } from "../wire/index.js";
import { servePulumiAttached } from "./serve.js";

test("a converter that gives no parameter gets no mappings, and no error", async () => {
  const client = connectGrpc({ host: "127.0.0.1", port: await servePulumiAttached() });
  onTestFinished(() => client.close());
  const ask = (method) => client.unary(loadedMethod(method), { key: "terraform" });
  expect(await ask(ResourceProvider.getMappings)).toEqual({ providers: [] });
  expect((await ask(ResourceProvider.getMapping)).data).toHaveLength(0);
});
