// Values from the engine: this runs the program that `web/boundary/src/tape/writer.rs` wrote.

import { BUILDERS } from "../generated/tables.js";
import { memory } from "../wasm.js";

const enum Step { Null, Bool, SmallInteger, Float, BigInteger, KnownString, NewString, Held, List, Object, Struct, NewShape }

interface Shape {
  size: number;
  build(stack: unknown[], first: number): object;
}

const SLOTS = 512;
const USUAL_DEPTH = 64;

const strings = new Array<string>(SLOTS).fill("");
const shapes: Shape[] = [];
const held: unknown[] = [];
/** One for each length of a short string. A decoder costs more to call than these take to fill. */
const unitLists: number[][] = [];
let words: Uint32Array = new Uint32Array();
let view: DataView;

export function hold(value: unknown): void {
  held.push(value);
}

export function holdBytes(bytes: Uint8Array): void {
  held.push(bytes.slice());
}

function readString(at: number, length: number): string {
  const units = (unitLists[length] ??= new Array<number>(length).fill(0));
  for (let index = 0; index < length; index++) units[index] = words[at + index]!;
  return String.fromCharCode.apply(null, units);
}

function put(object: Record<string, unknown>, key: string, value: unknown): void {
  if (key === "__proto__") Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
  else object[key] = value;
}

function shapeOf(fields: string[]): Shape {
  const oneByOne = (stack: unknown[], first: number): object => Object.fromEntries(fields.map((name, index) => [name, stack[first + index]]));
  return { size: fields.length, build: BUILDERS[fields.join()] ?? oneByOne };
}

/** Returns the values of a tape, in order, up to an `undefined`. Cutting the array short would take a call into the VM. */
export function decode(address: number, length: number): unknown[] {
  // Growing the memory empties its views.
  if (words.length === 0) [words, view] = [new Uint32Array(memory.buffer), new DataView(memory.buffer)];
  const stack = new Array<unknown>(Math.min(length + 1, USUAL_DEPTH));
  let top = 0;
  let heldTaken = 0;
  for (let at = address >>> 2, last = at + length; at < last; at++) {
    const word = words[at]!;
    const operand = word >>> 4;
    let value: unknown = null;
    switch (word & 15) {
      case Step.Null:
        break;
      case Step.Bool:
        value = operand === 1;
        break;
      case Step.SmallInteger:
        value = operand;
        break;
      case Step.Float:
        value = view.getFloat64(4 * at + 4, true);
        at += 2;
        break;
      case Step.BigInteger:
        value = view.getBigInt64(4 * at + 4, true);
        at += 2;
        break;
      case Step.KnownString:
        value = strings[operand];
        break;
      case Step.NewString:
        value = strings[operand] = readString(at + 2, words[at + 1]!);
        at += 1 + words[at + 1]!;
        break;
      case Step.Held:
        value = held[heldTaken++];
        break;
      case Step.List:
        value = operand === 0 ? [] : stack.slice(top - operand, top);
        top -= operand;
        break;
      case Step.Object: {
        const object = {};
        top -= operand;
        for (let key = top; key < top + operand; key += 2) put(object, stack[key] as string, stack[key + 1]);
        value = object;
        break;
      }
      case Step.Struct: {
        const shape = shapes[operand]!;
        value = shape.build(stack, (top -= shape.size));
        break;
      }
      case Step.NewShape:
        shapes.push(shapeOf(stack[--top] as string[]));
        continue;
    }
    stack[top++] = value;
  }
  if (heldTaken > 0) held.length = 0;
  stack[top] = undefined;
  return stack;
}
