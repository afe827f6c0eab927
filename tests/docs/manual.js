// The manual's pages, read as GitHub renders them.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import GithubSlugger from "github-slugger";
import MarkdownIt from "markdown-it";
import { ROOT } from "../package/harness.js";

export const PACKAGE_README = "web/package/README.md";
export const DOCS = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md")).map((name) => `docs/${name}`);
export const PAGES = ["README.md", PACKAGE_README, ...DOCS];

const markdown = new MarkdownIt({ html: true });
const parse = (page, root) => markdown.parse(readFileSync(join(root, page), "utf8"), {});
const plain = (inline) => inline.children.filter(({ type }) => ["text", "code_inline"].includes(type)).map(({ content }) => content).join("");

/** The targets of a page's links and images. */
export function links(page, root = ROOT) {
  const inlines = parse(page, root).flatMap((token) => token.children ?? []);
  return inlines.map((token) => token.attrGet("href") ?? token.attrGet("src")).filter((target) => target !== null);
}

/** The anchors of a page's headings. */
export function anchors(page, root = ROOT) {
  const [tokens, slugger] = [parse(page, root), new GithubSlugger()];
  return tokens.filter((_, index) => tokens[index - 1]?.type === "heading_open").map((inline) => slugger.slug(plain(inline)));
}

/**
 * A page's code blocks, each with its `language`, `code`, `place` and `section`. `lead` is the paragraph right before it,
 * and `output` a text block right after it.
 */
export function examples(page) {
  const [tokens, found] = [parse(page, ROOT), []];
  let section;
  tokens.forEach(({ type, info, content, map }, index) => {
    const [before, after] = [tokens[index - 1], tokens[index + 1]];
    if (type === "heading_open") section = plain(after);
    if (type !== "fence" && type !== "code_block") return;
    const lead = before?.type === "paragraph_close" ? tokens[index - 2].content : "";
    const output = after?.info === "text" ? after.content : undefined;
    found.push({ language: info, code: content, place: `${page}:${map[0] + 1}`, section, lead, output });
  });
  return found;
}

/** The one code block of a page that has this text in it. */
export function example(page, text) {
  const found = examples(page).filter(({ code }) => code.includes(text));
  assert.equal(found.length, 1, `${page} should have one example with ${text}`);
  return found[0];
}
