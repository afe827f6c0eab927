// Every text that the page marks with `t!` or keeps in a table has its Japanese, and no translation is left over.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import test from "node:test";

const SOURCE = new URL("../../web/designer/src/", import.meta.url);
const read = (name) => readFileSync(new URL(name, SOURCE), "utf8");
const files = readdirSync(SOURCE, { recursive: true });

const STRING = /r#".*?"#|'"'|"(?:[^"\\]|\\.)*"/gs;
/** These have tables of constants, whose texts are translated where they are shown. */
const WITH_TABLES = ["commands.rs", "document/kind.rs", "inspector/fields.rs", "bpmn/actions.rs", "bpel/fields.rs", "bpel/completion.rs"];
const NO_TEXT = /^((Ctrl|Alt|Shift)\+.*|(Enter|Escape|Space|Backspace|Arrow|Up|Down|Home|End|Left|Right| )+|Sub-processes|Others)$/;

const unquote = (literal) => literal.slice(1, -1).replace(/\\\n\s*/g, "").replaceAll('\\"', '"');
const strings = (code) => (code.replace(/^\s*\/\/.*/gm, "").match(STRING) ?? []).filter((it) => it.startsWith('"')).map(unquote);
const sources = files.filter((name) => name.endsWith(".rs")).map(read);
const marked = sources.flatMap((code) => [...code.matchAll(/\bt!\(\s*("(?:[^"\\]|\\.)*")/gs)].map(([, literal]) => unquote(literal)));
const tabled = WITH_TABLES.flatMap((name) => strings(read(name))).filter((text) => /^[A-Z][a-z]/.test(text) && !NO_TEXT.test(text));
const texts = new Set([...marked, ...tabled]);
const tables = files.filter((name) => name.startsWith("language/ja/"));
const pairs = tables.flatMap((name) => Object.entries(JSON.parse(read(name))));

test("every text has exactly one translation", () => {
  assert.ok(marked.length > 500 && tabled.length > 300);
  const [missing, unused] = [new Set(texts), new Set(sources.flatMap(strings))];
  const surplus = pairs.map(([english]) => english).filter((english) => (missing.delete(english), !unused.delete(english)));
  assert.deepEqual({ missing: [...missing], surplus }, { missing: [], surplus: [] });
  assert.deepEqual(tables.filter((name) => !read("language/japanese.rs").includes(name.slice("language/".length))), []);
});

test("a translation is Japanese, and has the values of its text", () => {
  const values = (text) => [...new Set(text.match(/\{\d+\}/g))].sort().join();
  const isSound = ([english, japanese]) => values(english) === values(japanese) && /[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]/.test(japanese);
  assert.deepEqual(pairs.filter((pair) => !isSound(pair)), []);
});
