// Every text that the page marks with `t!` has its Japanese, and no translation is left over.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import test from "node:test";

const SOURCE = new URL("../../web/designer/src/", import.meta.url);
const read = (name) => readFileSync(new URL(name, SOURCE), "utf8");
const files = readdirSync(SOURCE, { recursive: true });

const literals = files.filter((name) => name.endsWith(".rs")).flatMap((name) => [...read(name).matchAll(/\bt!\(\s*("(?:[^"\\]|\\.)*")/gs)]);
const texts = new Set(literals.map(([, literal]) => JSON.parse(literal.replace(/\\\n\s*/g, ""))));
const tables = files.filter((name) => name.startsWith("language/ja/"));
const pairs = tables.flatMap((name) => Object.entries(JSON.parse(read(name))));

test("every text has exactly one translation", () => {
  assert.ok(texts.size > 100);
  const missing = new Set(texts);
  const surplus = pairs.map(([english]) => english).filter((english) => !missing.delete(english));
  assert.deepEqual({ missing: [...missing], surplus }, { missing: [], surplus: [] });
  assert.deepEqual(tables.filter((name) => !read("language/japanese.rs").includes(name.slice("language/".length))), []);
});

test("a translation is Japanese, and has the values of its text", () => {
  const values = (text) => [...new Set(text.match(/\{\d+\}/g))].sort().join();
  const isSound = ([english, japanese]) => values(english) === values(japanese) && /[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]/.test(japanese);
  assert.deepEqual(pairs.filter((pair) => !isSound(pair)), []);
});
