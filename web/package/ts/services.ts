// Runs the host's services for the jobs that the engine assigns to it.

import { BusinessFault, PermanentFailure, TemporaryFailure, describe, hasCode, invalid, isTransient, toFault } from "./errors.js";
import type { MemberView, ServiceJob } from "./generated/runtime.js";
import { Registry } from "./registry.js";
import { pauseAfter } from "./scheduler.js";

export interface ServiceContext {
  /** Aborts when the attempt times out, its activity is canceled, or the engine closes. */
  readonly signal: AbortSignal;
  /** The same for every attempt. A service may be called again after a crash, so pass it to whatever it changes. */
  readonly idempotencyKey: string;
  /** The cases of a batch, in the order of the input. */
  readonly members: MemberView[];
  readonly job: ServiceJob;
}

/** Serves the `invoke` activities of a topic. What it returns is their `result`. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- The definition decides, so users state the type.
export type Service = (input: any, context: ServiceContext) => unknown;

type NotPromise = void | null | boolean | number | bigint | string | (object & { then?: never });

/** Serves `function` activities. It runs inside the engine's step, so it cannot be async or call the engine. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- The definition decides, so users state the type.
export type HostFunction = (input: any) => NotPromise;

/** More would hold up a step's first results, and gain next to nothing. */
const MOST_GATHERED = 128;

const EACH = Symbol.for("tabane.eachMember");

/** Return it from a service to give each member of a batch its own result, in the order of `members`. */
export function eachMember(results: readonly unknown[]): object {
  return { [EACH]: results };
}

/** @internal */
export function checkHandlers(option: string, handlers: object): void {
  const isPlain = typeof handlers === "object" && handlers !== null && Object.getPrototypeOf(Object.getPrototypeOf(handlers) ?? Object.prototype) === null;
  if (!isPlain) throw invalid(`${option} must be a plain object of functions`);
  for (const [name, handler] of Object.entries(handlers)) {
    if (typeof handler !== "function") throw invalid(`${option}.${name} must be a function`);
  }
}

/** @internal Whether a refusal means that the attempt is over, whatever its service does. */
export function isGone(error: unknown): boolean {
  return hasCode(error, "not-found", "already-claimed", "invalid-state");
}

type Context = { -readonly [Name in keyof ServiceContext]: ServiceContext[Name] | undefined };

/**
 * @internal One call of a service. An `AbortController` takes longer to make than a whole step, and most
 * services never ask for one. Defining a getter that `{ ...context }` keeps is slow too, so the context is a
 * proxy, and this is its handler.
 */
export class Attempt implements ProxyHandler<Context> {
  readonly job: ServiceJob;
  hasReturned = false;
  /** False once it has been answered for or withdrawn. */
  isCurrent = true;
  /** What the service returned, while it waits for the results that are ready at the same moment. */
  result: unknown;
  #controller: AbortController | undefined;
  #stop: DOMException | undefined;

  constructor(job: ServiceJob) {
    this.job = job;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#stop) this.#controller.abort(this.#stop);
    return this.#controller.signal;
  }

  context(): ServiceContext {
    const { job } = this;
    return new Proxy<Context>({ job, idempotencyKey: job.idempotencyKey, members: job.members, signal: undefined }, this) as ServiceContext;
  }

  get(context: Context, name: keyof Context): unknown {
    return name === "signal" ? (context.signal ??= this.signal) : context[name];
  }

  getOwnPropertyDescriptor(context: Context, name: keyof Context): PropertyDescriptor | undefined {
    this.get(context, name);
    return Object.getOwnPropertyDescriptor(context, name);
  }

  abort(why: string): void {
    this.isCurrent = false;
    this.#stop = new DOMException(why, "AbortError");
    // Its listeners are user code.
    const controller = this.#controller;
    if (controller) queueMicrotask(() => controller.abort(this.#stop));
  }
}

/** @internal */
export type Answering = "completeJob" | "completeJobs" | "failJob";

interface Owner {
  worker: string;
  /** Whether it has `completeJobs`. */
  gathers: boolean;
  /** It may throw, and may give the output without a promise. */
  answer(operation: Answering, job: ServiceJob, request: object): unknown;
  serviceFailed(error: unknown, job: ServiceJob): void;
  failed(error: unknown): void;
  attemptEnded(): void;
}

/** @internal */
export class Services {
  /** By the id of their job. An attempt that is not here has been withdrawn, and its outcome is dropped. */
  readonly running = new Registry<Attempt>();
  readonly #services: Map<string, Service>;
  readonly #owner: Owner;
  /** The attempts whose results are ready, by their instance. */
  readonly #gathered = new Map<string, Attempt[]>();

  constructor(services: Record<string, Service>, owner: Owner) {
    this.#services = new Map(Object.entries(services).map(([topic, service]) => [topic, service.bind(services)]));
    this.#owner = owner;
  }

  assign(job: ServiceJob): Attempt {
    const attempt = new Attempt(job);
    const earlier = this.running.get(job.id);
    if (earlier) earlier.abort("the job has been started again");
    this.running.set(job.id, attempt);
    return attempt;
  }

  withdraw(job: string, why: string): void {
    const attempt = this.running.get(job);
    this.running.delete(job);
    if (attempt) attempt.abort(why);
  }

  run(attempt: Attempt): void {
    if (!attempt.isCurrent) return;
    let result: unknown;
    try {
      result = Promise.resolve(this.#services.get(attempt.job.topic)!(attempt.job.input, attempt.context()));
    } catch (error) {
      result = Promise.reject(error);
    }
    (result as Promise<unknown>).then(
      (value) => this.#returned(attempt, value),
      (error: unknown) => this.#threw(attempt, error),
    );
  }

  /** Whether its service is still at work, and has not been told to stop. */
  isServing(attempt: Attempt): boolean {
    return attempt.isCurrent && !attempt.hasReturned;
  }

  #returned(attempt: Attempt, result: unknown): void {
    const { instance } = attempt.job;
    attempt.result = result;
    if (this.running.size === 1 || instance === null || !this.#owner.gathers) return this.#complete(attempt);
    if (this.#gathered.size === 0) void Promise.resolve().then(() => this.#completeGathered());
    const others = this.#gathered.get(instance);
    if (others) others.push(attempt);
    else this.#gathered.set(instance, [attempt]);
  }

  /** One command for the parallel jobs of an instance copies its state once, and makes one commit. */
  #completeGathered(): void {
    const groups = [...this.#gathered.values()];
    this.#gathered.clear();
    for (const group of groups) {
      for (let first = 0; first < group.length; first += MOST_GATHERED) {
        this.#completeTogether(group.slice(first, first + MOST_GATHERED).filter((attempt) => attempt.isCurrent));
      }
    }
  }

  #completeTogether(attempts: Attempt[]): void {
    // A refusal has changed nothing, and one by one they show whose it was.
    const oneByOne = (): void => attempts.forEach((attempt) => this.#complete(attempt));
    const endAll = (): void => attempts.forEach((attempt) => this.#end(attempt));
    if (attempts.length < 2) return oneByOne();
    let sent: unknown;
    try {
      sent = this.#owner.answer("completeJobs", attempts[0]!.job, { completions: attempts.map((attempt) => this.#completion(attempt)) });
    } catch {
      return oneByOne();
    }
    if (sent instanceof Promise) sent.then(endAll, oneByOne);
    else endAll();
  }

  #complete(attempt: Attempt): void {
    this.#answer(attempt, () => this.#owner.answer("completeJob", attempt.job, this.#completion(attempt)));
  }

  #completion({ job, result }: Attempt): object {
    const { worker } = this.#owner;
    const each = (result as { [EACH]?: unknown[] } | null | undefined)?.[EACH];
    if (each === undefined) return { job: job.id, worker, result };
    if (!Array.isArray(each) || each.length !== job.members.length) {
      throw new Error(`eachMember needs an array with one result for each of the ${job.members.length} members`);
    }
    return { job: job.id, worker, results: Object.fromEntries(job.members.map((member, index) => [member.id, each[index]])) };
  }

  #threw(attempt: Attempt, error: unknown): void {
    const { job } = attempt;
    if (!(error instanceof BusinessFault)) return this.#fail(attempt, error);
    this.#answer(attempt, () => this.#owner.answer("completeJob", job, { job: job.id, worker: this.#owner.worker, fault: toFault(error) }));
  }

  #fail(attempt: Attempt, error: unknown): void {
    if (!attempt.isCurrent) return;
    const { job } = attempt;
    const permanent = error instanceof PermanentFailure;
    const retryAfter = error instanceof TemporaryFailure ? error.retryAfter : undefined;
    this.#owner.serviceFailed(error, job);
    const request = { job: job.id, worker: this.#owner.worker, message: describe(error), permanent, retryAfter };
    this.#answer(attempt, () => this.#owner.answer("failJob", job, request), permanent);
  }

  /** Tells the engine how an attempt went, and goes on trying while the store or the server fails. */
  #answer(attempt: Attempt, send: () => unknown, isLastResort = false, failures = 0): void {
    if (!attempt.isCurrent) return;
    attempt.hasReturned = true;
    const refused = (error: unknown): void => {
      if (isGone(error)) return this.#end(attempt);
      if (isTransient(error) || hasCode(error, "unauthorized")) {
        const timer = setTimeout(() => this.#answer(attempt, send, isLastResort, failures + 1), pauseAfter(failures + 1));
        attempt.signal.addEventListener("abort", () => clearTimeout(timer));
      } else if (isLastResort || hasCode(error, "internal")) {
        this.#end(attempt);
      } else {
        // Calling the service again would repeat its effects, only to be refused again.
        return this.#fail(attempt, new PermanentFailure(`the service's answer was refused: ${describe(error)}`, { cause: error }));
      }
      this.#owner.failed(error);
    };
    try {
      const sent = send();
      if (sent instanceof Promise) sent.then(() => this.#end(attempt), refused);
      else this.#end(attempt);
    } catch (error) {
      refused(error);
    }
  }

  #end(attempt: Attempt): void {
    if (attempt.isCurrent) this.running.delete(attempt.job.id);
    attempt.isCurrent = false;
    this.#owner.attemptEnded();
  }
}
