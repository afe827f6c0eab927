import type { Diagnostic, ErrorCode as EngineCode, FieldProblem } from "./generated/runtime.js";

/**
 * The stable code of a {@link TabaneError}: one of the engine's, or
 * - `closed`: the engine has been closed;
 * - `reentrant`: a `function` or a getter called the engine;
 * - `no-reply`: the receiver of a request does not reply;
 * - `load-failed`: the wasm module could not be loaded;
 * - `unauthorized`: the server does not accept the client's credentials;
 * - `unavailable`: the server cannot be reached, or asks for another try;
 * - `internal`: the wasm module has stopped, for lack of memory or through a bug, or the server has failed.
 */
export type ErrorCode = EngineCode | "closed" | "reentrant" | "no-reply" | "load-failed" | "unauthorized" | "unavailable" | "internal";

const KIND = Symbol.for("tabane.error");

/** `instanceof` also holds for errors of another copy of the package, as when it is both imported and required. */
abstract class PortableError extends Error {
  protected static readonly kind: string;

  constructor(message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = new.target.kind;
    Object.defineProperty(this, KIND, { value: new.target.kind });
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    if (!Object.hasOwn(this, "kind")) return super[Symbol.hasInstance](value);
    return (value as { [KIND]?: string } | null | undefined)?.[KIND] === this.kind;
  }
}

/** Why a call was refused. Unless the code is `storage` or `unavailable`, it has changed nothing. */
export class TabaneError extends PortableError {
  protected static override readonly kind = "TabaneError";
  readonly code: ErrorCode;
  /** For `invalid-definition`: each problem, with its place. */
  readonly diagnostics: Diagnostic[];
  /** For `invalid-form`: what is wrong with each field. */
  readonly fields: FieldProblem[];

  constructor(code: ErrorCode, message: string, details: ErrorOptions & { diagnostics?: Diagnostic[]; fields?: FieldProblem[] } = {}) {
    super(message, details);
    this.code = code;
    this.diagnostics = details.diagnostics ?? [];
    this.fields = details.fields ?? [];
  }
}

/** Throw it from a service or a function to raise a fault that the process can handle. A request rejects with one too. */
export class BusinessFault extends PortableError {
  protected static override readonly kind = "BusinessFault";
  /** The name by which `onFault` handlers take it. */
  readonly fault: string;
  readonly data: unknown;

  constructor(fault: string, details: { message?: string | null; data?: unknown } = {}) {
    super(details.message ?? fault);
    this.fault = fault;
    this.data = details.data ?? null;
  }
}

/** Throw it from a service when trying again cannot help. The job becomes an incident at once. */
export class PermanentFailure extends PortableError {
  protected static override readonly kind = "PermanentFailure";
}

/** Throw it from a service to choose the pause before the next attempt. Any other error gets the activity's pause. */
export class TemporaryFailure extends PortableError {
  protected static override readonly kind = "TemporaryFailure";
  /** An ISO 8601 duration. */
  readonly retryAfter: string;

  constructor(message: string, details: ErrorOptions & { retryAfter: string }) {
    super(message, details);
    this.retryAfter = details.retryAfter;
  }
}

export function invalid(message: string, details?: ErrorOptions): TabaneError {
  return new TabaneError("invalid-input", message, details);
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): boolean {
  return error instanceof TabaneError && codes.includes(error.code);
}

/** Whether the same call may succeed later. */
export function isTransient(error: unknown): boolean {
  return hasCode(error, "storage", "storage-full", "unavailable");
}

/** Text that the engine can store, for anything that JavaScript can throw. */
export function describe(thrown: unknown): string {
  try {
    const { message } = Object(thrown) as { message?: unknown };
    return (typeof message === "string" && message !== "" ? message : String(thrown)).replace(/\p{Surrogate}/gu, "\uFFFD");
  } catch {
    return "an error that cannot be shown";
  }
}

export function toFault({ fault, message, data }: BusinessFault): object {
  return { name: fault, message, data };
}

/** Refuses a misspelt option, which would otherwise be ignored. */
export function refuseUnknown(rest: object): void {
  const [name] = Object.keys(rest);
  if (name !== undefined) throw invalid(`unknown option \`${name}\``);
}
