// Requests to a server, with its refusals as the embedded engine's errors.

import { type ErrorCode, TabaneError, describe, invalid, refuseUnknown } from "../errors.js";
import type { ErrorDetails } from "../generated/runtime.js";
import { parse, toBase64 } from "./json.js";

export interface ClientOptions {
  /** Where the server is, without `/process-api`. */
  url: string | URL;
  /** An API token or an OIDC token. A function is called for every request, so it can give a fresh one. */
  token?: string | (() => string | Promise<string>) | undefined;
  /** With `password`, in place of a token. Outside the default tenant it is `tenant/user`. */
  user?: string | undefined;
  password?: string | undefined;
  /** By default, the global one. */
  fetch?: typeof fetch | undefined;
}

/** @internal */
export interface Request {
  /** With a body it is a POST. */
  body?: string | undefined;
  parameters?: object | undefined;
  idempotencyKey?: string | undefined;
  signal?: AbortSignal | undefined;
  /** A connection that has died without a word shows only as silence. */
  patienceMillis?: number | undefined;
}

/** For refusals that do not come from the engine, and so have no code of their own. */
function codeOf(status: number): ErrorCode {
  if (status === 401) return "unauthorized";
  if (status === 413) return "invalid-input";
  return status === 408 || status === 429 || status > 500 ? "unavailable" : "internal";
}

function refusal({ status, url }: Response, text: string): TabaneError {
  let body: Partial<ErrorDetails> & { exception?: string } = {};
  try {
    body = Object(JSON.parse(text)) as typeof body;
  } catch {
    // A proxy answers in its own words.
  }
  if (typeof body.exception !== "string") return new TabaneError(codeOf(status), `${url} answered with the status ${status}`);
  return new TabaneError(body.code ?? codeOf(status), body.exception, body);
}

/** @internal */
export class Http {
  readonly #base: string;
  readonly #authorization: () => string | Promise<string>;
  readonly #fetch: typeof fetch;

  constructor(options: ClientOptions) {
    const { url, token, user, password, fetch: ownFetch, ...rest } = Object(options) as ClientOptions;
    refuseUnknown(rest);
    if (!/^https?:\/\/[^/?#@\s]+(\/[^?#]*)?$/i.test(String(url))) throw invalid("url must be like https://host:port, with no credentials or parameters");
    this.#base = `${String(url).replace(/\/+$/, "")}/process-api`;
    this.#fetch = (...request) => (ownFetch ?? fetch)(...request);
    if (token && user === undefined && password === undefined) {
      this.#authorization = async () => `Bearer ${typeof token === "function" ? await token() : token}`;
    } else if (token === undefined && typeof user === "string" && typeof password === "string") {
      this.#authorization = () => `Basic ${toBase64(`${user}:${password}`)}`;
    } else {
      throw invalid("give either a token, or a user and a password");
    }
  }

  async send(path: string, { body, parameters = {}, idempotencyKey, signal, patienceMillis }: Request): Promise<unknown> {
    const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== null);
    const query = given.length > 0 ? `?${new URLSearchParams(given as string[][])}` : "";
    const controller = new AbortController();
    const abort = (): void => controller.abort(signal!.reason);
    signal?.throwIfAborted();
    signal?.addEventListener("abort", abort);
    const timer = patienceMillis && setTimeout(() => controller.abort(new Error("it did not answer in time")), patienceMillis);
    try {
      const response = await this.#fetch(this.#base + path + query, {
        method: body === undefined ? "GET" : "POST",
        headers: await this.#headers(idempotencyKey),
        body,
        signal: controller.signal,
        // Neither may a browser ask for a password of its own accord, nor a command turn into a GET.
        credentials: "omit",
        redirect: "error",
      });
      if (!response.ok) throw refusal(response, await response.text());
      if (response.headers.get("content-type") === "application/octet-stream") return new Uint8Array(await response.arrayBuffer());
      return parse(await response.text());
    } catch (cause) {
      signal?.throwIfAborted();
      if (cause instanceof TabaneError) throw cause;
      const reason = describe((Object(cause) as Error).cause ?? cause);
      throw new TabaneError("unavailable", `the server at ${this.#base} gave no usable answer: ${reason}`, { cause });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }

  async #headers(idempotencyKey: string | undefined): Promise<Record<string, string>> {
    let authorization: string;
    try {
      authorization = await this.#authorization();
    } catch (cause) {
      throw new TabaneError("unauthorized", `the token function failed: ${describe(cause)}`, { cause });
    }
    // Fetch would refuse it too, with the token in its message.
    if (/[^ -~]/.test(authorization.trimEnd())) throw new TabaneError("unauthorized", "the token has a character that no header can hold");
    const headers = { authorization, "content-type": "application/json" };
    return idempotencyKey === undefined ? headers : { ...headers, "idempotency-key": toBase64(idempotencyKey) };
  }
}
