import { beforeAll, describe, expect, it } from "vitest";
import type { CaseResources, CrossResult } from "../../src/testing/index.js";
import { LONG } from "../support/long.js";
import { NEEDED } from "./needed.js";
import { comparisons, cross, released, testProvider } from "./support.js";

const ref = ($ref: string) => ({ $ref });

const random: CaseResources = {
  id: { type: "random_id", config: { byte_length: 4, keepers: { a: "1" } } },
  integer: { type: "random_integer", config: { min: 1, max: 1000 } },
  password: { type: "random_password", config: { length: 12 } },
  pet: { type: "random_pet", config: {} },
  shuffle: { type: "random_shuffle", config: { input: ["a", "b", "c"] } },
  string: { type: "random_string", config: { length: 8, special: false } },
  uuid: { type: "random_uuid", config: {} },
};

/** Every type of the other old releases. tls 4 works the key's algorithm out, and no longer accepts it. */
function others(old: boolean): CaseResources {
  const key = { private_key_pem: ref("key.private_key_pem"), ...(old && { key_algorithm: "ECDSA" }) };
  const subject = [{ common_name: "a.test", organization: "Test" }];
  const use = { validity_period_hours: 24, allowed_uses: ["cert_signing"] };
  const size = old ? { size: "10GB" } : { gigabytes: 10 };
  return {
    key: { type: "tls_private_key", config: { algorithm: "ECDSA", ecdsa_curve: "P256" } },
    authority: { type: "tls_self_signed_cert", config: { ...key, ...use, subject } },
    request: { type: "tls_cert_request", config: { ...key, subject } },
    signed: {
      type: "tls_locally_signed_cert",
      config: {
        cert_request_pem: ref("request.cert_request_pem"),
        ca_cert_pem: ref("authority.cert_pem"),
        ca_private_key_pem: ref("key.private_key_pem"),
        ...(old && { ca_key_algorithm: "ECDSA" }),
        ...use,
      },
    },
    offset: { type: "time_offset", config: { offset_days: 1 } },
    rotating: { type: "time_rotating", config: { rotation_years: 5 } },
    sleep: { type: "time_sleep", config: { create_duration: "1ms" } },
    moment: { type: "time_static", config: {} },
    file: { type: "local_file", config: { filename: "a.txt", content: "a" } },
    sdkDisk: { type: "sdk_disk", config: { name: "sdk", ...size } },
    fwDisk: { type: "fw_disk", config: { name: "fw", ...size } },
  };
}

const withTestProviders = async (release: 1 | 2, versions: Record<string, string>) => ({
  ...(await released(versions)),
  sdk: await testProvider("sdk", release),
  fw: await testProvider("fw", release),
});

// Terraform reissues certificates at this upgrade. tfmux stops instead, unless it is told to go on.
const REISSUED = { request: "replace", authority: "replace", signed: "replace" };
const ALLOW = { resources: { "tls_*": { provider: "tls", upgradeReplace: "allow" } } };

const UPGRADES = [
  {
    title:
      "random 3.1.0 to 3.9.0, tls 3.1.0 to 4.3.0, time 0.7.2 to 0.14.0, local 2.1.0 to 2.9.0, and a retyped field",
    from: () => withTestProviders(1, { random: "3.1.0", tls: "3.1.0", time: "0.7.2", local: "2.1.0" }),
    to: () => withTestProviders(2, { random: "3.9.0", tls: "4.3.0", time: "0.14.0", local: "2.9.0" }),
    before: { ...random, ...others(true) },
    after: { ...random, ...others(false) },
    manifest: ALLOW,
    actions: REISSUED,
  },
  {
    title: "random 2.3.0 to 3.9.0",
    from: () => released({ random: "2.3.0" }),
    to: () => released({ random: "3.9.0" }),
    before: random,
    after: random,
    actions: {},
  },
];

describe.each(LONG ? UPGRADES : UPGRADES.slice(0, 1))(
  "$title",
  ({ from, to, before, after, manifest, actions }) => {
    describe.each(comparisons("engine"))("against $reference, through $subjects", (comparison) => {
      let result: CrossResult;

      beforeAll(async () => {
        const steps = [
          { do: "apply", resources: before },
          { do: "switch", providers: await to(), resources: after },
          { do: "destroy" },
        ] as const;
        result = await cross({ providers: await from(), steps, manifest }, comparison);
      });

      it("upgrades every type", () => {
        const upgraded = result.steps[1].calls
          .filter(({ kind }) => kind === "upgrade")
          .map(({ type }) => type);
        expect(new Set(upgraded)).toEqual(new Set(Object.values(after).map(({ type }) => type)));
        expect(result.steps[1].actions).toEqual(actions);
      });

      it("does what the reference does", () => {
        expect(result.report).toBe("");
        if (LONG && manifest && comparison.reference === "tofu")
          expect(result.accepted).toEqual(expect.arrayContaining(NEEDED.upgrades));
      });
    });
  },
);
