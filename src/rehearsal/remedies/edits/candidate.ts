/** What each kind of edit is given, and the candidates that it hands to the rules. */
import type { Value } from "../../../cty/index.js";
import type { HclFile, Holder, Member, Splice } from "../../../hcl/index.js";
import type { Location } from "../../plans/plan.js";
import type { Field, FieldPath } from "./evidence/fields.js";
import type { Link } from "./evidence/links.js";
import type { ConfigChange, Probe } from "./evidence/probe.js";
import type { Reference } from "./source/references.js";

export type EditKind =
  "default" | "rename" | "convert" | "successor" | "idle" | "reference" | "setting" | "shape" | "type";

/** An argument that the code sets, and that the new release does not accept as it is written. */
export interface BrokenArgument {
  readonly probe: Probe;
  readonly path: FieldPath;
  /** What is wrong, as a clause such as "6.0.0 has no `vpc`". */
  readonly reason: string;
  /** Its schema in the old release. */
  readonly field: Field;
  /** Each place in the declaration where it is written. Within a repeated block there are several. */
  readonly members: readonly Member[];
  /** The arguments of the new release that may have taken its place. */
  readonly links: readonly Link[];
  /** What the declaration's edits so far do to its configuration. */
  readonly changes: readonly ConfigChange[];
  /** The references that are written in its file. */
  readonly references: readonly Reference[];
}

/** Gives the splices for a declaration's body, as earlier edits have left that. Undefined if the edit cannot be written. */
export type Writer = (file: HclFile, body: Holder) => Splice[] | undefined;

/** An edit that has yet to pass the rules. It only states facts about itself; `rules.ts` decides whether they are enough. */
export interface Candidate {
  readonly kind: EditKind;
  /** The argument or attribute that it is about, and the one that takes its place. */
  readonly path: FieldPath;
  readonly target?: FieldPath | undefined;
  /** What it does, as a sentence. */
  readonly summary: string;
  /** Why it is right, as a clause. */
  readonly evidence: string;
  /** What it does to the configuration that the provider receives. */
  readonly change: ConfigChange;
  /** What it does to the code: either it rewrites the declaration's body, or it has splices for a file as that is now. */
  readonly write: Writer | { readonly file: HclFile; readonly splices: readonly Splice[] | undefined };

  /** What connects `path` to `target`. */
  readonly link?: Link | undefined;
  /** Whether values, from the state upgrader or from an instance, show that the target means what the edit assumes. */
  readonly isConfirmed?: boolean | undefined;
  /** Whether the two names show that, as `zone` and `zones` do. */
  readonly namesAgree?: boolean | undefined;
  /** The values that were found to be equal at `path` and at `target`. */
  readonly matched?: readonly Value[] | undefined;
  /** The other targets that the evidence supports just as well. */
  readonly alternatives?: readonly string[] | undefined;
  /** Whether the evidence supports another value at the same target just as well, such as the negation. */
  readonly hasRivalValue?: boolean | undefined;
  /** Set if it writes a fixed value. */
  readonly literal?: {
    /** The value that each instance needs. */
    readonly values: readonly Value[];
    /** What the code has there now. */
    readonly standsFor: "literal" | "unset" | "expression";
    /** Whether the value would be the same under other values of the other arguments. */
    readonly isConstant: boolean;
  };
  /** Set if it removes an argument and writes nothing in its place. */
  readonly removal?: {
    /** Whether the old release plans the same without the argument. */
    readonly changesNothing: boolean;
    /** Whether the code alone shows that the argument is null in every unit. That takes no instance to prove. */
    readonly isNeverSet: boolean;
    /** Whether other values of the variables could give the argument another value. */
    readonly mayVary: boolean;
    /** An argument of the new release that may have taken its place, and that the code does not set. */
    readonly possibleSuccessor: FieldPath | undefined;
  };
  /** Set if it changes a reference. */
  readonly referenceValues?: {
    /** The paths that the reference would read, and at which some instance has another value than under the old release. */
    readonly changed: readonly FieldPath[];
    readonly isEmpty: boolean;
  };
  /** Whether another block of the type may borrow it only if that block has the same expression there. */
  readonly needsSameText?: boolean;
}

/** An edit as a report gives it. In its sentences, backticks mark names and other text that is not tfmux's own. */
export interface EditReport {
  readonly kind: EditKind;
  /** The resource, data source or provider block that it is about, within its module. */
  readonly resource: string;
  readonly location: Location | undefined;
  readonly summary: string;
  readonly evidence: string;
  /** Lines that each start with `-` or `+`. */
  readonly diff: readonly string[];
}
