import { generateKeyPairSync, randomBytes, sign, X509Certificate } from "node:crypto";

/** A key and its self-signed certificate. */
export interface Certificate {
  /** The private key, in PEM. */
  readonly key: string;
  /** The certificate, in PEM. */
  readonly cert: string;
  readonly der: Buffer;
}

const DAY = 86_400_000;

function der(tag: number, ...parts: Uint8Array[]): Buffer {
  const body = Buffer.concat(parts);
  const size = body.length;
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 255];
  return Buffer.concat([Buffer.from([tag, ...length]), body]);
}

const hex = (text: string): Buffer => Buffer.from(text, "hex");
const sequence = (...parts: Uint8Array[]): Buffer => der(0x30, ...parts);
const oid = (encoded: string): Buffer => der(0x06, hex(encoded));
const extension = (id: string, value: Buffer): Buffer => sequence(oid(id), der(0x04, value));
const time = (at: number): Buffer =>
  der(0x18, Buffer.from(new Date(at).toISOString().replaceAll(/\.\d+|[-:T]/g, "")));

/** A certificate for `localhost`, as either side of go-plugin's AutoMTLS needs. An X.509 library takes 100 ms to load. */
export function createCertificate(): Certificate {
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const localhost = Buffer.from("localhost");
  const ecdsaWithSha256 = sequence(oid("2a8648ce3d040302"));
  const commonName = sequence(der(0x31, sequence(oid("550403"), der(0x0c, localhost))));
  const isAuthority = extension("551d13", sequence(der(0x01, hex("ff"))));
  const signsDataAndCertificates = extension("551d0f", der(0x03, hex("0284")));
  const forServerAndClient = extension("551d25", sequence(oid("2b06010505070301"), oid("2b06010505070302")));
  const dnsName = extension("551d11", sequence(der(0x82, localhost)));
  const body = sequence(
    der(0xa0, der(0x02, hex("02"))),
    der(0x02, hex("01"), randomBytes(15)),
    ecdsaWithSha256,
    commonName,
    sequence(time(Date.now() - DAY), time(Date.now() + 3650 * DAY)),
    commonName,
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(isAuthority, signsDataAndCertificates, forServerAndClient, dnsName)),
  );
  const signed = sequence(body, ecdsaWithSha256, der(0x03, hex("00"), sign("sha256", body, privateKey)));
  return {
    key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
    cert: new X509Certificate(signed).toString(),
    der: signed,
  };
}
