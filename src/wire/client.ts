import { Readable } from "node:stream";
import { credentials, Metadata } from "@grpc/grpc-js";
// A channel's resolver, balancer and filters have nothing to do on one local connection, yet cost a tenth of the
// plugin's time. Calls go to the transport beneath them, which is no public API, so the library's version is exact.
import type {
  SubchannelCall,
  SubchannelCallInterceptingListener,
} from "@grpc/grpc-js/build/src/subchannel-call.js";
import { Http2SubchannelConnector, type Transport } from "@grpc/grpc-js/build/src/transport.js";
import { messageOf } from "../base/index.js";
import type { Init, Method } from "./codec.js";
import { type Address, GrpcError, type MutualTls, OPTIONS, Status } from "./grpc.js";
import { withPlainBind } from "./plain-bind.js";

/** One connection to a gRPC server. Calls have no deadline and are never repeated; they fail with a `GrpcError`. */
export interface GrpcClient {
  /** False once the connection has failed, been lost or been closed. It is never made again. */
  readonly open: boolean;
  unary<Q, R>(method: Method<Q, R>, request: Init<Q>): Promise<R>;
  /** Starts the call at once. Leaving the iteration early cancels it. */
  stream<Q, R>(method: Method<Q, R>, request: Init<Q>): AsyncIterable<R>;
  close(): void;
}

/** The name in AutoMTLS certificates. */
const HOST = "localhost";
const NO_METADATA = new Metadata();
/** Before each message: whether it is compressed, which we never offer, and its length. */
const PREFIX_BYTES = 5;

function frame(message: Buffer): Buffer {
  const framed = Buffer.concat([Buffer.alloc(PREFIX_BYTES), message]);
  framed.writeUInt32BE(message.length, 1);
  return framed;
}

function decode<R>(method: Method<unknown, R>, framed: Buffer | undefined): R {
  if (!framed) throw new GrpcError(Status.internal, "the call ended without a message");
  try {
    return method.responseDeserialize(framed.subarray(PREFIX_BYTES));
  } catch (error) {
    throw new GrpcError(Status.internal, `the message is malformed: ${messageOf(error)}`);
  }
}

async function dial(address: Address, tls: MutualTls | undefined): Promise<Transport> {
  const target = { scheme: "dns", path: HOST };
  const security = tls
    ? credentials.createSsl(Buffer.from(tls.ca), Buffer.from(tls.key), Buffer.from(tls.cert))
    : credentials.createInsecure();
  const connector = security._createSecureConnector(target, OPTIONS);
  return new Http2SubchannelConnector(target).connect(address, connector, OPTIONS);
}

export function connectGrpc(address: Address, tls?: MutualTls): GrpcClient {
  let open = true;
  const connecting = dial(address, tls);
  const lost = (): void => {
    open = false;
  };
  connecting.then((transport) => transport.addDisconnectListener(lost), lost);

  /** Sends a call's one request. If `onMessage` returns false, the next message waits for `startRead`. */
  async function start(
    path: string,
    request: Buffer,
    onMessage: (framed: Buffer) => boolean,
    onEnd: (error?: GrpcError) => void,
  ): Promise<SubchannelCall | undefined> {
    try {
      const transport = await connecting;
      const listener: SubchannelCallInterceptingListener = {
        onReceiveMetadata() {},
        onReceiveMessage: (framed) => onMessage(framed) && call.startRead(),
        onReceiveStatus: ({ code, details }) => onEnd(code ? new GrpcError(code, details) : undefined),
      };
      const call = withPlainBind(() => transport.createCall(NO_METADATA, HOST, path, listener, {}));
      call.sendMessageWithContext({}, frame(request));
      call.halfClose();
      call.startRead();
      return call;
    } catch (error) {
      onEnd(new GrpcError(Status.unavailable, `no connection: ${messageOf(error)}`));
      return undefined;
    }
  }

  return {
    get open() {
      return open;
    },
    async unary(method, request) {
      const framed = await new Promise<Buffer | undefined>((resolve, reject) => {
        let answer: Buffer | undefined;
        void start(
          method.path,
          method.requestSerialize(request),
          (message) => {
            answer ??= message;
            return true;
          },
          (error) => (error ? reject(error) : resolve(answer)),
        );
      });
      return decode(method, framed);
    },
    stream(method, request) {
      let failure: GrpcError | undefined;
      const messages = new Readable({
        objectMode: true,
        read: () => void started.then((call) => call?.startRead()),
      });
      const started = start(
        method.path,
        method.requestSerialize(request),
        (message) => messages.push(message),
        (error) => {
          failure = error;
          messages.push(null);
        },
      );
      return (async function* () {
        try {
          for await (const framed of messages) yield decode(method, framed);
          if (failure) throw failure;
        } finally {
          (await started)?.cancelWithStatus(Status.cancelled, "The stream was left.");
        }
      })();
    },
    close() {
      lost();
      connecting.then((transport) => transport.shutdown(), lost);
    },
  };
}
