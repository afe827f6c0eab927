// Promises for things that will come to an end: instances, and messages that await a reply.

import { hasCode } from "./errors.js";
import type { Identity } from "./generated/runtime.js";
import { Registry } from "./registry.js";

interface Waiter<Thing> {
  id: string;
  identity: Identity | undefined;
  /** Whether a lookup has shown that the caller may see it. Until then, its end is only noted. */
  isAllowed: boolean;
  ended: Thing | undefined;
  stopListening: (() => void) | undefined;
  resolve(thing: Thing): void;
  reject(error: unknown): void;
}

interface Subject<Thing> {
  /** Gives null until it has come to its end. */
  look(id: string, identity: Identity | undefined): Thing | null | Promise<Thing | null>;
  /** Called when the first waiter comes and when the last one goes. */
  changed(): void;
}

export class Waiters<Thing extends { id: string }> {
  readonly #subject: Subject<Thing>;
  readonly #waiting = new Registry<Set<Waiter<Thing>> | Waiter<Thing>>();
  #isChecking = false;
  #isStale = false;

  constructor(subject: Subject<Thing>) {
    this.#subject = subject;
  }

  get isEmpty(): boolean {
    return this.#waiting.size === 0;
  }

  wait(id: string, identity: Identity | undefined, signal: AbortSignal | undefined): Promise<Thing> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const waiter: Waiter<Thing> = { id, identity, isAllowed: false, ended: undefined, stopListening: undefined, resolve, reject };
      if (signal) this.#listen(waiter, signal);
      const wasEmpty = this.isEmpty;
      const others = this.#waiting.get(id);
      if (others instanceof Set) others.add(waiter);
      else this.#waiting.set(id, others ? new Set([others, waiter]) : waiter);
      if (wasEmpty) this.#subject.changed();
      void this.#check(waiter);
    });
  }

  /** Takes in an end that this engine has brought about. */
  hear(thing: Thing): void {
    const waiting = this.#waiting.get(thing.id);
    if (waiting instanceof Set) waiting.forEach((waiter) => this.#tell(waiter, thing));
    else if (waiting) this.#tell(waiting, thing);
  }

  /** Looks at everything again, since another engine has written. */
  async recheck(): Promise<void> {
    this.#isStale = true;
    if (this.#isChecking) return;
    this.#isChecking = true;
    while (this.#isStale) {
      this.#isStale = false;
      await Promise.all(this.#all().map((waiter) => this.#check(waiter)));
    }
    this.#isChecking = false;
  }

  rejectAll(error: unknown): void {
    this.#all().forEach((waiter) => this.#leave(waiter).reject(error));
  }

  #all(): Waiter<Thing>[] {
    return this.#waiting.values().flatMap((waiting) => (waiting instanceof Set ? [...waiting] : waiting));
  }

  #listen(waiter: Waiter<Thing>, signal: AbortSignal): void {
    const abort = (): void => this.#leave(waiter).reject(signal.reason);
    signal.addEventListener("abort", abort);
    waiter.stopListening = () => signal.removeEventListener("abort", abort);
  }

  #leave(waiter: Waiter<Thing>): Waiter<Thing> {
    waiter.stopListening?.();
    const waiting = this.#waiting.get(waiter.id);
    if (waiting instanceof Set ? waiting.delete(waiter) && waiting.size === 0 : waiting === waiter) {
      this.#waiting.delete(waiter.id);
      if (this.isEmpty) this.#subject.changed();
    }
    return waiter;
  }

  #tell(waiter: Waiter<Thing>, ended: Thing | undefined): void {
    if (ended && waiter.isAllowed) this.#leave(waiter).resolve(ended);
    else waiter.ended = ended;
  }

  #check(waiter: Waiter<Thing>): Promise<void> | void {
    try {
      const found = this.#subject.look(waiter.id, waiter.identity);
      if (!(found instanceof Promise)) return this.#found(waiter, found);
      return found.then((thing) => this.#found(waiter, thing), (error: unknown) => this.#refused(waiter, error));
    } catch (error) {
      this.#refused(waiter, error);
    }
  }

  #found(waiter: Waiter<Thing>, thing: Thing | null): void {
    waiter.isAllowed = true;
    this.#tell(waiter, thing ?? waiter.ended);
  }

  #refused(waiter: Waiter<Thing>, error: unknown): void {
    // A store that fails for a moment is no reason to stop waiting.
    if (!(waiter.isAllowed && hasCode(error, "storage"))) this.#leave(waiter).reject(error);
  }
}
