export { createCertificate } from "./certificate.js";
export { connectGrpc, type GrpcClient } from "./client.js";
export { type Init, type Method, NO_BYTES } from "./codec.js";
export { field, mapField, readField, splitFields, withField } from "./fields.js";
export { type Address, GrpcError, rawMethod, Status } from "./grpc.js";
export { servePerConnection } from "./per-connection.js";
export { type Handler, serveGrpc, streaming, unary } from "./server.js";
