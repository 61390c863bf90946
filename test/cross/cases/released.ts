import type { CaseResources } from "../../../src/testing/index.js";

const ref = ($ref: string) => ({ $ref });

/** The newest releases that conda-forge has. */
export const CURRENT = {
  random: "3.9.0",
  tls: "4.3.0",
  time: "0.14.0",
  local: "2.9.0",
  archive: "2.8.0",
  cloudinit: "2.4.0",
  restapi: "3.0.0",
};

/** Resources of the released providers. Most change in the second round, and keep that in the third. */
export function releasedResources(round: number): CaseResources {
  const n = Math.min(round, 1);
  const certificate = { validity_period_hours: 24 + n, allowed_uses: ["cert_signing"] };
  const part = [{ content: `#!/bin/sh\necho ${n}\n`, content_type: "text/x-shellscript" }];
  const source = [
    { filename: "a.txt", content: `a${n}` },
    { filename: "b.txt", content: "b" },
  ];
  return {
    pet: { type: "random_pet", config: { length: 2 + n } },
    id: { type: "random_id", config: { byte_length: 4, keepers: { pet_name: ref("pet.id") } } },
    password: { type: "random_password", config: { length: 12, special: false } },
    string: { type: "random_string", config: { length: 8, upper: n === 0 } },
    integer: { type: "random_integer", config: { min: -5, max: 1000 } },
    shuffle: { type: "random_shuffle", config: { input: ["a", "b", "c"], result_count: 2 } },
    bytes: { type: "random_bytes", config: { length: 8 } },
    uuid: { type: "random_uuid", config: {} },
    key: { type: "tls_private_key", config: { algorithm: "ED25519" } },
    authority: {
      type: "tls_self_signed_cert",
      config: {
        private_key_pem: ref("key.private_key_pem"),
        is_ca_certificate: true,
        subject: [{ common_name: "ca.test" }],
        ...certificate,
      },
    },
    request: {
      type: "tls_cert_request",
      config: { private_key_pem: ref("key.private_key_pem"), dns_names: ["a.test"] },
    },
    signed: {
      type: "tls_locally_signed_cert",
      config: {
        cert_request_pem: ref("request.cert_request_pem"),
        ca_private_key_pem: ref("key.private_key_pem"),
        ca_cert_pem: ref("authority.cert_pem"),
        ...certificate,
      },
    },
    publicKey: {
      type: "tls_public_key",
      data: true,
      config: { private_key_pem: ref("key.private_key_pem") },
    },
    moment: { type: "time_static", config: { triggers: { round: String(n) } } },
    offset: { type: "time_offset", config: { base_rfc3339: "2020-01-01T00:00:00Z", offset_days: 1 + n } },
    rotating: { type: "time_rotating", config: { rotation_years: 5 + n } },
    sleep: { type: "time_sleep", config: { create_duration: `${1 + n}ms` } },
    file: { type: "local_file", config: { filename: "out/pet.txt", content: ref("pet.id") } },
    secretFile: {
      type: "local_sensitive_file",
      config: { filename: "out/secret.txt", content: ref("password.result") },
    },
    zip: { type: "archive_file", config: { type: "zip", output_path: "out/a.zip", source } },
    zipData: { type: "archive_file", data: true, config: { type: "zip", output_path: "out/b.zip", source } },
    init: { type: "cloudinit_config", config: { gzip: false, base64_encode: false, part } },
    initData: { type: "cloudinit_config", data: true, config: { part } },
    initFile: { type: "local_file", config: { filename: "out/init.txt", content: ref("initData.rendered") } },
    object: {
      type: "restapi_object",
      config: { path: "/objects", data: JSON.stringify({ id: "one", round: n }) },
    },
  };
}
