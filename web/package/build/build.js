// Builds the package's files into lib/. Run it through scripts/with-tools.sh.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, posix, relative, resolve } from "node:path";
import { buildSync } from "esbuild";
import { takeDesigner } from "./designer.js";
import { nameInOrder } from "./order.js";
import { LIB, PACKAGE, ROOT, TARGET } from "./paths.js";
import { generate } from "./types.js";

const GENERATED = join(PACKAGE, "ts/generated");
const CARGO = ["--quiet", "--locked", "--package", "tabane-package"];

/** Each is a file in ts/entries, built in one format. Those of the engine are built for each of its modules. */
const ENGINE_BUNDLES = [
  { entry: "web", file: "index.js", format: "esm" },
  { entry: "inline", file: "inline.js", format: "esm" },
  { entry: "node", file: "node.js", format: "esm" },
  { entry: "node", file: "node.cjs", format: "cjs" },
];
const OTHER_BUNDLES = [
  { entry: "client", file: "client.js", format: "esm" },
  { entry: "client", file: "client.cjs", format: "cjs" },
  { entry: "designer", file: "designer.js", format: "esm" },
];
/** The folder that each program in src/bin goes to, with its scripts. */
const MODULES = { full: join(LIB, "full"), small: LIB };

/** @type {(command: string, ...args: string[]) => string} */
const run = (command, ...args) =>
  execFileSync(command, args, { cwd: ROOT, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"], maxBuffer: 1 << 26 });

function generateTypes() {
  const description = JSON.parse(run("cargo", "run", ...CARGO, "--features", "schema", "--bin", "describe"));
  for (const [name, source] of Object.entries(generate(description))) writeFileSync(join(GENERATED, name), source);
}

function compile() {
  // The places of panics would otherwise name the builder's home.
  const registry = resolve(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "registry/src");
  const flags = `target.wasm32-unknown-unknown.rustflags=${JSON.stringify([`--remap-path-prefix=${registry}=`])}`;
  run("cargo", "build", ...CARGO, "--features", "modules", "--profile", "embedded", "--target", "wasm32-unknown-unknown", "--config", flags);
}

/**
 * Writes a module's bindings for the TypeScript to import.
 * @param {string} name
 * @returns {string} The path of the optimised module.
 */
function bind(name) {
  const compiled = join(TARGET, `wasm32-unknown-unknown/embedded/${name}.wasm`);
  run("wasm-bindgen", "--target", "web", "--omit-default-module-path", "--out-name", "bindings", "--out-dir", GENERATED, compiled);

  const bound = join(GENERATED, "bindings_bg.wasm");
  // Inlining only small functions packs better, and lets a host compile little more than it runs.
  const options = ["-Os", "--one-caller-inline-max-function-size", "60", "--always-inline-max-function-size", "12", "--strip-producers"];
  const keepsNames = Boolean(process.env.TABANE_WASM_NAMES);
  options.push(keepsNames ? "--debuginfo" : "--strip-debug");
  const digest = createHash("sha256").update(readFileSync(bound)).update(options.join()).digest("hex");
  const cache = join(TARGET, "wasm-opt", name);
  const optimised = join(cache, `${digest}.wasm`);
  if (!existsSync(optimised)) {
    rmSync(cache, { recursive: true, force: true });
    mkdirSync(cache, { recursive: true });
    const unordered = join(cache, "unordered.wasm");
    run("wasm-opt", ...options, bound, "--output", keepsNames ? optimised : unordered);
    if (!keepsNames) {
      writeFileSync(unordered, nameInOrder(readFileSync(unordered)));
      run("wasm-opt", "--reorder-functions-by-name", "--strip-debug", unordered, "--output", optimised);
    }
  }
  return optimised;
}

/** @type {(bundles: typeof ENGINE_BUNDLES, folder: string, constants?: Record<string, string>) => void} */
function bundle(bundles, folder, constants) {
  for (const { entry, file, format } of bundles) {
    const needsOwnUrl = entry === "node" && format === "cjs";
    const define = { ...constants, ...(needsOwnUrl && { "import.meta.url": "ownUrl" }) };
    buildSync({
      absWorkingDir: PACKAGE,
      entryPoints: [`ts/entries/${entry}.ts`],
      outfile: join(folder, file),
      bundle: true,
      format,
      target: "es2022",
      platform: entry === "node" ? "node" : "neutral",
      define,
      banner: { js: needsOwnUrl ? '"use strict";\nconst ownUrl = require("node:url").pathToFileURL(__filename);' : "" },
    });
  }
}

function declareTypes() {
  execFileSync(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc"), "--project", PACKAGE], { stdio: ["ignore", 2, 2] });
  // The same declarations describe CommonJS when their folder says so.
  cpSync(join(LIB, "types"), join(LIB, "types-cjs"), { recursive: true });
  writeFileSync(join(LIB, "types-cjs/package.json"), '{ "type": "commonjs" }\n');
}

for (const folder of [LIB, GENERATED]) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
}
generateTypes();
takeDesigner(GENERATED);
compile();
for (const [name, folder] of Object.entries(MODULES)) {
  const wasm = bind(name);
  cpSync(wasm, join(folder, "tabane.wasm"));
  const specifier = posix.join("tabane", relative(LIB, folder));
  bundle(ENGINE_BUNDLES, folder, { WASM_BASE64: JSON.stringify(readFileSync(wasm, "base64")), SPECIFIER: JSON.stringify(specifier) });
}
bundle(OTHER_BUNDLES, LIB);
declareTypes();
copyFileSync(join(ROOT, "schema/tabane.schema.json"), join(LIB, "tabane.schema.json"));
