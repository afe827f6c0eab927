// The wasm module, which all engines of one thread share.

import { TabaneError, describe } from "./errors.js";
import instantiate, { type InitOutput } from "./generated/bindings.js";

/** `tabane` or `tabane/full`. The build puts it here. */
declare const SPECIFIER: string;

/** A `WebAssembly.Module`, which Node's types do not declare. */
type CompiledModule = object;

/** The file `tabane/tabane.wasm`: its address, its bytes, a response with it, or the compiled module. */
export type WasmSource = string | URL | Response | ArrayBuffer | ArrayBufferView | CompiledModule;

let findSource: () => WasmSource | Promise<WasmSource>;
let openSource = (source: WasmSource): Promise<InitOutput> | InitOutput => instantiate({ module_or_path: source });
let loading: Promise<void> | undefined;
let broken: TabaneError | undefined;

/** Stops each open engine. */
export const onBroken = new Set<(error: TabaneError) => void>();
/** @internal */
export let memory: WebAssembly.Memory;

/** @internal Each entry point knows where its host finds the module, and how to open it where `fetch` cannot. */
export function loadByDefaultFrom(find: typeof findSource, open = openSource): void {
  findSource = find;
  openSource = open;
}

/**
 * Loads the wasm module, unless that has been done. `Engine.open` calls it without a source, so call it
 * first on a host where the package cannot find its own file.
 */
export function load(source?: WasmSource | Promise<WasmSource>): Promise<void> {
  return (loading ??= Promise.resolve()
    .then(async () => {
      ({ memory } = await openSource(await (source ?? findSource())));
    })
    .catch((cause: unknown) => {
      loading = undefined;
      const advice = `Pass the file "${SPECIFIER}/tabane.wasm" to load(), or import from "${SPECIFIER}/inline".`;
      throw new TabaneError("load-failed", `the wasm module cannot be loaded: ${describe(cause)}. ${advice}`, { cause });
    }));
}

/** After a trap, the module's memory cannot be trusted. */
export function markBroken(cause: unknown): TabaneError {
  if (broken) return broken;
  const error = (broken = new TabaneError("internal", `the wasm module has stopped: ${describe(cause)}`, { cause }));
  queueMicrotask(() => onBroken.forEach((stop) => stop(error)));
  return error;
}

export function whyBroken(): TabaneError | undefined {
  return broken;
}
