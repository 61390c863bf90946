import type { StaticPackage } from "../../assembly/index.js";
import { lazy } from "../../base/index.js";
import { parseUrn } from "../../pulumi/calls/index.js";
import { decodeStruct, identical, revealAll } from "../../pulumi/values/index.js";
import { ResourceProvider as rpc } from "../../wire/generated/pulumi_provider.js";
import { mapField, readField, withField } from "../../wire/index.js";
import type { Instance, Rehearsal } from "../instance.js";
import { ask } from "../plugin/process.js";
import type { Releases } from "../plugin/releases.js";
import type { Routes } from "../routes.js";
import { sourcePinsOf } from "../source-pins.js";
import { type Mark, markIn, unmarked } from "../values/notes.js";

/**
 * The field numbers of each request: its URN, its type, the inputs whose mark decides the release, and other
 * properties.
 */
export const LAYOUTS = {
  check: { urn: 1, type: 7, inputs: 3, others: [2, 9] },
  diff: { urn: 2, type: 8, inputs: 4, others: [3, 6] },
  create: { urn: 1, type: 6, inputs: 2, others: [] },
  read: { urn: 2, type: 6, inputs: 4, others: [3] },
  update: { urn: 2, type: 10, inputs: 4, others: [3, 8] },
  delete: { urn: 2, type: 7, inputs: 5, others: [3] },
} as const;
type Step = keyof typeof LAYOUTS;

/**
 * The field numbers of the stored outputs in Diff, Read and Update, and of the stored inputs in Check and in
 * Diff.
 */
export const [OUTPUTS, CHECK_OLDS, DIFF_OLD_INPUTS] = [3, 2, 6];

const EMPTY = new Uint8Array();

export const urnIn = (step: Step, request: Uint8Array): string =>
  readField(request, LAYOUTS[step].urn)?.toString() ?? "";

/** Whether two encoded structs hold the same values, ignoring order, secrecy and tfmux's notes. */
export function isSameStruct(a: Uint8Array = EMPTY, b: Uint8Array = EMPTY): boolean {
  return identical(revealAll(decodeStruct(unmarked(a))), revealAll(decodeStruct(unmarked(b))));
}

export interface Dispatcher {
  tokenIn(version: string, token: string): Promise<string>;
  markFor(token: string): Promise<Mark>;
  send(step: Step, request: Uint8Array, to: Omit<Mark, "sdk">): Promise<Uint8Array>;
  /** Sends a request to the release that checked its inputs. */
  forward(step: Step, request: Uint8Array): Promise<Uint8Array>;
}

export function createDispatcher(
  pkg: StaticPackage,
  releases: Releases,
  instance: Instance,
  routes: () => Promise<Routes>,
  rehearsal: Rehearsal | undefined,
): Dispatcher {
  const sourcePins = lazy(() => sourcePinsOf(pkg, instance.sdk()));

  /**
   * A release's token for a type: the same token if it has that, and otherwise the one with the same
   * Terraform name.
   */
  async function tokenIn(version: string, token: string): Promise<string> {
    const schema = await releases.schema(version);
    if (schema.nameOf(token)) return token;
    const route = (await routes()).of("resources", token);
    return (route && schema.tokenOf("resources", route.upstream)) ?? token;
  }

  /** Calls a release without tfmux's notes, and under that release's token for the type. */
  async function send(
    step: Step,
    request: Uint8Array,
    { release, token: noted }: Omit<Mark, "sdk">,
  ): Promise<Uint8Array> {
    const { urn: urnField, type, inputs, others } = LAYOUTS[step];
    const urn = urnIn(step, request);
    const { token } = parseUrn(urn);
    const own = noted ?? (await tokenIn(release, token));
    let bytes = [inputs, ...others].reduce((result, number) => mapField(result, number, unmarked), request);
    if (own !== token) {
      const renamed = urn.replace(`${token}::`, () => `${own}::`);
      bytes = mapField(withField(bytes, urnField, renamed), type, () => own);
    }
    return ask(await instance.configured(release), rpc[step].path, bytes);
  }

  /** The mark that a resource of this type gets when it is checked today. */
  async function markFor(token: string): Promise<Mark> {
    const route = (await routes()).of("resources", token);
    return {
      release: route?.owner.release.version ?? instance.sdk(),
      sdk: instance.program(),
      token: route?.token ?? token,
      sourcePins: sourcePins(),
    };
  }

  /**
   * The release that checked a request's inputs. Stored inputs without a mark date from before tfmux was
   * attached.
   */
  async function markOf(step: Step, request: Uint8Array): Promise<Omit<Mark, "sdk">> {
    // The refresh in a proof stands for the first refresh after the upgrade, which the new release will
    // serve.
    if (rehearsal?.isProof) return markFor(parseUrn(urnIn(step, request)).token);
    const inputs = readField(request, LAYOUTS[step].inputs);
    const mark = markIn(inputs);
    if (mark) return mark;
    // A resource's `get` in a program sends the same values as inputs and as state, and those are not stored
    // inputs.
    const isStored =
      inputs?.length && !(step === "read" && isSameStruct(inputs, readField(request, OUTPUTS)));
    const first = isStored ? instance.firstRelease() : undefined;
    return first ? { release: first } : markFor(parseUrn(urnIn(step, request)).token);
  }

  const forward = async (step: Step, request: Uint8Array): Promise<Uint8Array> =>
    send(step, request, await markOf(step, request));

  return { tokenIn, markFor, send, forward };
}
