// The files of tabane/designer, in lib/designer/. They are those of the site.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";
import { LIB, ROOT } from "./paths.js";

/** @returns {string} The folder of a built site. */
function site() {
  if (process.env.TABANE_DESIGNER) return resolve(process.env.TABANE_DESIGNER);
  execFileSync("trunk", ["build", "--release"], { cwd: ROOT, stdio: ["ignore", 2, 2] });
  return join(ROOT, "dist");
}

/** @param {string} generated The folder that gets the TypeScript which says where the files are. */
export function takeDesigner(generated) {
  const [from, to] = [site(), join(LIB, "designer")];
  const page = readFileSync(join(from, "index.html"), "utf8");
  const build = join(from, page.match(/build-\d+/)[0]);
  const style = [...page.matchAll(/<style[^>]*>(.*?)<\/style>/gs)].map(([, sheet]) => sheet).join("\n");

  mkdirSync(to);
  const modules = readdirSync(build).filter((name) => name.endsWith(".wasm"));
  for (const name of modules) copyFileSync(join(build, name), join(to, name));
  // A bundler copies this script as it is, so it can import nothing. A simulation's worker uses its exports.
  const contents = `
    import load, { embed, simulate } from "./designer.js";
    export { load as default, simulate };
    globalThis.takeTabane?.({ load: () => load({ module_or_path: tabaneParts["designer_bg.wasm"] }), embed, style: ${JSON.stringify(style)} });`;
  buildSync({
    stdin: { contents, resolveDir: build },
    outfile: join(to, "frame.js"),
    bundle: true,
    format: "esm",
    minify: true,
    // wasm-bindgen lists the splitter's loader once for each part.
    logOverride: { "duplicate-object-key": "silent" },
  });

  // Bundlers recognise this form of URL, and copy the file.
  const address = (/** @type {string} */ name) => `new URL("./designer/${name}", import.meta.url).href`;
  const parts = modules.map((name) => `  "${name}": ${address(name)},\n`).join("");
  const source = `export const SCRIPT: string = ${address("frame.js")};\nexport const PARTS: Record<string, string> = {\n${parts}};\n`;
  writeFileSync(join(generated, "designer.ts"), source);
}
