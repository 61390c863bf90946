/** The edits for a static Pulumi package, such as `@pulumi/aws`. */
import { staticPackage } from "../../../../assembly/index.js";
import { groupBy } from "../../../../base/group-by.js";
import {
  plainManifest,
  releaseIn,
  type StackProvider,
  type StackResource,
  withReleases,
} from "../../../../inventory/index.js";
import { parseManifest } from "../../../../manifest/index.js";
import {
  DEFAULTS,
  encodeStruct,
  isList,
  isObject,
  type Properties,
  type Property,
  parsePropertyPath,
  revealAll,
} from "../../../../pulumi/values/index.js";
import { NO_PRIVATE } from "../../../../shim/index.js";
import {
  byVersion,
  createInstance,
  dataOf,
  type Releases,
  type StaticSchema,
} from "../../../../static/index.js";
import { ResourceProvider as rpc } from "../../../../wire/generated/pulumi_provider.js";
import type { PulumiProject } from "../../../units/pulumi/project.js";
import type { StaticMove } from "../../../units/pulumi/static-package.js";
import type { ProgramEdit } from "../chosen.js";
import { dotted, fieldsOf } from "../evidence/fields.js";
import { fitToSchema } from "../evidence/fit.js";
import type { Release } from "../evidence/release.js";
import { type ProgramResource, programEdits } from "./program.js";
import { type ConfiguredPlugin, type StaticResource, stateOf, staticRelease } from "./static-release.js";

/** What the program wrote: the stored inputs without those that Check filled in, which the bridge lists in each object. */
function withoutDefaults(property: Property): Property {
  if (isList(property)) return property.map(withoutDefaults);
  if (!isObject(property)) return property;
  const filled = property.get(DEFAULTS);
  const written = [...property].filter(([key]) => !(isList(filled) && filled.includes(key)));
  return new Map(written.map(([key, item]) => [key, withoutDefaults(item)]));
}

function plainly(properties: Properties): Properties {
  // Converting them registers their secrets, so that those are hidden in the report.
  dataOf(properties);
  return revealAll(new Map([...properties].filter(([key]) => !key.startsWith("__tfmux")))) as Properties;
}

/** The resource as a release knows it, under the same token or else under the token of the same Terraform type. */
function under(
  release: StaticSchema,
  deployed: StaticSchema,
  resource: StackResource,
): StaticResource | undefined {
  const { urn, token, ignoreChanges } = resource;
  const own = release.nameOf(token) ? token : release.tokenOf("resources", deployed.nameOf(token) ?? "");
  const schema = own && release.resources.get(release.nameOf(own) ?? "");
  if (!schema) return undefined;
  const { id, inputs, outputs } = resource.open();
  return {
    urn: urn.replace(`${token}::`, `${own}::`),
    schema,
    id,
    inputs: plainly(inputs),
    outputs: plainly(outputs),
    ignoreChanges,
  };
}

function programResource(resource: StackResource, type: string, stored: StaticResource): ProgramResource {
  const fields = fieldsOf(stored.schema.block);
  const config = fitToSchema(fields, dataOf(withoutDefaults(stored.inputs)));
  const prior = { state: stateOf(stored, stored.outputs), private: NO_PRIVATE, identity: null };
  return {
    resource,
    type: { kind: "resources", type: resource.token, provider: resource.provider.name },
    call: {
      mode: "resource",
      type,
      settings: dataOf(resource.provider.config()),
      config,
      prior,
      result: prior.state,
    },
    fields,
    ignored: resource.ignoreChanges.flatMap((path) => parsePropertyPath(path).slice(0, 1).map(String)),
    propertyOf: (_, path) => dotted(path),
  };
}

/** A function that gives a release with the provider resource's settings, translated for it. Each is configured once. */
function releasesFor({ name, version: sdk = "", config }: StackProvider, releases: Releases) {
  // With no pins in the manifest, configuring one release starts no other.
  const pkg = staticPackage(parseManifest(plainManifest(name), "tfmux.yaml"));
  const configured = byVersion(async (version): Promise<ConfiguredPlugin> => {
    const instance = createInstance(pkg, releases, sdk, {
      moves: { [sdk]: version },
      hasSdk: false,
      isProof: false,
    });
    // The engine stores `__internal` for itself, and does not send it to a plugin.
    const settings = new Map([...config()].filter(([key]) => key !== "__internal"));
    const args = encodeStruct(revealAll(settings) as Properties);
    const answer = await instance.configure(rpc.configure.requestSerialize({ args }));
    const { supportsPreview = false } = rpc.configure.responseDeserialize(Buffer.from(answer));
    return { plugin: await instance.configured(version), supportsPreview };
  });
  return async (version: string, resources: ReadonlyMap<string, StaticResource>): Promise<Release> =>
    staticRelease(version, await releases.schema(version), resources, () => configured(version));
}

/** `resources` are those of one provider resource. */
export async function staticPackageEdits(
  project: PulumiProject,
  { name, pkg, to, resources: moving }: StaticMove,
  provider: StackProvider,
  resources: readonly StackResource[],
): Promise<ProgramEdit[]> {
  const isMoving = new Set(moving);
  const byRelease = groupBy(resources, (one) => (isMoving.has(one) ? [releaseIn(one) ?? to] : [])).filter(
    ([from]) => from !== to,
  );
  if (provider.base || byRelease.length === 0) return [];

  async function search(releases: Releases): Promise<ProgramEdit[]> {
    const open = releasesFor(provider, releases);
    const found: ProgramEdit[] = [];
    for (const [from, all] of byRelease) {
      const [old, next] = [await releases.schema(from), await releases.schema(to)];
      const known = all.flatMap((resource, index) => {
        const [before, after] = [under(old, old, resource), under(next, old, resource)];
        return before && after ? { resource, type: `type${index}`, before, after } : [];
      });
      const upgrade = {
        address: name,
        before: await open(from, new Map(known.map(({ type, before }) => [type, before]))),
        after: await open(to, new Map(known.map(({ type, after }) => [type, after]))),
        resources: known.map(({ resource, type, before }) => programResource(resource, type, before)),
        canRename: false,
      };
      found.push(...(await programEdits(project, upgrade)));
    }
    return found;
  }
  return withReleases(pkg, search, project.dir);
}
