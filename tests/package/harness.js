// Gives tests the package as its users get it: packed, and installed outside the checkout.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { PACKED } from "../../web/package/build/paths.js";

export { ROOT } from "../../web/package/build/paths.js";

/** The path of the tarball that `make pack` wrote. `make test` packs first. */
export function tarball() {
  const name = existsSync(PACKED) && readdirSync(PACKED).find((file) => file.endsWith(".tgz"));
  assert.ok(name, `${PACKED} holds no tarball. Run make pack.`);
  return join(PACKED, name);
}

const scratchFolders = [];
process.on("exit", () => scratchFolders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** An empty folder, which is removed when the process ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "tabane-test-"));
  scratchFolders.push(folder);
  return folder;
}

/** Installs the tarball into a project, which is by default a new one. Returns the project's folder. */
export function install(project = scratchFolder()) {
  const manifest = join(project, "package.json");
  if (!existsSync(manifest)) writeFileSync(manifest, '{ "private": true, "type": "module" }\n');
  execFileSync("npm", ["install", "--silent", "--no-audit", "--no-fund", "--prefer-offline", tarball()], { cwd: project, stdio: "inherit" });
  return project;
}

/** What importing the package gives in a project. */
export function importFrom(project, specifier = "tabane") {
  const file = join(project, `${specifier.replace("/", "-")}.mjs`);
  writeFileSync(file, `export * from "${specifier}";\n`);
  return import(pathToFileURL(file).href);
}

/** Saves a script in a project and runs it. Gives `{ stdout, stderr }`, and rejects if it fails or does not exit. */
export function runScript(project, name, source) {
  writeFileSync(join(project, name), source);
  return promisify(execFile)(process.execPath, [name], { cwd: project, timeout: 60_000 });
}
