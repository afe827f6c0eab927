import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import test from "node:test";
import { ROOT, install } from "../package/harness.js";
import { DOCS, PAGES, anchors, examples, links } from "./manual.js";

/** The relative links of a page that lead to no file inside `root`, or to no heading. */
function brokenLinks(page, root) {
  return links(page, root).filter((link) => {
    if (URL.canParse(link)) return false;
    const [path, anchor] = link.split("#").map(decodeURIComponent);
    const file = path ? join(dirname(page), path) : page;
    if (file.startsWith("..") || !existsSync(join(root, file))) return true;
    return anchor !== undefined && !anchors(file, root).includes(anchor);
  });
}

test("every relative link leads to a file, and to its heading", () => {
  assert.deepEqual(PAGES.flatMap((page) => brokenLinks(page, ROOT).map((link) => `${page}: ${link}`)), []);
});

test("the links of the package's README lead somewhere once it is installed", () => {
  assert.deepEqual(brokenLinks("README.md", join(install(), "node_modules/tabane")), []);
});

test("the README links to every page", () => {
  const linked = links("README.md");
  assert.deepEqual(DOCS.filter((page) => !linked.includes(page)), []);
});

test("the Makefile has every target that an example makes", () => {
  const makefile = readFileSync(join(ROOT, "Makefile"), "utf8");
  const commands = PAGES.flatMap(examples).flatMap(({ code }) => [...code.matchAll(/^(?:\w+=\S+ )*make((?: [a-z-]+)+)/gm)]);
  const targets = commands.flatMap(([, names]) => names.trim().split(" "));
  assert.ok(targets.includes("test"));
  assert.deepEqual(targets.filter((target) => !makefile.includes(`\n${target}:`)), []);
});
