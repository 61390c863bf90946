/** What the kinds of edit are given, and what they hand to the rules. */
import type { Value } from "../../../cty/index.js";
import type { HclFile, Holder, Member, Splice } from "../../../hcl/index.js";
import type { Location } from "../../plans/plan.js";
import type { Field, Names } from "./evidence/fields.js";
import type { Link } from "./evidence/links.js";
import type { Change, Trial } from "./evidence/trial.js";
import type { Use } from "./source/references.js";

export type EditKind =
  "default" | "rename" | "convert" | "successor" | "idle" | "reference" | "setting" | "shape" | "type";

/** An argument that is written, and that the new release does not take as it is. */
export interface Broken {
  readonly trial: Trial;
  readonly path: Names;
  /** As a clause, such as "6.0.0 has no `vpc`". */
  readonly reason: string;
  readonly field: Field;
  /** Each place in the declaration where it is written. */
  readonly members: readonly Member[];
  readonly links: readonly Link[];
  /** The edits of the declaration so far. */
  readonly changes: readonly Change[];
  readonly uses: readonly Use[];
}

/** Gives the splices for a declaration's body as earlier edits have left it, or nothing if it cannot be written. */
export type Writer = (file: HclFile, body: Holder) => Splice[] | undefined;

/** An edit that has yet to pass the rules. It states facts, and judges none of them. */
export interface Proposal {
  readonly kind: EditKind;
  readonly path: Names;
  readonly target?: Names | undefined;
  /** What it does, as a sentence. */
  readonly summary: string;
  /** Why it is right, as a clause. */
  readonly evidence: string;
  readonly change: Change;
  /** Either a change to the declaration's body, or splices of a file as it is now. */
  readonly write: Writer | { readonly file: HclFile; readonly splices: readonly Splice[] | undefined };

  readonly link?: Link | undefined;
  /** Whether values show that this, and no other conversion, is right: the upgrader's, or an instance's. */
  readonly isConfirmed?: boolean | undefined;
  /** Whether the names alone show that values carry over unchanged. */
  readonly isPlain?: boolean | undefined;
  /** The values that matched, where nothing else links the two places. */
  readonly matched?: readonly Value[] | undefined;
  /** The value that it writes in place of what the user wrote. */
  readonly literal?: {
    /** What each instance needs. */
    readonly values: readonly Value[];
    readonly standsFor: "literal" | "unset" | "expression";
    /** Whether it would be the same under other values of the other arguments. */
    readonly isConstant: boolean;
  };
  /** For an argument that goes with no successor. */
  readonly removal?: {
    readonly changesNothing: boolean;
    /** Whether other values of the variables could give it another value. */
    readonly mayVary: boolean;
    /** A place that may be its successor, and is not set. */
    readonly heir: Names | undefined;
  };
  /** For a reference: its value under each release, in each instance. */
  readonly reference?: { readonly values: readonly (readonly [string, string])[]; readonly isEmpty: boolean };
  /** The places that are as likely as its target. */
  readonly rivals?: readonly string[] | undefined;
  /** Whether it holds only for an argument that is written with the same expression. */
  readonly needsSameText?: boolean;
}

/** An edit as a report gives it. In the sentences, backticks mark names and whatever else is not tfmux's own words. */
export interface EditReport {
  readonly kind: EditKind;
  /** The resource, data source or provider block that it is about, within its module. */
  readonly resource: string;
  readonly location: Location | undefined;
  readonly summary: string;
  readonly evidence: string;
  /** Lines, each after `-` or `+`. */
  readonly diff: readonly string[];
}
