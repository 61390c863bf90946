import { boolType, dynamicType, numberType, type Type } from "../../cty/index.js";
import type * as pb from "../../wire/generated/tfplugin.js";
import { Provider } from "../../wire/generated/tfplugin.js";
import type { Init } from "../../wire/index.js";
import {
  type ActionEvent,
  type CallName,
  type Diagnosed,
  describeDiagnostic,
  type Listed,
  type Request,
  type Response,
} from "../provider.js";
import type { Exchange } from "./exchange.js";
import { answering, client, configured, diagnosed, encodeDiagnosed, lease, leased } from "./lenses.js";
import { RESOURCE_CALLS } from "./resource-calls.js";
import { type Translation, translate } from "./translation.js";

/** What one message of a call's answer holds. */
export type Message<K extends CallName> = K extends "list"
  ? Listed
  : K extends "invokeAction"
    ? ActionEvent
    : Response<K>;

/** The calls that answer with a stream, and the field of the response that holds it. */
export const STREAMS: Partial<Record<CallName, "results" | "events">> = {
  list: "results",
  invokeAction: "events",
};

/** What tfmux claims to be when no engine has said. Providers compare it with the versions that they need. */
const TERRAFORM_VERSION = "1.13.0";

function parameterType({ signature }: Exchange, index: number): Type {
  return (signature.parameters[index] ?? signature.variadic)?.type ?? dynamicType;
}

function functionError({ diagnostics }: Diagnosed): Init<pb.FunctionResponse> {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length === 0) return {};
  const index = errors[0]?.path?.[0];
  return {
    error: {
      text: errors.map(describeDiagnostic).join("\n"),
      argument: typeof index === "number" ? index : undefined,
    },
  };
}

/** Every call, in both directions. */
export const CALLS: { readonly [K in CallName]: Translation<Request<K>, Message<K>> } = {
  validateProvider: translate(
    Provider.validateProviderConfig,
    undefined,
    {
      to: ({ config }, x) => ({ config: x.encode(config) }),
      from: ({ config }, x) => ({ config: x.decode(config) }),
    },
    diagnosed,
  ),
  configure: translate(
    Provider.configureProvider,
    undefined,
    {
      to: ({ config, terraformVersion = TERRAFORM_VERSION }, x) => ({
        config: x.encode(config),
        terraformVersion,
        client,
      }),
      from: ({ config, terraformVersion }, x): Request<"configure"> => ({
        config: x.decode(config),
        terraformVersion,
      }),
    },
    diagnosed,
  ),

  ...RESOURCE_CALLS,

  validateDataSource: translate(Provider.validateDataResourceConfig, "dataSources", configured, diagnosed),
  readDataSource: translate(
    Provider.readDataSource,
    "dataSources",
    {
      to: (ours, x) => ({ ...configured.to(ours, x), meta: x.encodeMeta(ours.meta) }),
      from: (wire, x): Request<"readDataSource"> => ({
        ...configured.from(wire, x),
        meta: x.decodeMeta(wire.meta),
      }),
    },
    answering("state"),
  ),

  callFunction: translate(
    Provider.callFunction,
    undefined,
    {
      to: (ours, x) => ({
        type: ours.type,
        arguments: ours.arguments.map((value, at) => x.encodeAs(parameterType(x, at), value)),
      }),
      from: (wire, x): Request<"callFunction"> => ({
        type: wire.type,
        arguments: wire.arguments.map((value, at) => x.decodeAs(parameterType(x, at), value)),
      }),
    },
    {
      to: (ours, x) => ({ ...functionError(ours), result: x.encodeAs(x.signature.returns, ours.result) }),
      from: ({ result, error }, x): Response<"callFunction"> => ({
        result: x.decodeAs(x.signature.returns, result),
        diagnostics: error
          ? [
              {
                severity: "error",
                summary: error.text,
                ...(error.argument !== undefined && { path: [error.argument] }),
              },
            ]
          : [],
      }),
    },
    functionError,
  ),

  validateEphemeral: translate(
    Provider.validateEphemeralResourceConfig,
    "ephemeralResources",
    configured,
    diagnosed,
  ),
  openEphemeral: translate(Provider.openEphemeralResource, "ephemeralResources", configured, {
    to: (ours, x) => ({ ...lease.to(ours, x), result: x.encode(ours.result) }),
    from: (wire, x): Response<"openEphemeral"> => ({ ...lease.from(wire, x), result: x.decode(wire.result) }),
  }),
  renewEphemeral: translate(Provider.renewEphemeralResource, "ephemeralResources", leased, lease),
  closeEphemeral: translate(Provider.closeEphemeralResource, "ephemeralResources", leased, diagnosed),

  validateList: translate(
    Provider.validateListResourceConfig,
    "listResources",
    {
      to: (ours, x) => ({
        ...configured.to(ours, x),
        includeState: x.encodeAs(boolType, ours.includeState ?? null),
        limit: x.encodeAs(numberType, ours.limit ?? null),
      }),
      from: (wire, x): Request<"validateList"> => ({
        ...configured.from(wire, x),
        includeState: x.decodeAs(boolType, wire.includeState),
        limit: x.decodeAs(numberType, wire.limit),
      }),
    },
    diagnosed,
  ),
  list: translate(
    Provider.listResource,
    "listResources",
    {
      to: (ours, x) => ({ ...ours, config: x.encode(ours.config) }),
      from: (wire, x): Request<"list"> => ({ ...wire, config: x.decode(wire.config) }),
    },
    {
      to: (ours, x) => ({
        ...encodeDiagnosed(ours),
        displayName: ours.displayName,
        identity: x.encodeIdentity(ours.identity),
        state: ours.state === null ? undefined : x.encode(ours.state, x.resource(x.type)),
      }),
      from: (wire, x): Listed => ({
        ...diagnosed.from(wire, x),
        displayName: wire.displayName,
        identity: x.decodeIdentity(wire.identity),
        state: wire.state ? x.decode(wire.state, x.resource(x.type)) : null,
      }),
    },
  ),

  validateAction: translate(Provider.validateActionConfig, "actions", configured, diagnosed),
  planAction: translate(Provider.planAction, "actions", configured, diagnosed),
  invokeAction: translate(
    Provider.invokeAction,
    "actions",
    configured,
    {
      to: (event) =>
        "progress" in event
          ? { progress: { message: event.progress } }
          : { completed: encodeDiagnosed(event) },
      from: ({ progress, completed }, x): ActionEvent =>
        completed ? diagnosed.from(completed, x) : { progress: progress?.message ?? "" },
    },
    (ours) => ({ completed: encodeDiagnosed(ours) }),
  ),
};
