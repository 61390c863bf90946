/** Tells an upgrade's effect on one resource from two plans of it: on the release in use, and on the new one. */

import {
  dynamicType,
  formatPath,
  isArray,
  isMap,
  isWhollyKnown,
  memberType,
  type Path,
  PathSet,
  type Type,
  type Value,
} from "../../cty/index.js";
import {
  type Difference,
  decide,
  differences,
  isEmpty,
  isSet,
  plannedChanges,
  policyOf,
  verdictOf,
} from "../../gate/index.js";
import { secretPaths } from "../../lifecycle/index.js";
import { createViewer } from "../../objchange/index.js";
import type { Sighting } from "../../opentofu/index.js";
import { attributesAlong, impliedType, sensitiveTexts } from "../../schema/index.js";
import { rememberSecrets, secretTexts } from "../../secrets/index.js";
import type { StoredState } from "../../upgrade/index.js";
import { type Effect, effectOf } from "../effect.js";
import { textsOf } from "./uses.js";

/** One resource or data source, in both plans. */
export interface Compared {
  readonly effect: Effect;
  /** Whether its configuration came out differently, so that it depends on something that changed. */
  readonly follows: boolean;
  /** The outputs that came out differently, as they may be shown, and the texts that they had. */
  readonly outputs: NonNullable<Effect["changes"]>;
  readonly changed: readonly string[];
  readonly all: readonly string[];
}

/** A value of another release with just the attributes of `type`. */
function cutTo(type: Type, value: Value): Value {
  const member = (key: string | number, item: Value): Value =>
    cutTo(memberType(type, key) ?? dynamicType, item);
  if (isArray(value)) return value.map((item, index) => member(index, item));
  if (!isMap(value) || type.kind === "dynamic") return value;
  const keys = type.kind === "object" ? type.attributes.keys() : value.keys();
  return new Map([...keys].map((key) => [key, member(key, value.get(key) ?? null)]));
}

function differing({ block }: Sighting, old: Value, now: Value): Difference[] {
  const type = impliedType(block);
  return differences(type, old, cutTo(type, now)).filter(
    ({ before, after }) => isWhollyKnown(before) || isWhollyKnown(after),
  );
}

/** What a plan changes, and where that forces a replacement. */
export function changesIn({ block, prior, config, planned, requiresReplace }: Sighting) {
  const changes = prior === null ? [] : plannedChanges(block, prior, config, planned);
  const changed = PathSet.of(changes.map(({ path }) => path));
  const forces = (path: Path): boolean =>
    changed.touches(path) || attributesAlong(block, path).some(({ writeOnly }) => writeOnly);
  return { changes, forcing: requiresReplace.filter(forces) };
}

/** `isIdle` says that the engine itself sees nothing to do on the new release, whatever the provider planned. */
export function compareSightings(
  resource: string,
  [old, now]: readonly [Sighting, Sighting],
  stored: StoredState | undefined,
  isIdle = false,
): Compared {
  const { target, block } = now;
  const given = differing(old, old.config, now.config);
  const altered = differing(old, old.planned, now.planned);

  // Only state says which values the engine holds sensitive. Without it, all that is configured is withheld.
  const configured = [...block.attributes.keys()]
    .map((name) => [name])
    .filter((path) => isSet(block, now.config, path));
  const marked = stored?.secrets ?? PathSet.of(configured);
  const texts = sensitiveTexts(old.block, [old.prior, old.planned], []);
  for (const value of [old.prior, old.config]) secretTexts(impliedType(old.block), value, marked, texts);
  rememberSecrets(texts);
  const values = [now.prior, now.config, now.planned];
  const secrets = secretPaths(block, values, { paths: [...marked, ...given.map(({ path }) => path)], texts });
  const viewer = createViewer(block, values, secrets);
  const formerly = createViewer(old.block, [old.prior, old.config, old.planned], secrets);
  const shown = altered.filter(({ before, after }) => !isEmpty(before) || !isEmpty(after));
  const outputs = (shown.length > 0 ? shown : altered).map(({ path, before, after }) => ({
    attribute: formatPath(viewer.visiblePart(path)),
    before: formerly.show(path, before),
    after: formerly.show(path, before) === "(sensitive)" ? "(sensitive)" : viewer.show(path, after),
  }));
  const compared = {
    follows: given.length > 0,
    outputs,
    changed: altered.flatMap(({ before }) => textsOf(before)),
    all: textsOf(old.planned),
  };
  if (target.kind !== "resources")
    return {
      ...compared,
      effect: { kind: "dataSources", type: target.name, resource, outcome: "same", holds: false },
    };

  const [before, after] = [changesIn(old), isIdle ? { changes: [], forcing: [] } : changesIn(now)];
  // A change that was due anyway is no reason to replace, unless it was going to.
  const due = after.forcing.length > 0 ? before.forcing : before.changes.map(({ path }) => path);
  const edited = PathSet.of(
    due,
    given.map(({ path }) => path),
  );
  const unlike = PathSet.of(altered.map(({ path }) => path));
  const evidence =
    old.prior !== null && now.prior === null
      ? ({ obstacle: "gone" } as const)
      : {
          pending: true,
          ...after,
          edited: given.length > 0 ? edited : PathSet.of([...edited].filter((path) => !unlike.touches(path))),
          stale: altered.length > 0,
        };
  const circumstances = { from: old.target.owner.release, stored, values, secrets, name: formatPath };
  const verdict = verdictOf(target, decide(evidence, policyOf(target)), circumstances);
  return { ...compared, effect: effectOf(resource, verdict) };
}
