import { X509Certificate } from "node:crypto";
import { TfmuxError } from "../../base/index.js";
import type { Address } from "../../wire/index.js";

/** The variable by which a provider knows that an engine started it. */
export const COOKIE = {
  name: "TF_PLUGIN_MAGIC_COOKIE",
  value: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
};

/** What a provider's first line of output says. */
export interface Handshake {
  readonly protocol: 5 | 6;
  readonly address: Address;
  /** PEM. Absent if the provider predates AutoMTLS. */
  readonly certificate?: string;
}

/** Reads `1|protocol|network|address|grpc|certificate`. Its errors complete "the provider ...". */
export function parseHandshake(line: string): Handshake {
  const refuse = (reason: string): TfmuxError => new TfmuxError("provider", reason);
  const [core, version, network, location = "", transport, encoded = ""] = line.trim().split("|");
  if (core !== "1" || network === undefined) {
    throw refuse(
      "did not begin its output with a plugin handshake. Check that the file is a Terraform provider",
    );
  }
  if ((version !== "5" && version !== "6") || transport !== "grpc") {
    throw refuse(
      `speaks plugin protocol ${Number(version)}, and tfmux speaks 5 and 6 over gRPC. Use a release made for Terraform 0.12 or later`,
    );
  }
  const [, host, port] = /^\[?(127(?:\.\d+){3}|::1)\]?:(\d+)$/.exec(location) ?? [];
  const address =
    network === "unix" ? { path: location } : network === "tcp" && host && { host, port: Number(port) };
  if (!address) throw refuse("listens on neither a unix socket nor a loopback port");
  // Old releases of go-plugin put other short text in this field.
  const certificate =
    encoded.length > 50 ? new X509Certificate(Buffer.from(encoded, "base64")).toString() : undefined;
  return { protocol: version === "5" ? 5 : 6, address, certificate };
}

/** The line by which a protocol 6 provider announces itself. go-plugin refuses base64 with padding. */
export function formatHandshake(address: Address, certificate: Buffer | undefined): string {
  const location = "path" in address ? `unix|${address.path}` : `tcp|${address.host}:${address.port}`;
  return `1|6|${location}|grpc|${certificate?.toString("base64").replace(/=+$/, "") ?? ""}\n`;
}
