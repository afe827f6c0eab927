// Serves a folder under a sub-path, and runs Chromium with a profile on disk.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { chromium } from "playwright-core";
import sirv from "sirv";

const BASE = "/some/sub-path/";

function findChromium() {
  const names = process.env.CHROMIUM ? [process.env.CHROMIUM] : ["chromium", "chromium-browser", "google-chrome"];
  const folders = process.env.PATH.split(path.delimiter);
  const found = names.flatMap((name) => folders.map((folder) => path.resolve(folder, name))).find(existsSync);
  assert.ok(found, "Chromium is not on PATH. Install it, or set CHROMIUM to its executable.");
  return found;
}

/** Runs `use` with the address at which a folder's files are served. */
export async function withServer(folder, use, base = BASE) {
  const files = sirv(folder, { dev: true });
  const server = createServer((request, response) => {
    if (!request.url.startsWith(base)) return response.writeHead(404).end();
    request.url = request.url.slice(base.length - 1);
    files(request, response);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  try {
    await use(`http://127.0.0.1:${server.address().port}${base}`);
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

/**
 * Runs `use` with a fresh browser profile, and fails if any page logged an error.
 * `use` gets `{ context, open, restart, errors }`. `open(address)` gives a new tab, and `restart()` quits the browser and
 * starts it on the same profile. A test takes the errors that it expects out of `errors`.
 */
export async function withChromium(use, options = {}) {
  const executablePath = findChromium();
  const profile = await mkdtemp(path.join(tmpdir(), "tabane-profile-"));
  const errors = [];
  let context;
  const launch = async () => {
    context = await chromium.launchPersistentContext(profile, {
      executablePath,
      args: ["--disable-gpu", "--disable-quic"],
      viewport: { width: 1440, height: 900 },
      ...options,
    });
    context.setDefaultTimeout(20_000);
    context.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    context.on("weberror", (failure) => errors.push(String(failure.error())));
  };
  try {
    await launch();
    const restart = () => context.close().then(launch);
    const open = async (address) => {
      const page = await context.newPage();
      await page.goto(address);
      return page;
    };
    await use({ context, open, restart, errors });
  } finally {
    await context?.close();
    await rm(profile, { recursive: true, force: true });
    // An error in the page explains a failed test better than the timeout that it led to.
    assert.deepEqual(errors, [], "the page logged errors");
  }
}
