// Sets up the small applications in projects/, each outside the checkout and with the tarball installed.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { ROOT, install, scratchFolder } from "../harness.js";

const HERE = fileURLToPath(new URL(".", import.meta.url));

/** The path of a command of this folder's tools. */
export const tool = (name) => join(HERE, "node_modules/.bin", name);

/** A copy of a project, with projects/common beside it. */
export function copyOf(name) {
  const folder = scratchFolder();
  for (const part of [name, "common"]) cpSync(join(HERE, "projects", part), join(folder, part), { recursive: true });
  return join(folder, name);
}

/** An installed project. It also gets the repository's locked version of each of `packages`. */
export function consumer(name, packages = []) {
  const project = install(copyOf(name));
  for (const borrowed of packages) {
    const link = join(project, "node_modules", borrowed);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", borrowed), link);
  }
  return project;
}

/** Runs a command, which must succeed and exit by itself. Gives `{ stdout, stderr }`. */
export function run(cwd, [command, ...args], options = {}) {
  return promisify(execFile)(command, args, { cwd, timeout: 120_000, ...options }).catch((error) =>
    assert.fail(`${error.killed ? "it did not exit: " : ""}${error.message}${error.stdout}`),
  );
}

/** Gives the address of a development server, which stops with the test. */
export async function startVite(t, cwd) {
  const vite = spawn(tool("vite"), ["--host", "127.0.0.1", "--port", "0"], {
    cwd,
    env: { ...process.env, NO_COLOR: "1" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => vite.kill());
  for await (const line of createInterface(vite.stdout)) {
    const [address] = line.match(/http:\S+/) ?? [];
    if (address) return address;
  }
  assert.fail("Vite did not start");
}

/** What a script prints. It must not warn of anything. */
export async function printed(project, ...args) {
  const { stdout, stderr } = await run(project, [process.execPath, ...args]);
  assert.equal(stderr, "");
  return stdout.trimEnd();
}

/** What `pay` of projects/common/pay.js gives. */
export const PAID = "Completed with receipt R-1250, then not-found";

/** Expects the pages' `output` elements of these ids to show that an engine has done its work. */
export async function expectPaid(page, ...ids) {
  for (const id of ids) assert.equal(await page.locator(`#${id}:not(:empty)`).textContent({ timeout: 60_000 }), PAID, id);
}

/** Every item of a paged query. */
export async function everything(list) {
  const items = [];
  for (let page; page?.next !== null; items.push(...page.items)) page = await list({ after: page?.next });
  return items;
}
