import type { Definition, LoadedDefinition, PinnedProvider } from "../../../assembly/index.js";
import type { Available } from "../../../inventory/manifest.js";
import { type Current, earlierReleases } from "../../../inventory/manifest.js";
import { editManifest, manifestData, parseManifest } from "../../../manifest/index.js";
import type { Release } from "../../../muxer/index.js";
import type { TypeName } from "../../plans/plan.js";
import { draftManifest, type Moving, type TypePin } from "./draft.js";

/** A manifest as it would be. */
export interface Candidate {
  readonly text: string;
  readonly loaded: LoadedDefinition;
  /** The alias for the modules that stay. */
  readonly alias?: string | undefined;
}

export interface Move {
  readonly current: Current;
  readonly key: string;
  readonly from: Release;
  readonly to: Available;
  /** The pin that keeps a type where it is. None if only keeping everything would. */
  stay(name: Pick<TypeName, "kind" | "type">): TypePin | undefined;
  /** `withAlias` keeps the release in use within reach of modules. */
  candidate(pins: readonly TypePin[], withAlias?: boolean): Candidate;
}

/** `mayLift` says which of the pins that the manifest has are open to question. */
export function createMove(
  current: Current,
  key: string,
  to: Available,
  mayLift: Moving["mayLift"] = () => true,
): Move {
  const { file, text, muxer, providers, loaded } = current;
  const moving = providers.get(key) as Available;
  const data = manifestData(text, file);
  const earlier = earlierReleases(current, key);
  return {
    current,
    key,
    to,
    from: moving.member.release,
    stay({ kind, type }) {
      const owner = muxer.target(kind, type)?.owner.key;
      const release = owner && (owner === key || earlier.has(owner)) && providers.get(owner);
      return release ? { kind, type, release } : undefined;
    },
    candidate(pins, withAlias) {
      const needed = pins.filter(
        ({ release }) => release.member.release.fingerprint !== to.member.release.fingerprint,
      );
      const draft = draftManifest(
        { data, providers, key, to, earlier, mayLift },
        needed,
        withAlias ? moving : undefined,
      );
      const edited = editManifest(text, file, draft.data);
      const { manifest, locate } = parseManifest(edited, file);
      const pinned = manifest.providers.map(
        ({ origin: _, ...entry }): PinnedProvider => ({
          ...entry,
          pin: (draft.providers.get(entry.key) as Available).pin,
        }),
      );
      const definition: Definition = { ...loaded.definition, ...manifest, providers: pinned };
      return { text: edited, alias: draft.alias, loaded: { ...loaded, definition, locate } };
    },
  };
}
