/// <reference lib="esnext.disposable" preserve="true" />

import { Api } from "../api.js";
import { type ClientOptions, Http } from "./http.js";
import { Remote } from "./remote.js";
import { type StopOptions, Worker, type WorkerOptions } from "./worker.js";

/** The commands and queries of an engine on a server, for the user whose credentials it has. */
export class Client extends Api {
  readonly #remote: Remote;
  readonly #workers = new Set<Worker>();

  /** It sends nothing until the first call. */
  constructor(options: ClientOptions) {
    const remote = new Remote(new Http(options));
    // With an identity of its own, it cannot act as someone else.
    super(remote, {});
    this.#remote = remote;
  }

  /** Serves the jobs of some topics until it is stopped, through any outage of the server. */
  work(options: WorkerOptions): Worker {
    this.#remote.refuseIfClosed();
    const worker: Worker = new Worker(this.#remote, options, () => this.#workers.delete(worker));
    this.#workers.add(worker);
    return worker;
  }

  /** Stops its workers, finishes the calls under way, and rejects whatever waits for an end or a reply. */
  async close(options?: StopOptions): Promise<void> {
    // A service that is finishing may still call this client.
    await Promise.all([...this.#workers].map((worker) => worker.stop(options)));
    await this.#remote.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
