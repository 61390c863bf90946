import { randomBytes } from "node:crypto";
import { sha256 } from "../../base/index.js";
import type { Field } from "../../naming/index.js";
import { type Properties, type Property, reveal } from "../values/index.js";
import { defaultedKeys } from "./defaults.js";

const MODES = { propose: 0, enforce: 1, disable: 2 } as const;
const SUFFIX = 7;
const LONGEST = 255;

/** What a name is made from. */
export interface Naming {
  readonly logicalName: string;
  readonly olds: Properties;
  readonly oldOutputs: Properties;
  /** The same in the preview and the update of one plan. */
  readonly seed: Uint8Array;
  /** The stack's `pulumi:autonaming` setting. */
  readonly autonaming?: { readonly mode: number; readonly proposedName: string };
}

/** The name of a resource whose program gives none, or null to leave it unset. */
export function chooseName({ property, attribute }: Field, naming: Naming): Property {
  const { olds, oldOutputs, autonaming, logicalName, seed } = naming;
  // An existing object keeps its name, or its lack of one, since a new name would replace it.
  if (reveal(olds.get(property)) !== null) return olds.get(property) ?? null;
  if (olds.size > 0 || oldOutputs.size > 0)
    return attribute?.required ? (oldOutputs.get(property) ?? null) : null;
  if (autonaming?.mode === MODES.disable) return null;
  if (autonaming?.proposedName) return autonaming.proposedName;
  const suffix = sha256(seed.length > 0 ? seed : randomBytes(16)).slice(0, SUFFIX);
  return `${[...logicalName].slice(0, LONGEST - SUFFIX - 1).join("")}-${suffix}`;
}

/** Whether checked inputs hold a generated name, so that a replacement gets a new one and cannot collide. */
export function hasGeneratedName(field: Field | undefined, inputs: Properties): boolean {
  return field !== undefined && defaultedKeys(inputs).includes(field.property);
}
