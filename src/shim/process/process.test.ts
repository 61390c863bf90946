import { describe, expect, test } from "vitest";
import { rememberSecrets } from "../../secrets/index.js";
import { createCertificate } from "../../wire/index.js";
import { providerEnvironment } from "./environment.js";
import { formatHandshake, parseHandshake } from "./handshake.js";
import { createOutput } from "./output.js";

describe("the handshake", () => {
  test.each([
    [
      "macOS",
      "1|5|unix|/var/folders/x y/T/plugin1|grpc|\n",
      { protocol: 5, address: { path: "/var/folders/x y/T/plugin1" } },
    ],
    [
      "Windows",
      "1|6|tcp|127.0.0.1:10000|grpc|\r\n",
      { protocol: 6, address: { host: "127.0.0.1", port: 10000 } },
    ],
    ["IPv6", "1|6|tcp|[::1]:10000|grpc|short|true", { protocol: 6, address: { host: "::1", port: 10000 } }],
  ])("of %s is read", (_, line, handshake) => expect(parseHandshake(line)).toEqual(handshake));

  test("carries a certificate without padding", () => {
    const { cert, der } = createCertificate();
    const address = { host: "127.0.0.1", port: 1 };
    expect(parseHandshake(formatHandshake(address, der))).toEqual({
      protocol: 6,
      address,
      certificate: cert,
    });
    expect(formatHandshake(address, Buffer.from("a"))).toMatch(/\|YQ\n$/);
  });

  test.each([
    ["usage: tool [flags]", "did not begin"],
    ["1|4|unix|/s|netrpc", "protocol 4"],
    ["1|6|tcp|192.0.2.1:80|grpc|", "neither a unix socket nor a loopback port"],
  ])("`%s` is refused", (line, reason) => expect(() => parseHandshake(line)).toThrow(reason));
});

test("a provider's logs are off unless asked for, and an engine's settings for us do not reach it", () => {
  const options = {
    executable: "/p/terraform-provider-google-beta_v1.0.0",
    certificate: "ours",
    folder: undefined,
  };
  const inherited = { TF_LOG_SDK: "warn", PLUGIN_CLIENT_CERT: "theirs", PULUMI_CONFIG: "{}", HOME: "/h" };
  const env = providerEnvironment(inherited, { ...options, logs: false });
  expect(env).toMatchObject({
    TF_LOG_SDK: "warn",
    TF_LOG_PROVIDER_GOOGLE_BETA: "off",
    PLUGIN_CLIENT_CERT: "ours",
    HOME: "/h",
  });
  expect(env).not.toHaveProperty("PULUMI_CONFIG");
  expect(providerEnvironment({}, { ...options, logs: true })).not.toHaveProperty("TF_LOG_SDK");
});

describe("output", () => {
  test("is held until the calls that were running have answered, and no longer", () => {
    const lines = [];
    const output = createOutput((line) => lines.push(line));
    const write = output.sink();
    const first = output.hold();
    for (const byte of Buffer.from("made émerald-key\n")) write(Buffer.from([byte]));
    const second = output.hold();
    write(Buffer.from("later\n"));
    expect(lines).toEqual([]);
    rememberSecrets(["émerald-key"]);
    first();
    expect(lines).toEqual(["made [secret]"]);
    second();
    expect(lines).toEqual(["made [secret]", "later"]);
  });

  test("keeps a panic through any noise, and leaves out an endless line", () => {
    const output = createOutput();
    const write = output.sink();
    write(Buffer.from(`${"x".repeat(1 << 20)}\n\x1b[31mlast`));
    write(Buffer.alloc(0));
    expect(output.lastWords()).toBe("(a very long line was left out)\nlast");
    write(Buffer.from(`panic: boom\n${"frame\n".repeat(5000)}`));
    expect(output.lastWords()).toBe(`panic: boom${"\nframe".repeat(29)}`);
  });
});
