// JSON that keeps 64-bit integers exact, and takes the same values as the embedded engine does.

import { invalid } from "../errors.js";
import * as tape from "../tape/encode.js";
import { Tag } from "../tape/encode.js";

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
/** Marks a string that stands for a large integer. The engine holds no text with a lone surrogate. */
const MARK = "\ud800";

/** The tape has the rules for values, with their messages, so this only spells it out. */
export function stringify(value: unknown): string {
  tape.begin();
  tape.add(value);
  const bytes = tape.finish();
  const view = new DataView(bytes.buffer);
  let at = 0;
  const skip = (count: number): number => (at += count) - count;
  const count = (): number => view.getUint32(skip(4), true);
  const text = (): string => {
    const length = count();
    return JSON.stringify(utf8.decode(bytes.subarray(skip(length), at)));
  };
  const items = (item: () => string): string => Array.from({ length: count() }, item).join();
  const next = (): string => {
    switch (bytes[at++] as Tag) {
      case Tag.Null:
        return "null";
      case Tag.False:
        return "false";
      case Tag.True:
        return "true";
      case Tag.Integer:
        return String(view.getFloat64(skip(8), true));
      case Tag.BigInteger:
        return String(view.getBigInt64(skip(8), true));
      case Tag.Float:
        // With an exponent, even a whole one is read as a float.
        return view.getFloat64(skip(8), true).toExponential();
      case Tag.Text:
        return text();
      case Tag.Bytes:
        throw invalid("binary data cannot be stored; convert it to a string first");
      case Tag.List:
        return `[${items(next)}]`;
      case Tag.Object:
        return `{${items(() => `${text()}:${next()}`)}}`;
    }
  };
  return next();
}

export function parse(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  let isInString = false;
  const marked = text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInString = !isInString;
    return !isInString && /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${MARK}${token}"` : token;
  });
  const isMarked = (value: unknown): value is string => typeof value === "string" && /^\ud800-?\d+$/.test(value);
  return JSON.parse(marked, (_, value: unknown) => (isMarked(value) ? BigInt(value.slice(MARK.length)) : value));
}

export function toBase64(content: string | Uint8Array): string {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}
