import type { Route } from "../../muxer/index.js";
import type { Mapping } from "../../naming/index.js";
import type { Diagnostic } from "../../shim/index.js";
import type { StoredState } from "../../upgrade/index.js";
import type { Properties } from "../values/index.js";

/** A resource type, with its Pulumi names. */
export interface Resource {
  readonly target: Route;
  readonly mapping: Mapping;
}

/** What the engine has stored for one resource. */
export interface Saved {
  readonly id: string;
  readonly outputs: Properties;
  /** The stored inputs. A `__defaults` key among them shows that a static package wrote the state. */
  readonly inputs: Properties;
}

export interface ReadState {
  readonly stored: StoredState;
  readonly warnings: Diagnostic[];
}
