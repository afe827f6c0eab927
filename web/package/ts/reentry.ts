import { TabaneError } from "./errors.js";

/** Counts the synchronous user code under way that must not call an engine, whose lock or tape is in use. */
export const exclusive = { depth: 0 };

export function refuseReentry(): void {
  if (exclusive.depth > 0) {
    throw new TabaneError("reentrant", "a function, getter or toJSON cannot call the engine; use a service for that");
  }
}
