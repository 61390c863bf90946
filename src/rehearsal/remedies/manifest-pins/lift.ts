/** Lifts pins from a manifest without changing the release that any provider is on, for `tfmux history prune`. */
import type { LockedProvider } from "../../../assembly/index.js";
import { earlierReleases, type OpenedManifest, type ProviderRelease } from "../../../inventory/manifest.js";
import { editManifest, manifestData, parseManifest } from "../../../manifest/index.js";
import { draftManifest } from "./draft.js";

/** Lifts the pins of one provider, as an upgrade to the release that it is already on would. */
function liftFor(current: OpenedManifest, key: string, types: ReadonlySet<string>): OpenedManifest {
  const { file, text, providers, loaded } = current;
  const data = manifestData(text, file);
  const [release, written = {}] = [providers.get(key) as ProviderRelease, data.providers[key]];
  const origin = { ...release.origin, ...("version" in written && { version: written.version }) };
  const draft = draftManifest(
    {
      data,
      providers,
      key,
      to: { ...release, origin },
      earlier: earlierReleases(current, key),
      mayLift: (kind, pattern) => kind === "resources" && types.has(pattern),
    },
    [],
  );
  const edited = editManifest(text, file, draft.data);
  const { manifest, locate } = parseManifest(edited, file);
  const pinned = manifest.providers.map(
    ({ origin: _, ...entry }): LockedProvider => ({
      ...entry,
      pin: (draft.providers.get(entry.key) as ProviderRelease).pin,
    }),
  );
  const definition = { ...loaded.definition, ...manifest, providers: pinned };
  return { ...current, text: edited, loaded: { ...loaded, definition, locate } };
}

/** The manifest without the pins of these resource types, and without the earlier releases that only they needed. */
export function withoutPins(
  current: OpenedManifest,
  types: ReadonlySet<string>,
): Pick<OpenedManifest, "text" | "loaded"> {
  const earlier = [...current.providers.keys()].map((key) => [key, earlierReleases(current, key)] as const);
  return earlier
    .filter(([key, own]) => own.size > 0 && !earlier.some(([, others]) => others.has(key)))
    .reduce((result, [key]) => liftFor(result, key, types), current);
}
