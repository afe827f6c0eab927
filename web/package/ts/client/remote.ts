// An engine on a server.

import { type Connection, isUnanswered } from "../api.js";
import { TabaneError, invalid, isTransient } from "../errors.js";
import type { DeployFiles, Identity, Instance, Message, Operations, Paging } from "../generated/runtime.js";
import { pauseAfter } from "../scheduler.js";
import type { Http, Request } from "./http.js";
import { stringify, toBase64 } from "./json.js";

/** Shorter than the minute after which proxies usually give up on a request. */
const LONG_POLL = { parameters: { wait: "PT25S" }, patienceMillis: 45_000 };
const LONGEST_PAUSE = 5_000;

/** Resolves after that time, or at once if the signal aborts. */
export function sleep(millis: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => (clearTimeout(timer), signal.removeEventListener("abort", wake), resolve());
    const timer = setTimeout(wake, signal.aborted ? 0 : millis);
    signal.addEventListener("abort", wake);
  });
}

/** The pause between long polls. Even with no failure there is one, since a server that is stopping answers at once. */
export function pauseBetweenPolls(failures: number, signal: AbortSignal): Promise<void> {
  return sleep(Math.min(pauseAfter(failures), LONGEST_PAUSE), signal);
}

function withEncodedFiles(request: DeployFiles): object {
  const files = request.files.map((file, index) => {
    if (typeof file.content !== "string" && !(file.content instanceof Uint8Array)) throw invalid(`files[${index}].content: expected a string or a Uint8Array`);
    return { ...file, content: toBase64(file.content) };
  });
  return { ...request, files };
}

export class Remote implements Connection {
  readonly #http: Http;
  readonly #waits = new Set<AbortController>();
  readonly #calls = new Set<Promise<unknown>>();
  #closed: TabaneError | undefined;

  constructor(http: Http) {
    this.#http = http;
  }

  call(operation: keyof Operations, request: unknown, _?: Identity, idempotencyKey?: string, paging?: Paging): Promise<unknown> {
    this.refuseIfClosed();
    const call = this.send(operation, operation === "deploy" ? withEncodedFiles(request as DeployFiles) : request, { idempotencyKey, parameters: paging });
    this.#calls.add(call);
    return call.finally(() => this.#calls.delete(call));
  }

  send(operation: keyof Operations, request: unknown, options: Request): Promise<unknown> {
    return this.#http.send(`/engine/${operation}`, { ...options, body: stringify(request) });
  }

  /** Like `send`, but the server holds its answer back for a while if it has nothing to give. */
  poll(operation: "acquireJobs", request: unknown, signal: AbortSignal): Promise<unknown> {
    return this.send(operation, request, { ...LONG_POLL, signal });
  }

  ended(instance: string, _: Identity | undefined, signal: AbortSignal | undefined): Promise<Instance> {
    return this.#until<Instance>("instances", instance, (found) => found.endedAt !== null, signal);
  }

  answered(message: string, _: Identity | undefined, signal: AbortSignal | undefined): Promise<Message> {
    return this.#until<Message>("messages", message, (found) => !isUnanswered(found), signal);
  }

  refuseIfClosed(): void {
    if (this.#closed) throw this.#closed;
  }

  async close(): Promise<void> {
    this.#closed ??= new TabaneError("closed", "the client has been closed");
    this.#waits.forEach((wait) => wait.abort(this.#closed));
    await Promise.allSettled(this.#calls);
  }

  async #until<Thing>(collection: string, id: string, willDo: (found: Thing) => boolean, signal: AbortSignal | undefined): Promise<Thing> {
    this.refuseIfClosed();
    signal?.throwIfAborted();
    if (typeof id !== "string" || !/^[\w-]+$/.test(id)) throw invalid("expected an id");
    const wait = new AbortController();
    const abort = (): void => wait.abort(signal!.reason);
    signal?.addEventListener("abort", abort);
    this.#waits.add(wait);
    try {
      for (let failures = 0; ; await pauseBetweenPolls(failures, wait.signal)) {
        try {
          const found = (await this.#http.send(`/runtime/${collection}/${id}`, { ...LONG_POLL, signal: wait.signal })) as Thing;
          if (willDo(found)) return found;
          failures = 0;
        } catch (error) {
          if (wait.signal.aborted || !isTransient(error)) throw error;
          failures++;
        }
      }
    } finally {
      this.#waits.delete(wait);
      signal?.removeEventListener("abort", abort);
    }
  }
}
