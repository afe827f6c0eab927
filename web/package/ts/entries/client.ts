// For talking to a server. Nothing here loads the wasm module.

export * from "../common.js";
export { Client } from "../client/client.js";
export type { ClientOptions } from "../client/http.js";
export type { StopOptions, Worker, WorkerOptions } from "../client/worker.js";
