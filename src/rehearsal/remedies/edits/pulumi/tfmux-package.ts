/** The edits for a package that tfmux makes from a manifest. Its providers take Terraform's calls directly. */
import { groupBy } from "../../../../base/group-by.js";
import type { Value } from "../../../../cty/index.js";
import type { StackProvider, StackResource } from "../../../../inventory/index.js";
import type { Muxer, RoutedCall, Target } from "../../../../muxer/index.js";
import type { Mapping } from "../../../../naming/index.js";
import { configure } from "../../../../pulumi/calls/index.js";
import { openPackage, type ServedResource } from "../../../../pulumi/package/index.js";
import { readState } from "../../../../pulumi/state/index.js";
import {
  fromProperties,
  type memberShape,
  parsePropertyPath,
  terraformPath,
} from "../../../../pulumi/values/index.js";
import { decodeConfig } from "../../../../schema/index.js";
import { hasErrors, type SubProvider } from "../../../../shim/index.js";
import type { ChangeSet } from "../../../changeset/change-set.js";
import { isBookkeeping } from "../../../plans/from-pulumi.js";
import type { PulumiProject } from "../../../units/pulumi/project.js";
import type { TfmuxPackageMove } from "../../../units/pulumi/tfmux-package.js";
import type { ProgramEdit } from "../chosen.js";
import { type FieldPath, fieldsOf } from "../evidence/fields.js";
import { openRelease, type Release } from "../evidence/release.js";
import { type ProgramResource, programEdits } from "./program.js";

/** A resource with its type in the package that is deployed, and in the new one. */
interface Moving {
  readonly resource: StackResource;
  readonly before: ServedResource;
  readonly after: ServedResource;
}

/** A provider within a package, as a release for direct calls. The package has configured it already, so `configure` does nothing. */
function releaseOf(muxer: Muxer, { owner }: Target): Release {
  const provider = {
    schema: async () => owner.schema,
    call: async (name: string, request: never) =>
      name === "configure" ? { diagnostics: [] } : muxer.call(owner, name as RoutedCall, request),
    stop: async () => {},
    close: async () => {},
  };
  return openRelease(owner.release.version, () => provider as SubProvider);
}

/** A path under Pulumi's names, if the mapping has it. */
function propertyOf({ shape }: Mapping, path: FieldPath): string | undefined {
  let within: ReturnType<typeof memberShape> = shape;
  const names = path.map((name) => {
    while (within && "element" in within) within = within.element;
    const field = within?.kind === "object" ? within.fields.get(name) : undefined;
    within = field?.shape;
    return field?.property;
  });
  return names.includes(undefined) ? undefined : names.join(".");
}

/** Reads a resource's stored inputs and state under Terraform's names. */
async function readResource(moving: Moving, deployed: Release, settings: Value): Promise<ProgramResource[]> {
  const { resource, before, after } = moving;
  const { shape, block } = before.mapping;
  const [saved, type] = [resource.open(), before.target.upstream];
  const given = fromProperties(shape, new Map([...saved.inputs].filter(([key]) => !isBookkeeping(key))));
  const { stored } = readState(before, saved);
  const read = await deployed.plain().call("upgradeState", { ...stored, type });
  const { value: config, problems } = decodeConfig(block, given.value);
  if (hasErrors(read) || problems.length > 0) return [];
  const prior = { state: read.state, private: stored.private, identity: null };
  return [
    {
      resource,
      type: { kind: "resources", type: after.target.name, provider: before.target.owner.release.address },
      call: { mode: "resource", type, settings, config, prior, result: read.state },
      fields: fieldsOf(block),
      ignored: resource.ignoreChanges.flatMap((path) =>
        (terraformPath(shape, parsePropertyPath(path)) ?? []).slice(0, 1).map(String),
      ),
      propertyOf: (release, path) => propertyOf(moving[release].mapping, path),
    },
  ];
}

/** `resources` are those of one provider resource, and `changes` has the new manifest. */
export async function tfmuxPackageEdits(
  project: PulumiProject,
  move: TfmuxPackageMove,
  provider: StackProvider,
  resources: readonly StackResource[],
  changes: ChangeSet,
): Promise<ProgramEdit[]> {
  if (provider.base?.plugin !== "tfmux") return [];
  const open = (parameter: Uint8Array) => openPackage(parameter, move.current.loaded.baseDir, () => {});
  const [old, next] = [
    await open(provider.base.parameter),
    await open((await move.published(changes)).pkg.parameter),
  ];
  try {
    for (const pkg of [old, next]) await configure({ pkg, secrets: new Set() }, provider.config());
    const settings = fromProperties(old.config.shape, provider.config()).value;
    const moving = resources.flatMap((resource): Moving[] => {
      const [before, after] = [old.resource(resource.token), next.resource(resource.token)];
      const moves = before?.target.owner.release.fingerprint !== after?.target.owner.release.fingerprint;
      return moves && before && after ? [{ resource, before, after }] : [];
    });
    const found: ProgramEdit[] = [];
    const byOwners = groupBy(moving, ({ before, after }) => [
      `${before.target.owner.key} ${after.target.owner.key}`,
    ]);
    for (const [, all] of byOwners) {
      const first = all[0] as Moving;
      const [before, after] = [
        releaseOf(old.muxer, first.before.target),
        releaseOf(next.muxer, first.after.target),
      ];
      const read = await Promise.all(all.map((one) => readResource(one, before, settings)));
      const { address } = first.before.target.owner.release;
      found.push(
        ...(await programEdits(project, {
          address,
          before,
          after,
          resources: read.flat(),
          canRename: true,
        })),
      );
    }
    return found;
  } finally {
    await Promise.all([old.muxer.close(), next.muxer.close()]);
  }
}
