import type { ServiceError } from "@grpc/grpc-js";
import {
  decodeStruct,
  encodeStruct,
  type Property,
  reveal,
  Secret,
} from "../../../src/pulumi/values/index.js";
import {
  type ErrorResourceInitFailed,
  ResourceProvider as Rpc,
  type Status,
} from "../../../src/wire/generated/pulumi_provider.js";
import { NO_BYTES } from "../../../src/wire/index.js";
import { decodeLoaded } from "../proto.js";
import type { Plugin } from "./plugin.js";

/** What the engine would have in its checkpoint for one resource. */
interface Entry {
  readonly id: string;
  readonly inputs: Uint8Array;
  readonly outputs: Uint8Array;
  /** Whether its last create or update failed, so that the engine will update it even with no diff. */
  readonly unfinished?: boolean;
}

/** One resource, taken through the calls that the engine makes for it. Each step rejects if a call fails. */
export interface Resource {
  readonly name: string;
  readonly urn: string;
  entry: Entry | undefined;
  up(plugin: Plugin, inputs: object): Promise<"same" | "create" | "update" | "replace">;
  refresh(plugin: Plugin): Promise<void>;
  destroy(plugin: Plugin): Promise<void>;
  /** A stored output, opened if it is secret. */
  output(name: string): Property;
}

const DIFF_SOME = 2;

function toProperty(data: unknown): Property {
  if (Array.isArray(data)) return data.map(toProperty);
  if (data === null || typeof data !== "object" || data instanceof Secret) return data as Property;
  return new Map(Object.entries(data).map(([key, member]) => [key, toProperty(member)]));
}

/** Marks data as a Pulumi secret. */
export function secret(data: unknown): Secret {
  return new Secret(toProperty(data));
}

/** Plain data, in which `secret` may be used, as an encoded struct. */
export function struct(data: object): Uint8Array {
  return encodeStruct(toProperty(data) as Map<string, Property>);
}

/** `provider` is a key of `faultyManifest`. */
export function createResource(provider: string, name: string): Resource {
  const urn = `urn:pulumi:test::test::acme:${provider}/thing:Thing::${name}`;

  async function check(plugin: Plugin, news: Uint8Array, old?: Entry): Promise<Uint8Array> {
    const request = { urn, news, olds: old?.inputs, oldOutputs: old?.outputs };
    const { inputs = NO_BYTES, failures } = await plugin.call(Rpc.check, request);
    if (failures.length === 0) return inputs;
    throw new Error(failures.map(({ property, reason }) => `${property}: ${reason}`).join("\n"));
  }

  /** Stores what a create or update gives, also beside an error. */
  async function save(
    inputs: Uint8Array,
    call: Promise<{ id?: string; properties?: Uint8Array }>,
  ): Promise<void> {
    try {
      const { id = resource.entry?.id, properties = NO_BYTES } = await call;
      if (!id) throw new Error("The plugin gave no ID.");
      resource.entry = { id, inputs, outputs: properties };
    } catch (error) {
      const [status] = (error as Partial<ServiceError>).metadata?.get("grpc-status-details-bin") ?? [];
      const [detail] = status ? decodeLoaded<Status>("pulumirpc.Status", status as Buffer).details : [];
      if (detail) {
        const failed = decodeLoaded<ErrorResourceInitFailed>(
          "pulumirpc.ErrorResourceInitFailed",
          detail.value,
        );
        resource.entry = {
          id: resource.entry?.id ?? failed.id,
          inputs,
          outputs: failed.properties ?? NO_BYTES,
          unfinished: true,
        };
        (error as Error).message += `\n${failed.reasons.join("\n")}`;
      }
      throw error;
    }
  }

  const resource: Resource = {
    name,
    urn,
    entry: undefined,
    async up(plugin, given) {
      const news = struct({ name, ...given });
      const old = resource.entry;
      let inputs = await check(plugin, news, old);
      if (old) {
        const request = { urn, id: old.id, olds: old.outputs, oldInputs: old.inputs, news: inputs };
        const diff = await plugin.call(Rpc.diff, request);
        if (diff.changes !== DIFF_SOME && !old.unfinished) {
          resource.entry = { ...old, inputs };
          return "same";
        }
        if (diff.replaces.length === 0) {
          await save(inputs, plugin.call(Rpc.update, request));
          return "update";
        }
        if (!diff.deleteBeforeReplace) throw new Error("The plugin asked to create before deleting.");
        inputs = await check(plugin, news);
        await resource.destroy(plugin);
      }
      await save(inputs, plugin.call(Rpc.create, { urn, properties: inputs }));
      return old ? "replace" : "create";
    },
    async refresh(plugin) {
      const old = resource.entry;
      if (!old) return;
      const read = await plugin.call(Rpc.read, {
        urn,
        id: old.id,
        properties: old.outputs,
        inputs: old.inputs,
      });
      const { inputs = old.inputs, properties: outputs = NO_BYTES } = read;
      resource.entry = read.id ? { id: read.id, inputs, outputs } : undefined;
    },
    async destroy(plugin) {
      const old = resource.entry;
      if (old)
        await plugin.call(Rpc.delete, { urn, id: old.id, properties: old.outputs, oldInputs: old.inputs });
      resource.entry = undefined;
    },
    output: (key) => (resource.entry ? reveal(decodeStruct(resource.entry.outputs).get(key)) : null),
  };
  return resource;
}

/** The message with which a step fails, or nothing if it succeeds. */
export function failureOf(step: Promise<unknown>): Promise<string | undefined> {
  return step.then(
    () => undefined,
    (error: Error) => error.message,
  );
}
