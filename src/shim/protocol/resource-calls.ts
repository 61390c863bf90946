import type * as pb from "../../wire/generated/tfplugin.js";
import { Provider } from "../../wire/generated/tfplugin.js";
import type { Request, Response } from "../provider.js";
import {
  answering,
  both,
  client,
  configured,
  decodePath,
  decodeStored,
  diagnosed,
  encodeDiagnosed,
  encodePath,
  encodeStored,
  instance,
  stored,
} from "./lenses.js";
import { type Translation, translate } from "./translation.js";

type ResourceCall =
  | "validateResource"
  | "upgradeState"
  | "upgradeIdentity"
  | "moveState"
  | "read"
  | "plan"
  | "apply"
  | "import"
  | "generateConfig";

const described = both(diagnosed, instance);

/** The calls that concern a managed resource. */
export const RESOURCE_CALLS: { readonly [K in ResourceCall]: Translation<Request<K>, Response<K>> } = {
  validateResource: translate(
    Provider.validateResourceConfig,
    "resources",
    {
      to: (ours, x) => ({ ...configured.to(ours, x), client: { writeOnly: ours.writeOnly ?? true } }),
      from: (wire, x): Request<"validateResource"> => ({
        ...configured.from(wire, x),
        writeOnly: wire.client?.writeOnly ?? false,
      }),
    },
    diagnosed,
  ),
  upgradeState: translate(Provider.upgradeResourceState, "resources", stored, answering("state")),
  upgradeIdentity: translate(Provider.upgradeResourceIdentity, "resources", stored, {
    to: (ours, x) => ({ ...encodeDiagnosed(ours), identity: x.encodeIdentity(ours.identity) }),
    from: (wire, x) => ({ ...diagnosed.from(wire, x), identity: x.decodeIdentity(wire.identity) }),
  }),
  moveState: translate(
    Provider.moveResourceState,
    "resources",
    {
      to: ({ state, identity, ...rest }, x) => ({
        ...rest,
        version: state.version,
        state: encodeStored(state, x),
        private: x.private(rest.private),
        identityVersion: identity?.version,
        identity: identity && encodeStored(identity, x),
      }),
      from: ({ version, state, identityVersion, identity, ...rest }, x): Request<"moveState"> => ({
        ...rest,
        state: decodeStored(version, state),
        private: x.private(rest.private),
        identity: identity?.json.length ? decodeStored(identityVersion, identity) : undefined,
      }),
    },
    described,
  ),
  read: translate(
    Provider.readResource,
    "resources",
    {
      to: (ours, x) => ({ ...instance.to(ours, x), type: ours.type, meta: x.encodeMeta(ours.meta), client }),
      from: (wire, x): Request<"read"> => ({
        ...instance.from(wire, x),
        type: wire.type,
        meta: x.decodeMeta(wire.meta),
      }),
    },
    described,
  ),
  plan: translate(
    Provider.planResourceChange,
    "resources",
    both(configured, {
      to: (ours: Omit<Request<"plan">, "type" | "config">, x) => ({
        ...instance.to(ours.prior, x),
        proposed: x.encode(ours.proposed),
        meta: x.encodeMeta(ours.meta),
      }),
      from: (wire: pb.PlanRequest, x): Omit<Request<"plan">, "type" | "config"> => ({
        prior: instance.from(wire, x),
        proposed: x.decode(wire.proposed),
        meta: x.decodeMeta(wire.meta),
      }),
    }),
    {
      to: (ours, x) => ({
        ...described.to(ours, x),
        requiresReplace: ours.requiresReplace.map(encodePath),
        legacy: ours.legacy,
      }),
      from: (wire, x): Response<"plan"> => ({
        ...described.from(wire, x),
        requiresReplace: wire.requiresReplace.map(decodePath),
        legacy: wire.legacy,
      }),
    },
  ),
  apply: translate(
    Provider.applyResourceChange,
    "resources",
    both(configured, {
      to: (ours: Omit<Request<"apply">, "type" | "config">, x) => ({
        ...instance.to(ours.planned, x),
        prior: x.encode(ours.prior),
        meta: x.encodeMeta(ours.meta),
      }),
      from: (wire: pb.ApplyRequest, x): Omit<Request<"apply">, "type" | "config"> => ({
        planned: instance.from(wire, x),
        prior: x.decode(wire.prior),
        meta: x.decodeMeta(wire.meta),
      }),
    }),
    {
      to: (ours, x) => ({ ...described.to(ours, x), legacy: ours.legacy }),
      from: (wire, x): Response<"apply"> => ({ ...described.from(wire, x), legacy: wire.legacy }),
    },
  ),
  import: translate(
    Provider.importResourceState,
    "resources",
    {
      to: ({ type, id, identity }, x) => ({ type, id, identity: x.encodeIdentity(identity), client }),
      from: ({ type, id, identity }, x) => ({ type, id, identity: x.decodeIdentity(identity) }),
    },
    {
      to: (ours, x) => ({
        ...encodeDiagnosed(ours),
        imported: ours.imported.map((item) => ({ ...instance.to(item, x), type: item.type })),
      }),
      from: (wire, x): Response<"import"> => ({
        ...diagnosed.from(wire, x),
        imported: wire.imported.map((item) => ({ ...instance.from(item, x), type: item.type })),
      }),
    },
  ),
  generateConfig: translate(
    Provider.generateResourceConfig,
    "resources",
    {
      to: ({ type, state }, x) => ({ type, state: x.encode(state) }),
      from: ({ type, state }, x) => ({ type, state: x.decode(state) }),
    },
    answering("config"),
  ),
};
