// Values for the engine, in the format of `web/boundary/src/tape/reader.rs`.

import { describe, invalid } from "../errors.js";
import { exclusive } from "../reentry.js";

export const enum Tag { Null, False, True, Integer, BigInteger, Float, Text, Bytes, List, Object }

const INITIAL_BYTES = 1 << 14;
const KEPT_BYTES = 1 << 20;
/** Twice the engine's limit for an upload. It stops a value that holds the same parts over and over. */
const MAX_BYTES = 128 << 20;
/** Only guards the stack. The engine has a lower limit for variables, and another for definitions. */
const MAX_DEPTH = 1000;
const SHORT_TEXT = 48;
const SHORT_TAPE = 512;
const SHOWN_STEPS = 12;

const utf8 = new TextEncoder();
let bytes = new Uint8Array(INITIAL_BYTES);
let view = new DataView(bytes.buffer);
let end = 0;
/** The short tapes, by their length. Making a view takes longer than filling it. */
let shortTapes: Uint8Array[] = [];
/** After a failure: the objects around what did not fit, from the inside out, and the key that led on from each. */
const trail: [object, string | number][] = [];

class Unfit extends Error {}

/** Starts a tape, in the place of the one before. */
export function begin(): void {
  end = 0;
  if (bytes.length > KEPT_BYTES) use(new Uint8Array(INITIAL_BYTES));
}

/** The tape, which is valid until the next one begins. */
export function finish(): Uint8Array {
  return end < SHORT_TAPE ? (shortTapes[end] ??= bytes.subarray(0, end)) : bytes.subarray(0, end);
}

/** Appends a value. An error names the path to what does not fit, starting with `name`. */
export function add(value: unknown, name = ""): void {
  if (value === undefined && end < bytes.length) {
    bytes[end++] = Tag.Null;
    return;
  }
  exclusive.depth++;
  try {
    write(value, 0);
  } catch (cause) {
    throw explain(cause, name);
  } finally {
    exclusive.depth--;
  }
}

function explain(cause: unknown, name: string): Error {
  const path = trail.splice(0).reverse();
  // A cycle runs into one of the limits, and shows in the path that led there.
  const seen = new Set<object>();
  const repeated = path.findIndex(([object]) => seen.size === seen.add(object).size);
  const keys = path.slice(0, repeated < 0 ? undefined : repeated).map(([, key]) => key);
  const steps = keys.slice(0, SHOWN_STEPS).map((key) => (typeof key === "number" ? `[${key}]` : `.${key.slice(0, 80)}`));
  const place = (name + steps.join("") + (keys.length > SHOWN_STEPS ? "…" : "")).replace(/^\./, "");
  const prefix = place === "" ? "" : `${place}: `;
  if (repeated >= 0) return invalid(`${prefix}the value contains itself`);
  return cause instanceof Unfit ? invalid(prefix + cause.message) : invalid(`${prefix}reading it threw: ${describe(cause)}`, { cause });
}

function use(buffer: Uint8Array<ArrayBuffer>): void {
  bytes = buffer;
  shortTapes = [];
  view = new DataView(buffer.buffer);
}

function reserve(count: number): void {
  if (end + count <= bytes.length) return;
  if (end + count > MAX_BYTES) throw new Unfit(`the request is larger than ${MAX_BYTES >> 20} MiB`);
  const before = bytes;
  use(new Uint8Array(Math.min(MAX_BYTES, 2 * (end + count))));
  bytes.set(before);
}

function write(value: unknown, depth: number): void {
  reserve(9);
  if (typeof value === "string") {
    bytes[end++] = Tag.Text;
    writeText(value);
  } else if (value === null || value === undefined) {
    bytes[end++] = Tag.Null;
  } else if (typeof value === "object") {
    writeObject(value, depth);
  } else if (typeof value === "number") {
    if (!Number.isFinite(value)) throw new Unfit(`${value} is not a number that can be stored`);
    bytes[end] = Number.isSafeInteger(value) ? Tag.Integer : Tag.Float;
    view.setFloat64(end + 1, value, true);
    end += 9;
  } else if (typeof value === "boolean") {
    bytes[end++] = value ? Tag.True : Tag.False;
  } else if (typeof value === "bigint") {
    if (BigInt.asIntN(64, value) !== value) throw new Unfit("the integer does not fit in 64 bits; pass it as a string");
    bytes[end] = Tag.BigInteger;
    view.setBigInt64(end + 1, value, true);
    end += 9;
  } else {
    throw new Unfit(`a ${typeof value} cannot be stored`);
  }
}

function writeText(text: string): void {
  let { length } = text;
  reserve(4 + length);
  // The encoder costs more to call than a short text takes to copy.
  let copied = 0;
  if (length <= SHORT_TEXT) {
    const target = bytes;
    for (let at = end + 4, code; copied < length && (code = text.charCodeAt(copied)) < 0x80; copied++) target[at++] = code;
  }
  if (copied < length) {
    if (/\p{Surrogate}/u.test(text)) throw new Unfit("the string has a lone surrogate, so it is not valid Unicode");
    const encoded = utf8.encode(text);
    length = encoded.length;
    reserve(4 + length);
    bytes.set(encoded, end + 4);
  }
  view.setUint32(end, length, true);
  end += 4 + length;
}

function writeObject(value: object, depth: number): void {
  const isList = Array.isArray(value);
  if (!isList && value.constructor !== Object && writeSpecial(value, depth)) return;
  if (depth >= MAX_DEPTH) throw new Unfit("the value is nested too deeply");
  bytes[end] = isList ? Tag.List : Tag.Object;
  const countAt = end + 1;
  end += 5;
  let count = 0;
  let key: string | undefined;
  try {
    if (isList) {
      for (; count < value.length; count++) write(value[count], depth + 1);
    } else {
      // Engines recognise this form, and then read each property without looking it up.
      for (const name in value) {
        if (!Object.prototype.hasOwnProperty.call(value, name)) continue;
        key = name;
        const item = (value as Record<string, unknown>)[name];
        if (item === undefined) continue;
        writeText(name);
        write(item, depth + 1);
        count++;
      }
    }
  } catch (error) {
    trail.push([value, isList ? count : (key ?? "")]);
    throw error;
  }
  view.setUint32(countAt, count, true);
}

/** Returns false for an object that is no more than its own properties. */
function writeSpecial(value: object, depth: number): boolean {
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind === "Uint8Array") {
    const { length } = value as Uint8Array;
    reserve(5 + length);
    bytes[end] = Tag.Bytes;
    view.setUint32(end + 1, length, true);
    bytes.set(value as Uint8Array, end + 5);
    end += 5 + length;
    return true;
  }
  if (kind === "Date" && Number.isNaN((value as Date).getTime())) throw new Unfit("the Date is invalid");
  if ("toJSON" in value && typeof value.toJSON === "function") {
    if (depth >= MAX_DEPTH) throw new Unfit("its toJSON never gives a plain value");
    write(value.toJSON(), depth + 1);
    return true;
  }
  if (kind === "Object" || kind === "Module") return false;
  const advice = kind === "Promise" ? "await it" : "convert it to plain objects, arrays or strings";
  throw new Unfit(`an object of type ${kind} cannot be stored; ${advice} first`);
}
