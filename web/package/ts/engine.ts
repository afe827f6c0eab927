/// <reference lib="esnext.disposable" preserve="true" />

import { Api } from "./api.js";
import type { VirtualClock } from "./clock.js";
import { Embedded } from "./embedded.js";
import { invalid } from "./errors.js";
import type { Events, Listener } from "./events.js";
import type { Settings } from "./generated/runtime.js";
import { type HostFunction, type Service, checkHandlers } from "./services.js";
import { type Store, memoryStore } from "./stores.js";
import { load, whyBroken } from "./wasm.js";

export interface EngineOptions extends Settings {
  /** By default, {@link memoryStore}. */
  store?: Store | undefined;
  /** Serve `invoke` activities, by topic. The jobs of other topics wait for `acquireJobs`. */
  services?: Record<string, Service> | undefined;
  /** Serve `function` activities, by name. */
  functions?: Record<string, HostFunction> | undefined;
  /** By default, the real one. */
  clock?: VirtualClock | undefined;
}

/** A workflow engine in this thread. It acts as the application itself, which may do anything in the default tenant. */
export class Engine extends Api {
  readonly #embedded: Embedded;

  private constructor(embedded: Embedded) {
    super(embedded);
    this.#embedded = embedded;
  }

  /** Opens an engine, which at once goes on with the timers and jobs in its store. */
  static async open(options: EngineOptions = {}): Promise<Engine> {
    if (typeof options !== "object" || options === null) throw invalid("the options must be an object");
    const { store = memoryStore(), services = {}, functions = {}, clock, ...settings } = options;
    checkHandlers("services", services);
    checkHandlers("functions", functions);
    if (!store?.setup) throw invalid("store must come from memoryStore, indexedDbStore or levelStore");
    if (clock !== undefined && !clock?.engines) throw invalid("clock must be a VirtualClock");
    await load();
    const broken = whyBroken();
    if (broken) throw broken;
    const embedded = new Embedded({ store, services, functions, clock });
    await embedded.open(settings);
    return new Engine(embedded);
  }

  /** Listens to an event of any tenant. Returns a function that stops listening. */
  on<Name extends keyof Events>(name: Name, listener: Listener<Name>): () => void {
    return this.#embedded.on(name, listener);
  }

  /** Resolves once no service is running and nothing is due. A service that awaits it never ends. */
  idle(): Promise<void> {
    return this.#embedded.idle();
  }

  /**
   * Finishes the commands under way, aborts running services and hands their jobs back for the next engine,
   * and stops all timers.
   */
  close(): Promise<void> {
    return this.#embedded.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
