import { createCipheriv, createDecipheriv, pbkdf2Sync } from "node:crypto";
import { lazy, TfmuxError } from "../base/index.js";
import type { JsonObject } from "./files.js";

/** The passphrase of every test stack. Knowing it lets tests read state without an engine command. */
export const PASSPHRASE = "tfmux-test";

const SALT = Buffer.from("tfmuxtst");
const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";
const SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270";
const TAG_BYTES = 16;

const key = lazy(() => pbkdf2Sync(PASSPHRASE, SALT, 1_000_000, 32, "sha256"));

/** The `encryptionsalt` of a stack with that passphrase: the salt, then a known word under the key. */
export function encryptionSalt(): string {
  const nonce = Buffer.alloc(12);
  const cipher = createCipheriv("aes-256-gcm", key(), nonce);
  const sealed = Buffer.concat([cipher.update("pulumi"), cipher.final(), cipher.getAuthTag()]);
  return `v1:${SALT.toString("base64")}:v1:${nonce.toString("base64")}:${sealed.toString("base64")}`;
}

function decrypt(ciphertext: string): string {
  const [, nonce = "", body = ""] = ciphertext.split(":");
  const sealed = Buffer.from(body, "base64");
  const decipher = createDecipheriv("aes-256-gcm", key(), Buffer.from(nonce, "base64"));
  decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
  return Buffer.concat([decipher.update(sealed.subarray(0, -TAG_BYTES)), decipher.final()]).toString();
}

/** One resource of a stack, with its secrets opened. */
export interface StackResource {
  readonly urn: string;
  readonly name: string;
  readonly type: string;
  readonly id?: string;
  readonly provider?: string;
  readonly initErrors?: readonly string[];
  readonly inputs: JsonObject;
  readonly outputs: JsonObject;
  /** Where the outermost secrets lay, as `inputs.keepers.a` or `outputs.rules.0.token`. */
  readonly secrets: readonly string[];
}

/** A stack as its checkpoint has it. */
export interface StackState {
  /** Everything, the stack and its providers included. */
  readonly resources: readonly StackResource[];
  /** The program's outputs. */
  readonly outputs: JsonObject;
  /** The resource of that name; throws if there is none. */
  resource(name: string): StackResource;
}

/** The last part of a URN. */
export function nameOf(urn: string): string {
  return urn.slice(urn.lastIndexOf("::") + 2);
}

function open(value: unknown, path: string, secrets: string[]): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item, index) => open(item, `${path}.${index}`, secrets));
  const object = value as JsonObject;
  if (object[SIGNATURE_KEY] === SECRET_SIGNATURE) {
    secrets.push(path);
    return open(JSON.parse(decrypt(String(object.ciphertext))), path, []);
  }
  return Object.fromEntries(
    Object.entries(object).map(([name, item]) => [name, open(item, `${path}.${name}`, secrets)]),
  );
}

/** Reads the text of a file backend's checkpoint. */
export function parseCheckpoint(text: string): StackState {
  const stored: Omit<StackResource, "name" | "secrets">[] =
    JSON.parse(text).checkpoint.latest?.resources ?? [];
  const resources = stored.map((resource): StackResource => {
    const secrets: string[] = [];
    const inputs = open(resource.inputs ?? {}, "inputs", secrets) as JsonObject;
    const outputs = open(resource.outputs ?? {}, "outputs", secrets) as JsonObject;
    return { ...resource, name: nameOf(resource.urn), inputs, outputs, secrets };
  });
  return {
    resources,
    outputs: resources.find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs ?? {},
    resource(name) {
      const found = resources.find((resource) => resource.name === name);
      if (!found) throw new TfmuxError("not-found", `The stack has no resource named "${name}".`);
      return found;
    },
  };
}
