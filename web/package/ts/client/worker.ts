/// <reference lib="esnext.disposable" preserve="true" />

// Serves a server's jobs: it polls for them, keeps their leases, and gives them to the same services as an embedded engine.

import { invalid, refuseUnknown } from "../errors.js";
import { Emitter, type Listener } from "../events.js";
import type { Assignment, ServiceJob } from "../generated/runtime.js";
import { type Attempt, type Service, Services, checkHandlers, isGone } from "../services.js";
import { type Remote, pauseBetweenPolls, sleep } from "./remote.js";

const MOST_PER_POLL = 1000;
const RENEWALS_PER_LEASE = 3;
const ANSWER_MILLIS = 30_000;
/** A job that cannot be handed back in this time comes back when its lease ends. */
const RELEASE_MILLIS = 2_000;
const DAY_SECONDS = 86_400;

export interface WorkerOptions {
  /** By topic. */
  services: Record<string, Service>;
  /** How many calls of each service run at a time. By default 16. */
  concurrency?: number | undefined;
  /** How long after this worker's last sign of life another may take its jobs. By default 30. */
  leaseSeconds?: number | undefined;
  /** What operators see as the holder of its jobs. A random suffix keeps workers of one name apart. */
  name?: string | undefined;
}

export interface StopOptions {
  /** How long running services may take to finish, before they are aborted and their jobs handed back. By default 10. */
  graceSeconds?: number | undefined;
}

function checkCount(option: string, count: number, least: number, most: number): void {
  if (!Number.isInteger(count) || count < least || count > most) throw invalid(`${option} must be a whole number from ${least} to ${most}`);
}

function toServiceJob({ job, idempotencyKey, members, input }: Assignment): ServiceJob {
  const { id, attempt, topic, tenant, process, activity, instance, businessKey, batch } = job;
  return { id, idempotencyKey, attempt, topic, tenant, process, activity, instance, businessKey, batchKey: batch?.key ?? null, members, input };
}

export class Worker {
  /** The name under which it holds its jobs. */
  readonly name: string;
  readonly #remote: Remote;
  readonly #lease: string;
  readonly #events = new Emitter();
  /** One for each topic, so that a slow service never keeps another from its jobs. */
  readonly #lanes: Services[] = [];
  readonly #polling = new AbortController();
  readonly #alive = new AbortController();
  readonly #loops: Promise<void>[] = [];
  readonly #onStopped: () => void;
  readonly #onProgress: (() => void)[] = [];
  #stopping: Promise<void> | undefined;

  /** @internal */
  constructor(remote: Remote, options: WorkerOptions, onStopped: () => void) {
    const { services, concurrency = 16, leaseSeconds = 30, name = "worker", ...rest } = Object(options) as WorkerOptions;
    refuseUnknown(rest);
    checkHandlers("services", services);
    if (Object.keys(services).length === 0) throw invalid("services must have at least one topic");
    checkCount("concurrency", concurrency, 1, 100_000);
    checkCount("leaseSeconds", leaseSeconds, 1, DAY_SECONDS);
    this.name = `${name}-${crypto.getRandomValues(new BigUint64Array(1))[0]!.toString(36)}`;
    [this.#remote, this.#lease, this.#onStopped] = [remote, `PT${leaseSeconds}S`, onStopped];
    for (const topic of Object.keys(services)) {
      const lane = new Services(services, {
        worker: this.name,
        gathers: false,
        answer: (operation, _, request) => remote.send(operation, request, { patienceMillis: ANSWER_MILLIS }),
        serviceFailed: (error, job) => this.#events.emit("serviceFailed", error, job),
        failed: (error) => this.#failed(error),
        attemptEnded: () => this.#progress(),
      });
      this.#lanes.push(lane);
      this.#loops.push(this.#poll(topic, lane, concurrency));
    }
    void this.#keepLeases((leaseSeconds * 1000) / RENEWALS_PER_LEASE);
  }

  /** Listens to what would otherwise be written to the console. Returns a function that stops listening. */
  on<Name extends "serviceFailed" | "error">(name: Name, listener: Listener<Name>): () => void {
    if (name !== "serviceFailed" && name !== "error") throw invalid(`a worker has no event ${name}; choose from serviceFailed, error`);
    return this.#events.on(name, listener);
  }

  /** Takes no more jobs, and resolves once those that it has are finished or handed back. */
  async stop(options: StopOptions = {}): Promise<void> {
    const { graceSeconds = 10, ...rest } = Object(options) as StopOptions;
    refuseUnknown(rest);
    checkCount("graceSeconds", graceSeconds, 0, DAY_SECONDS);
    return (this.#stopping ??= this.#stop(graceSeconds * 1000));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  async #stop(graceMillis: number): Promise<void> {
    this.#polling.abort();
    this.#progress();
    await Promise.all(this.#loops);
    let isOverdue = false;
    const timer = setTimeout(() => ((isOverdue = true), this.#progress()), graceMillis);
    while (!isOverdue && this.#lanes.some((lane) => lane.running.size > 0)) await this.#nextProgress();
    clearTimeout(timer);
    this.#alive.abort();
    await this.#forEachAttempt(async (lane, { job }) => {
      lane.withdraw(job.id, "the worker has stopped");
      await this.#remote.send("releaseJob", { job: job.id, worker: this.name }, { patienceMillis: RELEASE_MILLIS });
    });
    this.#onStopped();
  }

  async #poll(topic: string, lane: Services, concurrency: number): Promise<void> {
    const { signal } = this.#polling;
    for (let failures = 0; !signal.aborted; ) {
      const limit = Math.min(concurrency - lane.running.size, MOST_PER_POLL);
      if (limit <= 0) {
        await this.#nextProgress();
        continue;
      }
      try {
        const jobs = (await this.#remote.poll("acquireJobs", { topic, worker: this.name, limit, lease: this.#lease }, signal)) as Assignment[];
        failures = 0;
        for (const job of jobs) lane.run(lane.assign(toServiceJob(job)));
        if (jobs.length > 0) continue;
      } catch (error) {
        if (signal.aborted) return;
        failures++;
        this.#failed(error);
      }
      await pauseBetweenPolls(failures, signal);
    }
  }

  async #keepLeases(everyMillis: number): Promise<void> {
    const { signal } = this.#alive;
    for (await sleep(everyMillis, signal); !signal.aborted; await sleep(everyMillis, signal)) {
      // A renewal that hangs must not delay the next ones.
      void this.#forEachAttempt((lane, attempt) => this.#renew(lane, attempt));
    }
  }

  async #renew(lane: Services, attempt: Attempt): Promise<void> {
    const job = attempt.job.id;
    try {
      await this.#remote.send("extendLease", { job, worker: this.name, lease: this.#lease }, { patienceMillis: ANSWER_MILLIS });
    } catch (error) {
      if (!isGone(error)) throw error;
      // A result that comes late still counts, so one that is on its way goes on trying.
      if (!lane.isServing(attempt)) return;
      lane.withdraw(job, "the job has timed out, been canceled, or gone to another worker");
      this.#progress();
    }
  }

  async #forEachAttempt(run: (lane: Services, attempt: Attempt) => Promise<void>): Promise<void> {
    const outcomes = await Promise.allSettled(this.#lanes.flatMap((lane) => lane.running.values().map((attempt) => run(lane, attempt))));
    // An outage is told once, and not for each job.
    const failure = outcomes.find((outcome) => outcome.status === "rejected" && !isGone(outcome.reason));
    if (failure) this.#failed((failure as PromiseRejectedResult).reason);
  }

  #failed(error: unknown): void {
    this.#events.emit("error", error);
  }

  #nextProgress(): Promise<void> {
    return new Promise((resolve) => this.#onProgress.push(resolve));
  }

  #progress(): void {
    for (const resolve of this.#onProgress.splice(0)) resolve();
  }
}
