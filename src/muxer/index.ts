export type { Member, Muxer, Release, Route, RoutedCall, Target, TypeOptions } from "./types.js";
