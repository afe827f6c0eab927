// One engine inside the wasm module: calls go in, and answers and reports come out.

import { BusinessFault, TabaneError, describe, toFault } from "./errors.js";
import { Session } from "./generated/bindings.js";
import type { ErrorDetails, Identity, Operations, Paging } from "./generated/runtime.js";
import { OPERATIONS } from "./generated/tables.js";
import { exclusive } from "./reentry.js";
import type { HostFunction } from "./services.js";
import type { Backend } from "./stores.js";
import { decode } from "./tape/decode.js";
import * as tape from "./tape/encode.js";
import { markBroken, whyBroken } from "./wasm.js";

/** `Report` in `src/host/environment.rs`. */
export const enum Report { Answer, Refusal, Due, JobAssigned, JobWithdrawn, InstanceStarted, InstanceEnded, Task, Incident, Message, JobReady }

const enum Outcome { Returned, Faulted, Failed }

/** @internal */
export interface Surroundings {
  now(): number;
  topics: string[];
  functions: Record<string, HostFunction>;
  backend: Backend | undefined;
  /** It is called from inside wasm, so it must not throw or run user code. */
  report(kind: Report, first: unknown, second: unknown): void;
  storeChanged(): void;
  /** No call is waiting for the store any more. */
  quiet(): void;
}

interface Pending {
  resolve(output: unknown): void;
  reject(error: unknown): void;
}

function refusal(details: ErrorDetails): TabaneError {
  return new TabaneError(details.code, details.message, details);
}

/** @internal */
export class Link {
  readonly now: () => number;
  readonly storeChanged: () => void;
  readonly #surroundings: Surroundings;
  readonly #functions: HostFunction[];
  readonly #session: Session;
  readonly #pending = new Map<number, Pending>();
  #ticket = 0;
  /** What came for the call that is being made, if its answer was ready at once. */
  #kind: Report | undefined;
  #answer: unknown;

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
    this.#functions = Object.values(surroundings.functions).map((run) => run.bind(surroundings.functions));
    ({ now: this.now, storeChanged: this.storeChanged } = surroundings);
    tape.begin();
    tape.add(surroundings.topics, "services");
    tape.add(Object.keys(surroundings.functions), "functions");
    this.#session = new Session(this, crypto.getRandomValues(new BigUint64Array(1))[0]!, tape.finish());
  }

  /** Gives the output or throws if the store is in memory, and else gives a promise. */
  call<Name extends keyof Operations>(
    operation: Name,
    request: unknown,
    identity?: Identity,
    idempotencyKey?: string,
    paging?: Paging,
  ): Operations[Name]["output"] | Promise<Operations[Name]["output"]> {
    const broken = whyBroken();
    if (broken) throw broken;
    tape.begin();
    tape.add(identity);
    tape.add(idempotencyKey, "idempotencyKey");
    tape.add(paging);
    tape.add(request);
    const ticket = (this.#ticket = (this.#ticket + 1) % 2 ** 27);
    this.#kind = undefined;
    try {
      this.#session.call(OPERATIONS[operation], ticket, tape.finish());
    } catch (trap) {
      throw markBroken(trap);
    }
    const answer = this.#answer;
    this.#answer = undefined;
    if (this.#kind === Report.Answer) return answer as never;
    if (this.#kind === Report.Refusal) throw refusal(answer as ErrorDetails);
    return new Promise((resolve, reject) => this.#pending.set(ticket, { resolve, reject }));
  }

  watch(reports: number): void {
    this.#session.watch(reports);
  }

  get isWaiting(): boolean {
    return this.#pending.size > 0;
  }

  /** Fails the calls that are waiting, which a module that has stopped will never answer. */
  abandon(reason: unknown): void {
    this.#pending.forEach((pending) => pending.reject(reason));
    this.#pending.clear();
  }

  free(): void {
    if (!whyBroken()) this.#session.free();
  }

  // The rest is called from wasm, as `Host` in `src/host/environment.rs`.

  receive(address: number, length: number): void {
    const values = decode(address, length);
    for (let at = 0; values[at] !== undefined; at += 3) {
      const kind = values[at] as Report;
      if (kind > Report.Refusal) this.#surroundings.report(kind, values[at + 1], values[at + 2]);
      else this.#settle(kind, values[at + 1], values[at + 2] as number);
    }
  }

  #settle(kind: Report, answer: unknown, ticket: number): void {
    const pending = this.#pending.size > 0 && this.#pending.get(ticket);
    if (!pending) {
      this.#kind = kind;
      this.#answer = answer;
      return;
    }
    this.#pending.delete(ticket);
    if (kind === Report.Answer) pending.resolve(answer);
    else pending.reject(refusal(answer as ErrorDetails));
    if (this.#pending.size === 0) this.#surroundings.quiet();
  }

  callFunction(number: number, address: number, length: number): Uint8Array | undefined {
    const input = decode(address, length)[0];
    exclusive.depth++;
    try {
      return runFunction(this.#functions[number]!, input);
    } catch (error) {
      return outcome(Outcome.Failed, describe(error));
    } finally {
      exclusive.depth--;
    }
  }

  async callBackend(address: number, length: number): Promise<Uint8Array> {
    const values = decode(address, length);
    const [method, ...parameters] = values.slice(0, values.indexOf(undefined)) as [keyof Backend, ...never[]];
    try {
      // The database's code must not run while wasm is on the stack.
      await undefined;
      const answer: unknown = await Reflect.apply(this.#surroundings.backend![method], this.#surroundings.backend, parameters);
      tape.begin();
      tape.add(answer);
      return tape.finish().slice();
    } catch (error) {
      throw describe(error);
    }
  }
}

function outcome(kind: Outcome, value: unknown, name?: string): Uint8Array {
  tape.begin();
  tape.add(kind);
  tape.add(value, name);
  return tape.finish();
}

function runFunction(run: HostFunction, input: unknown): Uint8Array | undefined {
  let result: unknown;
  try {
    result = run(input);
  } catch (error) {
    if (error instanceof BusinessFault) return outcome(Outcome.Faulted, toFault(error), "fault");
    throw error;
  }
  if (result === undefined || result === null) return undefined;
  if (typeof (result as Partial<PromiseLike<unknown>>).then === "function") {
    // The step fails with the reason below, so a later rejection has nothing to add.
    Promise.resolve(result).catch(() => {});
    throw new Error("it returned a promise; asynchronous work belongs in a service");
  }
  return outcome(Outcome.Returned, result, "result");
}
