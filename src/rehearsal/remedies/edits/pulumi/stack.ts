/** The evidence for a Pulumi stack. The search for edits reads HCL, so each resource's stored inputs are written out as an HCL block. */
import { isMap, type Value } from "../../../../cty/index.js";
import { parseHcl } from "../../../../hcl/index.js";
import type { StackResource } from "../../../../inventory/index.js";
import type { Muxer, RoutedCall, Target } from "../../../../muxer/index.js";
import type { Package, ServedResource } from "../../../../pulumi/package/index.js";
import { readState } from "../../../../pulumi/state/index.js";
import { fromProperties, parsePropertyPath, terraformPath } from "../../../../pulumi/values/index.js";
import { decodeConfig } from "../../../../schema/index.js";
import type { SecretFinder } from "../../../../secrets/index.js";
import { hasErrors, type SubProvider } from "../../../../shim/index.js";
import { isBookkeeping } from "../../../plans/from-pulumi.js";
import { type Fields, fieldsOf } from "../evidence/fields.js";
import type { RecordedCall } from "../evidence/recording.js";
import { openRelease, type Release } from "../evidence/release.js";
import { objectsAt } from "../evidence/values.js";
import type { UnitEvidence } from "../source/declarations.js";
import { literalText } from "../source/literal.js";

/** A resource with its type in the package that is deployed, and in the new one. */
export interface Moving {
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

const NATIVE = { isJson: false };

function bodyOf(fields: Fields, config: Value): string {
  const lines = [...(isMap(config) ? config : [])].flatMap(([name, value]) => {
    const { form, inner } = fields.get(name) ?? {};
    if (form === "block" && inner)
      return objectsAt(value, []).map((one) => `${name} {\n${bodyOf(inner, one)}}\n`);
    return value === null ? [] : `${name} = ${literalText(NATIVE, value)}\n`;
  });
  return lines.join("");
}

/** The address of the HCL block that is written for the resource at an index. */
export const addressAt = ({ before }: Moving, index: number): string => `${before.target.upstream}.r${index}`;

/** All of `moving` must be served by one provider in each package, and both packages be configured. Their secret inputs are added to `secrets`. */
export async function stackEvidence(
  moving: readonly [Moving, ...Moving[]],
  old: Package,
  next: Package,
  settings: Value,
  secrets: SecretFinder,
): Promise<UnitEvidence> {
  const [before, after] = [
    releaseOf(old.muxer, moving[0].before.target),
    releaseOf(next.muxer, moving[0].after.target),
  ];
  const [calls, blocks] = [new Map<string, RecordedCall[]>(), [] as string[]];
  for (const [index, one] of moving.entries()) {
    const { mapping, target } = one.before;
    const [saved, type] = [one.resource.open(), target.upstream];
    const given = fromProperties(
      mapping.shape,
      new Map([...saved.inputs].filter(([key]) => !isBookkeeping(key))),
    );
    for (const text of given.texts) secrets.add(text);
    const { stored } = readState(one.before, saved);
    const read = await before.plain().call("upgradeState", { ...stored, type });
    const { value: config, problems } = decodeConfig(mapping.block, given.value);
    if (hasErrors(read) || problems.length > 0) continue;
    const prior = { state: read.state, private: stored.private, identity: null };
    calls.set(addressAt(one, index), [
      { mode: "resource", type, settings, config, prior, result: read.state },
    ]);
    const ignored = one.resource.ignoreChanges.flatMap(
      (path) => terraformPath(mapping.shape, parsePropertyPath(path))?.[0] ?? [],
    );
    const lifecycle = `lifecycle {\nignore_changes = ${ignored.includes("*") ? "all" : `[${ignored.join(", ")}]`}\n}\n`;
    blocks.push(
      `resource "${type}" "r${index}" {\nprovider = own\n${bodyOf(fieldsOf(mapping.block), config)}${lifecycle}}\n`,
    );
  }
  const modules = [{ key: "", localNames: ["own"], files: [parseHcl(blocks.join(""), "stack.tf")] }];
  return {
    address: moving[0].before.target.owner.release.address,
    before,
    after,
    modules,
    settings: [],
    calls,
  };
}
