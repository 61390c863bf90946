import type { ChannelOptions } from "@grpc/grpc-js";
import { type Method, method } from "./codec.js";

/** The gRPC status codes that tfmux sends or tells apart. */
export const Status = { cancelled: 1, unknown: 2, unimplemented: 12, internal: 13, unavailable: 14 } as const;

/** A call's status, other than success. `details` is an encoded `google.rpc.Status`. */
export class GrpcError extends Error {
  override name = "GrpcError";
  readonly code: number;
  readonly details: Uint8Array | undefined;

  constructor(code: number, message: string, details?: Uint8Array) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

/** A unix socket, or a TCP port at an IP address. */
export type Address = { readonly path: string } | { readonly host: string; readonly port: number };

/** Mutual TLS, in PEM: our key and certificate, and the only certificate that we trust. */
export interface MutualTls {
  readonly key: string;
  readonly cert: string;
  readonly ca: string;
}

/** How much either side of a connection may send before the other has read it. */
export const WINDOW_BYTES = 1 << 24;

/** For a local server: no size limit, and no bookkeeping. */
export const OPTIONS: ChannelOptions = {
  "grpc.max_receive_message_length": -1,
  "grpc.max_send_message_length": -1,
  "grpc.enable_channelz": 0,
  "grpc-node.flow_control_window": WINDOW_BYTES,
};

/** An address as grpc-js writes it, in a form that needs no DNS. */
export function targetOf(address: Address): string {
  if ("path" in address) return `unix:${address.path}`;
  const { host, port } = address;
  return host.includes(":") ? `ipv6:[${host}]:${port}` : `ipv4:${host}:${port}`;
}

const BYTES = {
  encode: (message: Uint8Array) => message as Buffer,
  decode: (message: Uint8Array) => message,
};

/** A method whose messages the caller encodes and decodes, as Buffers. */
export function rawMethod(path: string, responseStream = false): Method<Uint8Array, Uint8Array> {
  return method<Uint8Array, Uint8Array>(path, BYTES, BYTES, responseStream);
}
