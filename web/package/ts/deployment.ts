// What `deploy` takes, as the files that the engine stores.

import { describe, invalid } from "./errors.js";
import type { Definition } from "./generated/definition.js";
import type { File } from "./generated/runtime.js";
import * as tape from "./tape/encode.js";

/** A definition as an object. The second form admits imported JSON, whose types are too wide for the first. */
export type DefinitionObject = Definition | { id: string; body: object };

/**
 * A file of a deployment. It is a definition if its name ends in `.tabane.json`. `tabane/full` and a server also read
 * BPMN, BPEL and archives by their names. Any other file is only kept.
 */
export interface NamedFile {
  name: string;
  content: string | Uint8Array;
}

/** One definition, as an object or as the text or bytes of its file, or a file, or several that are deployed together. */
export type Deployable = DefinitionObject | string | Uint8Array | NamedFile | readonly (DefinitionObject | NamedFile)[];

function toText(definition: object): string {
  // JSON.stringify would quietly turn NaN, functions and Maps into something else.
  tape.begin();
  tape.add(definition, "definition");
  try {
    return JSON.stringify(definition);
  } catch (cause) {
    throw invalid(`definition: ${describe(cause)}`, { cause });
  }
}

export function toFiles(source: Deployable): File[] {
  if (typeof source === "string" || ArrayBuffer.isView(source)) return [{ content: source }];
  if (typeof source !== "object" || source === null) throw invalid("deploy takes a definition, its text or its bytes");
  if ("content" in source) return [source];
  if (!Array.isArray(source)) return [{ content: toText(source) }];
  return source.map((item: DefinitionObject | NamedFile, index) => {
    if (typeof item !== "object" || item === null || ArrayBuffer.isView(item)) {
      throw invalid(`[${index}]: expected a definition object, or { name, content }`);
    }
    return "content" in item ? item : { name: `${item.id}.tabane.json`, content: toText(item) };
  });
}
