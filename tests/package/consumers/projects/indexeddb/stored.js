// The full engine on a database, and that database's own entries.

import { Engine, indexedDbStore } from "./node_modules/tabane/lib/full/index.js";

const NAME = "stored";
let engine;

export async function open() {
  engine = await Engine.open({ store: indexedDbStore(NAME) });
  engine.on("incident", () => {});
}

export const ask = (name, args) => engine[name](...args);

const answer = (request) => new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }));

async function entries() {
  const opening = indexedDB.open(NAME, 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore("entries");
  return (await answer(opening)).transaction("entries", "readwrite").objectStore("entries");
}

export async function read() {
  const store = await entries();
  const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()].map(answer));
  return keys.map((key, index) => [key, values[index]].map((bytes) => [...new Uint8Array(bytes)]));
}

export async function write(pairs) {
  const store = await entries();
  await Promise.all(pairs.map(([key, value]) => answer(store.put(Uint8Array.from(value), Uint8Array.from(key)))));
}
