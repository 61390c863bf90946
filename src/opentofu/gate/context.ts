import type { Sources } from "../../gate/index.js";
import type { Muxer } from "../../muxer/index.js";
import type { Request, Response } from "../../shim/index.js";
import type { Stamps } from "./stamps.js";

/** What the gate's three calls share within one provider process. */
export interface GateContext {
  readonly muxer: Muxer;
  readonly sources: Sources;
  readonly stamps: Stamps;
}

/** Passes a request on to the serving release. The request's private bytes must have no stamp in them. */
export type Forward<K extends "read" | "plan" | "apply"> = (request: Request<K>) => Promise<Response<K>>;
