/** Diagnostics for a type that several releases offer. */
import { formatPath, isWhollyKnown } from "../../cty/index.js";
import type { Misfit } from "../../gate/index.js";
import type { Target } from "../../muxer/index.js";
import { type Block, impliedType, nestedAt } from "../../schema/index.js";
import type { Diagnostic } from "../../shim/index.js";
import { describeRelease } from "../../upgrade/index.js";
import { ownSchema, type United } from "./served.js";

const named = ({ owner }: Target): string => `${describeRelease(owner.release)} (provider "${owner.key}")`;

function declares(target: Target, { path }: Misfit): boolean {
  const [name, ...outer] = path.filter((step) => typeof step === "string").reverse();
  const holder = outer.reduceRight<Block | undefined>(
    (block, step) => block && nestedAt(block, step)?.block,
    ownSchema(target).block,
  );
  return holder !== undefined && impliedType(holder).attributes.has(name ?? "");
}

/** For an argument that the serving release lacks. */
export function unsupported({ releases }: United, serving: Target, misfit: Misfit): Diagnostic {
  const { path, value } = misfit;
  const other = releases.find((one) => one !== serving && declares(one, misfit)) ?? (releases[0] as Target);
  const remedy = isWhollyKnown(value) ? "Remove it" : "Its value is not known yet. Remove it";
  return {
    severity: "error",
    summary: "Unsupported argument",
    detail:
      `This ${serving.name} is served by ${named(serving)}, which has no "${formatPath(path)}"; ${named(other)} has. ` +
      `${remedy}, or serve this from that release: with \`${serving.name}: { provider: ${other.owner.key} }\` in the tfmux manifest, or through an alias.`,
    path,
  };
}

/** For a value that cannot be carried between the served shape and the serving release's. */
export function clashing(
  { releases }: United,
  serving: Target,
  misfit: Misfit,
  isAnswer: boolean,
): Diagnostic {
  const { path, clash } = misfit;
  const shapes = clash
    ? [clash.from, clash.to].map((shape) => `${shape === "object" ? "an" : "a"} ${shape}`)
    : ["there", "absent"];
  const [served, own] = isAnswer ? shapes.reverse() : shapes;
  const { name, upstream, owner, kind } = serving;
  return {
    severity: "error",
    summary: "The releases disagree on a shape",
    detail:
      `In ${name}, "${formatPath(path)}" is ${served} in ${named(releases[0] as Target)} and ${own} in ${named(serving)}. ` +
      `The engine knows only the first, and this value does not fit both. Under \`${kind}\` in the tfmux manifest, ` +
      `route the whole type to that release, \`${name}: { provider: ${owner.key} }\`, ` +
      `or give it a name of its own, \`${name}_${owner.key}: { provider: ${owner.key}, type: ${upstream} }\`.`,
    path,
  };
}

/** For an instance that is sent back to a release that cannot read it any more. */
export function cannotGoBack(serving: Target, marker: string): Diagnostic {
  return {
    severity: "error",
    summary: `This ${serving.name} cannot go back`,
    detail:
      `Its state is that of ${marker}, and ${named(serving)} reads up to version ${ownSchema(serving).version}. Nothing was changed. ` +
      "Give it the provider that it had, by taking the alias out of its `provider` or its module's `providers` again, " +
      "or the pin out of the tfmux manifest; or restore the state from before the upgrade.",
  };
}

/**
 * For an instance that an alias kept on a release that the build has dropped. The engine has it under the new schema
 * version, so its upgrader would never run.
 */
export function leftBehind(type: string): Diagnostic {
  return {
    severity: "error",
    summary: `This ${type} has not been upgraded`,
    detail:
      "An alias kept it on an earlier release, which this build no longer has. Nothing was changed. Go back to the build that has both, " +
      "take the alias out of its `provider` or its module's `providers`, and apply. Then drop the earlier release.",
  };
}

/** For an instance that an alias keeps on an earlier release, and that is about to be saved under a later version. */
export function storedAsNewer({ version }: United, serving: Target): Diagnostic {
  return {
    severity: "warning",
    summary: `Saving this ${serving.name} is one way`,
    detail:
      `It stays on ${named(serving)}, but the engine stores one schema version for a type, and the next apply saves ${version}. ` +
      "The plain provider of that release then refuses the state. To be able to go back to it, keep a copy from `state pull`.",
  };
}
