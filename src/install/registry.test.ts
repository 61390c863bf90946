import { describe, expect, test } from "vitest";
import { createSigner, zip } from "../../test/registry/index.js";
import { HERE, scene, toy } from "../../test/registry/scene.js";

const FILES = "/files/terraform-provider-toy_1.0.0";

test("discovers a private registry, and passes on its warnings", async () => {
  const { pin, registry, warnings } = await scene("1.0.0");
  registry.documents.set("/v1/providers/acme/toy/versions", {
    versions: [{ version: "1.0.0" }],
    warnings: ["Moved."],
  });
  expect((await pin(undefined, {}, `${registry.host}/acme/toy`)).address).toBe(`${registry.host}/acme/toy`);
  expect(warnings).toEqual([expect.stringMatching(/acme\/toy: Moved\./)]);
});

test("locks the h1: hashes of other platforms where the registry lists them", async () => {
  const { pin, publish } = await scene();
  const other = `h1:${"A".repeat(43)}=`;
  await publish("1.0.0", { download: { packages: { plan9_arm: { hashes: [other, "h7:unknown"] } } } });
  expect((await pin()).hashes.filter((hash) => hash.startsWith("h"))).toEqual([
    other,
    expect.stringMatching(/^h1:/),
  ]);
});

test.each<[string, object, RegExp]>([
  ["an old plugin protocol", { protocols: ["4.0"] }, /speaks plugin protocol 4\.0/],
  ["the wrong platform", { os: "plan9" }, /the registry offered plan9_/],
  ["a checksum that was not signed", { shasum: "0".repeat(64) }, /not the one in the release's SHA256SUMS/],
  ["a link that is not HTTP", { download_url: "file:///provider.zip" }, /not an http: or https: URL/],
  ["a missing field", { filename: undefined }, /does not follow the protocol: filename/],
])("refuses a release with %s, before downloading it", async (_, download, message) => {
  const { pin, publish, registry } = await scene();
  await publish("1.0.0", { download });
  await expect(pin()).rejects.toThrow(message);
  expect(registry.downloads()).toBe(0);
});

test("says what is missing", async () => {
  const { pin, registry } = await scene("1.0.0-rc.1");
  await expect(pin(undefined, {}, "acme/nothing")).rejects.toThrow(
    /no provider .*acme\/nothing\. Looked in its registry/,
  );
  await expect(pin()).rejects.toThrow(/pre-release must be named exactly; the newest are 1\.0\.0-rc\.1/);
  await registry.publish("acme/toy", "2.0.0", { [HERE]: await zip({ README: "" }) });
  await expect(pin()).rejects.toThrow(/holds no file named terraform-provider-toy/);
  await registry.publish("acme/toy", "3.0.0", { [HERE]: Buffer.from("<html>") });
  await expect(pin()).rejects.toThrow(/Cannot unpack https:.*\.zip/);
  registry.documents.set("/.well-known/terraform.json", { "modules.v1": "/m/" });
  await expect(pin(undefined, {}, `${registry.host}/acme/toy`)).rejects.toThrow(/is not a provider registry/);
});

describe("signatures", () => {
  test("an archive that differs from its signed checksum is refused", async () => {
    const { pin, registry, lock } = await scene("1.0.0");
    registry.documents.set(`${FILES}_${HERE}.zip`, await toy("1.0.0", HERE, "changed"));
    await expect(pin()).rejects.toThrow(/does not have the checksum that was published/);
    expect(lock()).toBeUndefined();
  });

  test.each([undefined, "after signing", "before signing"] as const)(
    "altered checksums are refused (key expired: %s)",
    async (expired) => {
      const { pin, publish, registry } = await scene();
      await publish("1.0.0", { signer: await createSigner(expired) });
      registry.documents.set(
        `${FILES}_SHA256SUMS`,
        Buffer.from(`${registry.documents.get(`${FILES}_SHA256SUMS`)}\n`),
      );
      await expect(pin()).rejects.toThrow(/signature .* is not valid \(Signed digest did not match/);
    },
  );

  test("the key must be one of those that the registry lists", async () => {
    const { pin, publish, registry } = await scene();
    const [signer, stranger] = [await createSigner(), await createSigner()];
    await publish("1.0.0", { signer: { ...signer, publicKey: stranger.publicKey } });
    await expect(pin()).rejects.toThrow(/no key that the registry lists made it/);
    const gpg_public_keys = [stranger, signer].map(({ publicKey }) => ({ ascii_armor: publicKey }));
    await publish("1.0.0", { signer, download: { signing_keys: { gpg_public_keys } } });
    expect((await pin()).version).toBe("1.0.0");
    registry.documents.set(`${FILES}_SHA256SUMS.sig`, new Uint8Array());
    await expect(pin(undefined, { lockFile: undefined })).rejects.toThrow(/signature .* is not valid/);
  });

  test.each(["after signing", "before signing"] as const)(
    "a key that expired %s warns, unless expiry is enforced",
    async (expired) => {
      const { pin, publish, env, warnings } = await scene();
      await publish("1.0.0", { signer: await createSigner(expired) });
      await expect(
        pin(undefined, { env: { ...env, OPENTOFU_ENFORCE_GPG_EXPIRATION: "true" } }),
      ).rejects.toThrow(/key has expired/);
      await pin();
      expect(warnings).toEqual([expect.stringMatching(/has expired/)]);
    },
  );

  test("only the default registry may serve an unsigned provider, and only by default", async () => {
    const { pin, publish, env, warnings, registry } = await scene();
    await publish("1.0.0", { signer: null });
    await expect(pin(undefined, {}, `${registry.host}/acme/toy`)).rejects.toThrow(/names no signing key/);
    await expect(
      pin(undefined, { env: { ...env, OPENTOFU_ENFORCE_GPG_VALIDATION: "true" } }),
    ).rejects.toThrow(/names no signing key/);
    await pin();
    expect(warnings).toEqual([expect.stringMatching(/is not signed/)]);
  });
});
