// For Node, whose `fetch` cannot read files.

import { readFileSync } from "node:fs";
import instantiate, { initSync } from "../generated/bindings.js";
import { loadByDefaultFrom } from "../wasm.js";

loadByDefaultFrom(
  () => new URL("./tabane.wasm", import.meta.url),
  (source) => {
    const isFile = (typeof source === "string" || source instanceof URL) && String(source).startsWith("file:");
    const module = isFile ? readFileSync(new URL(source)) : source;
    // The general loader asks whether it has a `Response`, and Node loads its HTTP client to answer that.
    const isAtHand = ArrayBuffer.isView(module) || module instanceof ArrayBuffer || module instanceof WebAssembly.Module;
    return isAtHand ? initSync({ module }) : instantiate({ module_or_path: module });
  },
);

export * from "../index.js";
