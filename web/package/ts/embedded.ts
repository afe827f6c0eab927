// An engine in this thread, with all that keeps it going.

import { type Connection, isUnanswered } from "./api.js";
import type { Driven, VirtualClock } from "./clock.js";
import { TabaneError, hasCode } from "./errors.js";
import { Emitter, type Events, type Listener } from "./events.js";
import type { Identity, Incident, Instance, Message, Operations, Paging, ServiceJob, Settings, Task, TaskAction } from "./generated/runtime.js";
import { Link, Report } from "./link.js";
import { Peers } from "./peers.js";
import { refuseReentry } from "./reentry.js";
import { Scheduler, nextTurn } from "./scheduler.js";
import { type Answering, type Attempt, type HostFunction, type Service, Services } from "./services.js";
import type { Store } from "./stores.js";
import { Waiters } from "./waiters.js";
import { onBroken, whyBroken } from "./wasm.js";

/** Services that never really wait would otherwise keep timers, I/O and drawing from having their turn. */
const DELIVERIES_PER_TURN = 1024;
/** Once the last service has ended, a tick finds that no lease needs renewing, which lets Node exit. */
const WIND_DOWN_MILLIS = 100;

const RESOLVED = Promise.resolve();
const ALWAYS_WATCHED = (1 << Report.InstanceStarted) - 1 + (1 << Report.Incident);

interface Parts {
  store: Store;
  services: Record<string, Service>;
  functions: Record<string, HostFunction>;
  clock: VirtualClock | undefined;
}

export class Embedded implements Connection, Driven {
  readonly link: Link;
  worker = "";
  readonly gathers = true;
  readonly #parts: Parts;
  readonly #scheduler: Scheduler;
  readonly #services: Services;
  readonly #events = new Emitter();
  readonly #ends: Waiters<Instance>;
  readonly #replies: Waiters<Message>;
  #peers: Peers | undefined;
  /** Reports that will run user code once wasm has returned. Each is three values. */
  #queue: unknown[] = [];
  #deliveries = 0;
  #watched = 0;
  /** The reports that have listeners, one bit for each. */
  #heard = ALWAYS_WATCHED;
  #onProgress: (() => void)[] = [];
  /** The attempts that a virtual clock no longer waits for. */
  readonly #overdue = new WeakSet<Attempt>();
  #closing: Promise<void> | undefined;

  constructor(parts: Parts) {
    const { store, services, functions, clock } = (this.#parts = parts);
    const now = clock ? (): number => clock.millis : (): number => Date.now();
    this.link = new Link({
      now,
      topics: Object.keys(services),
      functions,
      backend: store.backend,
      report: (kind, first, second) => this.#report(kind, first, second),
      quiet: () => this.#progress(),
      storeChanged: () => queueMicrotask(() => this.#storeChanged()),
    });
    this.#services = new Services(services, this);
    this.#scheduler = new Scheduler({
      now,
      sleeps: !clock,
      tick: () => this.link.call("tick", null),
      ticked: () => this.#progress(),
      failed: (error) => this.failed(error),
    });
    const changed = (): void => this.#watch();
    this.#ends = new Waiters({ changed, look: (id, identity) => this.#outcome(id, identity) });
    this.#replies = new Waiters({
      changed,
      look: async (id, identity) => {
        const message = await this.call("getMessage", { message: id }, identity);
        return isUnanswered(message) ? null : message;
      },
    });
    this.#watch();
  }

  async open(settings: Settings): Promise<void> {
    const { store, clock } = this.#parts;
    try {
      this.worker = await this.link.call("open", { store: store.setup, settings });
    } catch (error) {
      this.link.free();
      throw error;
    }
    onBroken.add(this.#broke);
    clock?.engines.add(this);
    store.backend?.watchers.add(this.link.storeChanged);
    if (store.kind === "indexedDB") {
      this.#peers = new Peers(store.setup.indexedDb!, async (instance, identity) => this.call("getOutcome", { instance }, identity));
    }
    if (store.kind !== "memory") this.#scheduler.wake(-Infinity);
  }

  call<Name extends keyof Operations>(
    operation: Name,
    request: unknown,
    identity?: Identity,
    idempotencyKey?: string,
    paging?: Paging,
  ): Operations[Name]["output"] | Promise<Operations[Name]["output"]> {
    if (this.#closing) throw closed();
    return this.link.call(operation, request, identity, idempotencyKey, paging);
  }

  ended(instance: string, identity: Identity | undefined, signal: AbortSignal | undefined): Promise<Instance> {
    return this.#ends.wait(instance, identity, signal);
  }

  answered(message: string, identity: Identity | undefined, signal: AbortSignal | undefined): Promise<Message> {
    return this.#replies.wait(message, identity, signal);
  }

  on<Name extends keyof Events>(name: Name, listener: Listener<Name>): () => void {
    const off = this.#events.on(name, listener);
    this.#listenersChanged();
    return () => (off(), this.#listenersChanged());
  }

  async idle(): Promise<void> {
    while (this.#services.running.size > 0 || this.#isWorking) await this.#nextProgress();
  }

  close(): Promise<void> {
    refuseReentry();
    return (this.#closing ??= this.#close());
  }

  // For a virtual clock.

  get due(): number {
    return this.#scheduler.due;
  }

  get isSettled(): boolean {
    return !this.#isWorking && this.#awaitedAttempts().length === 0;
  }

  async settle(patience: number): Promise<void> {
    this.#scheduler.failure = undefined;
    this.#scheduler.arm();
    const timers = new Map<Attempt, ReturnType<typeof setTimeout>>();
    const giveUpOn = (attempt: Attempt): void => (this.#overdue.add(attempt), this.#progress());
    while (!this.isSettled) {
      for (const attempt of this.#awaitedAttempts()) {
        if (!timers.has(attempt)) timers.set(attempt, setTimeout(giveUpOn, patience, attempt));
      }
      await this.#nextProgress();
      // Looking at every attempt after each one's end would take quadratic time.
      await new Promise<void>(nextTurn);
    }
    timers.forEach(clearTimeout);
    if (this.#scheduler.failure) throw this.#scheduler.failure;
  }

  #awaitedAttempts(): Attempt[] {
    return this.#services.running.values().filter((attempt) => !this.#overdue.has(attempt));
  }

  // For the services.

  answer(operation: Answering, { tenant }: ServiceJob, request: object): unknown {
    return this.link.call(operation, request, tenant === "" ? undefined : { tenant });
  }

  serviceFailed(error: unknown, job: ServiceJob): void {
    queueMicrotask(() => this.#events.emit("serviceFailed", error, job));
  }

  failed(error: unknown): void {
    queueMicrotask(() => this.#events.emit("error", error));
  }

  attemptEnded(): void {
    if (this.#services.running.size === 0 && !this.#parts.clock) this.#scheduler.wake(Date.now() + WIND_DOWN_MILLIS);
    if (this.#services.running.size === 0 || this.#parts.clock) this.#progress();
  }

  get #isWorking(): boolean {
    return this.#queue.length > 0 || this.link.isWaiting || this.#scheduler.isBusy;
  }

  #nextProgress(): Promise<void> {
    return new Promise((resolve) => this.#onProgress.push(resolve));
  }

  #progress(): void {
    if (this.#onProgress.length === 0) return;
    for (const resolve of this.#onProgress) resolve();
    this.#onProgress = [];
  }

  #listenersChanged(): void {
    const events = this.#events;
    this.#heard =
      ALWAYS_WATCHED |
      (+events.has("instanceStarted") << Report.InstanceStarted) |
      (+events.has("instanceEnded") << Report.InstanceEnded) |
      (+events.has("task") << Report.Task) |
      (+events.has("message") << Report.Message) |
      (+events.has("jobReady") << Report.JobReady);
    this.#watch();
  }

  #watch(): void {
    const watched = this.#heard | (+!this.#ends.isEmpty << Report.InstanceEnded) | (+!this.#replies.isEmpty << Report.Message);
    if (watched !== this.#watched && !this.#closing && !whyBroken()) this.link.watch((this.#watched = watched));
  }

  #report(kind: Report, first: unknown, second: unknown): void {
    if (kind === Report.Due) return this.#scheduler.wake(first as number);
    if (kind === Report.JobWithdrawn) this.#services.withdraw(first as string, "the job has timed out or been canceled");
    if (kind === Report.JobAssigned) {
      if (this.#closing) return;
      first = this.#services.assign(first as ServiceJob);
    }
    if (this.#queue.push(kind, first, second) > 3) return;
    if (++this.#deliveries % DELIVERIES_PER_TURN === 0) nextTurn(this.#deliver);
    else void RESOLVED.then(this.#deliver);
  }

  readonly #deliver = (): void => {
    const queue = this.#queue;
    const events = this.#events;
    this.#queue = [];
    for (let at = 0; at < queue.length; at += 3) {
      const first = queue[at + 1];
      switch (queue[at] as Report) {
        case Report.JobAssigned:
          this.#services.run(first as Attempt);
          break;
        case Report.InstanceStarted:
          events.emit("instanceStarted", first as Instance);
          break;
        case Report.InstanceEnded:
          events.emit("instanceEnded", first as Instance);
          this.#ends.hear(first as Instance);
          break;
        case Report.Task:
          events.emit("task", first as Task, queue[at + 2] as TaskAction);
          break;
        case Report.Incident:
          events.emit("incident", first as Incident);
          break;
        case Report.Message:
          events.emit("message", first as Message);
          this.#replies.hear(first as Message);
          break;
        case Report.JobReady:
          events.emit("jobReady", queue[at + 2] as string, first as string);
      }
    }
    if (this.#services.running.size === 0 || this.#parts.clock) this.#progress();
  };

  #outcome(instance: string, identity: Identity | undefined): Instance | null | Promise<Instance | null> {
    const found = this.call("getOutcome", { instance }, identity);
    if (!this.#peers) return found;
    return Promise.resolve(found).catch(async (error: unknown) => {
      return (hasCode(error, "not-found") && (await this.#peers!.ask(instance, identity))) || Promise.reject(error);
    });
  }

  #storeChanged(): void {
    // Another tab may write while this engine opens, and `open` ends with a tick of its own.
    if (this.worker === "" || this.#closing) return;
    this.#scheduler.wake(-Infinity);
    void this.#ends.recheck();
    void this.#replies.recheck();
  }

  readonly #broke = (error: TabaneError): void => {
    this.link.abandon(error);
    this.#stop();
    this.#rejectWaiters(error);
    this.failed(error);
  };

  #rejectWaiters(error: TabaneError): void {
    this.#ends.rejectAll(error);
    this.#replies.rejectAll(error);
  }

  #stop(): void {
    this.#scheduler.stop();
    for (const { job } of this.#services.running.values()) this.#services.withdraw(job.id, "the engine has stopped");
    this.#parts.clock?.engines.delete(this);
    this.#parts.store.backend?.watchers.delete(this.link.storeChanged);
    this.#peers?.close();
    this.#progress();
  }

  async #close(): Promise<void> {
    this.#stop();
    try {
      // A service or listener may be the caller, and must have returned first.
      await RESOLVED;
      while (this.link.isWaiting) await this.#nextProgress();
      if (!whyBroken()) await this.link.call("releaseOwnJobs", null);
    } finally {
      // Ends that were committed before still reach those who wait for them.
      this.#deliver();
      this.#rejectWaiters(closed());
      onBroken.delete(this.#broke);
      this.link.free();
    }
  }
}

function closed(): TabaneError {
  return new TabaneError("closed", "the engine has been closed");
}
