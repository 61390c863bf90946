export { TOP_LEVEL } from "./config-schema.js";
export { createMuxer, type MuxerOptions } from "./muxer.js";
export { type Locate, type ManifestPath, type Problem, quoteAll, refuse } from "./problems.js";
export { isSameRelease } from "./releases.js";
export { route } from "./routing.js";
export { isExact, matcherOf } from "./rules.js";
export { inBothSpellings, spellingsOf } from "./spellings.js";
export { mapOptions, OPTION_KEYS, type OptionForm, type TypeOptions } from "./type-options.js";
export {
  type Filter,
  type Layers,
  type Member,
  type Muxer,
  mayServe,
  POLICIES,
  type Release,
  type Route,
  type RoutedCall,
  RULE_KINDS,
  type Rule,
  type RuleKind,
  type SettingNames,
  type Target,
} from "./types.js";
export { createUnionMap, type UnionMap } from "./union-map.js";
