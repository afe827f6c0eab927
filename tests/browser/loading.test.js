// What is downloaded when, and what works without the network.
import assert from "node:assert/strict";
import { cp, mkdtemp, readFile, readdir, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import test from "node:test";
import { gzipSync } from "node:zlib";
import { withChromium, withServer } from "./chromium.js";
import * as ui from "./designer.js";
import { SITE, withBrowser } from "./harness.js";
import * as run from "./run.js";

const ORDERS = await readFile(new URL("../../engine/bpmn/tests/bpmn/orders.bpmn", import.meta.url), "utf8");
const BUILD = (await readdir(SITE)).find((name) => name.startsWith("build-"));

const isKept = (page) => page.waitForFunction(() => navigator.serviceWorker.controller);

async function runTheClaim(page) {
  await ui.button(page, "Run a €1,250 claim").click();
  await run.expectStates(page, { "Task: Manager approval": "Waiting" });
}

test("editing needs one module, which is at most 40% of the download", () =>
  withBrowser(
    async ({ context, open }) => {
      const modules = [];
      context.on("request", (request) => request.url().endsWith(".wasm") && modules.push(path.basename(request.url())));
      const page = await open();
      await ui.add(page, "before Submit claim", "task", "Check receipt");
      await ui.expectProblems(page, "1 warning");
      await ui.expectSaveStatus(page, "Saved");
      assert.deepEqual(modules, ["designer_bg.wasm"]);

      // One direct call of a part's code would take all of that part into the first module.
      const names = (await readdir(path.join(SITE, BUILD))).filter((name) => name.endsWith(".wasm"));
      const sizes = await Promise.all(names.map(async (name) => gzipSync(await readFile(path.join(SITE, BUILD, name))).length));
      const share = sizes[names.indexOf(modules[0])] / sizes.reduce((sum, size) => sum + size);
      assert.ok(share < 0.4, `${share}`);
    },
    { serviceWorkers: "block" },
  ));

test("a part that cannot be downloaded is named, and is tried again", () =>
  withBrowser(
    async ({ context, open, errors }) => {
      const page = await open();
      await context.route("**/split_*.wasm", (route) => route.fulfill({ status: 503 }));
      await ui.button(page, "Run").click();
      await ui.notices(page).getByText("could not be downloaded").waitFor();
      await ui.openFile(page, "orders.bpmn", ORDERS);
      await ui.notices(page).getByText("Your draft is unchanged").waitFor();
      assert.deepEqual(errors.splice(0).filter((error) => !error.includes("503")), []);
      await context.unrouteAll();
      await runTheClaim(page);
    },
    { serviceWorkers: "block" },
  ));

test("after one visit, all of it works with the server gone and the browser restarted", () =>
  withChromium(async ({ open, restart }) => {
    let address;
    await withServer(SITE, async (url) => isKept(await open((address = url))));
    await restart();
    const page = await open(`${address}index.html?from=bookmark`);
    await runTheClaim(page);
    await ui.button(page, "Capacity").click();
    await page.getByText(/Managers are overloaded/).waitFor();
    await ui.openFile(page, "orders.bpmn", ORDERS);
    await ui.expectSaveStatus(page, "Saved");
    await page.reload();
    await ui.shape(page, "User task: Check order").waitFor();
  }));

test("a new version is used at once, and an open tab of the old one keeps its files", async (t) => {
  const site = await mkdtemp(path.join(tmpdir(), "tabane-site-"));
  t.after(() => rm(site, { recursive: true }));
  await cp(SITE, site, { recursive: true });
  const release = async () => {
    await rename(path.join(site, BUILD), path.join(site, "build-1"));
    for (const file of ["index.html", "offline.js"].map((name) => path.join(site, name))) {
      await writeFile(file, (await readFile(file, "utf8")).replaceAll(BUILD, "build-1").replace(/(\$\{PREFIX\})\d+/, "$1next"));
    }
  };
  const versionOf = (page) => page.evaluate(() => document.body.innerHTML.match(/build-\d+/)[0]);
  const cachesOf = (page) => page.evaluate(async () => (await caches.keys()).map((name) => name.split(" ").pop().replace(/\d+/, "first")));

  await withChromium(async ({ open, restart }) => {
    let address;
    await withServer(site, async (url) => {
      const old = await open((address = url));
      await isKept(old);
      await old.evaluate(() => caches.open("another-site"));
      await release();
      const fresh = await open(url);
      assert.equal(await versionOf(fresh), "build-1");
      await ui.eventually(() => fresh.evaluate(async () => Boolean((await navigator.serviceWorker.ready).waiting)), true);
      await runTheClaim(old);
    });
    await restart();
    const page = await open(address);
    await ui.canvas(page).waitFor();
    assert.equal(await versionOf(page), "build-1");
    await ui.eventually(() => cachesOf(page), ["another-site", "next"]);
  });
});
