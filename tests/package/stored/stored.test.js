// Stores that each format version has written must open in this one. `UPDATE=1` writes those of the newest version,
// which is right only until that has been released.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import test from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";
import { STORES } from "./stores.js";
import { finish, leave } from "./work.js";

const VERSIONS = [1];
const PATIENCE = { timeout: 120_000 };

const fileOf = (version, name) => new URL(`${version}/${name}.gz`, import.meta.url);
const saved = (version, name) => gunzipSync(readFileSync(fileOf(version, name)));

for (const [name, withStore] of Object.entries(STORES)) {
  if (process.env.UPDATE) {
    await withStore(async (store) => {
      await store.use(leave);
      writeFileSync(fileOf(VERSIONS.at(-1), name), gzipSync(await store.save(), { level: 9 }));
    });
  }

  for (const version of VERSIONS) {
    test(`${name} of format ${version} opens, and its work is finished`, PATIENCE, () =>
      withStore(async (store) => {
        await store.restore(saved(version, name));
        await store.use(finish);
      }));
  }
}

// The embedded store has the same check as these two key-value stores, and archives have a test of their own.
for (const name of ["postgres", "level", "indexeddb"]) {
  test(`${name} of a newer format is refused, and left as it is`, PATIENCE, () =>
    STORES[name](async (store) => {
      await store.restore(saved(VERSIONS.at(-1), name));
      await store.makeNewer();
      const before = await store.save();
      await assert.rejects(store.use(async () => {}), new RegExp(`format version ${VERSIONS.at(-1) + 1}`));
      assert.equal(await store.save(), before);
    }));
}
