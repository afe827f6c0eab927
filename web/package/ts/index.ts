// What every entry point of the embedded engine exports.

export * from "./common.js";
export { VirtualClock } from "./clock.js";
export { Engine, type EngineOptions } from "./engine.js";
export type { Events, Listener } from "./events.js";
export type { HostFunction } from "./services.js";
export { type LevelDatabase, type Store, indexedDbStore, levelStore, memoryStore } from "./stores.js";
export { type WasmSource, load } from "./wasm.js";
