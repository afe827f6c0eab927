// The npm package on IndexedDB, in Chromium.

import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { withChromium, withServer } from "../../browser/chromium.js";

const LIBRARY = fileURLToPath(new URL("../../../lib", import.meta.url));

/** @type {(scale: number, time: import("../suites/growth.js").Time) => Promise<void>} */
export const timeBrowser = (scale, time) =>
  withServer(LIBRARY, (site) =>
    withChromium(async ({ context, open }) => {
      await context.route(site, (route) => route.fulfill({ contentType: "text/html", body: '<link rel="icon" href="data:,">' }));
      const page = await open(site);
      const library = await page.evaluateHandle((url) => import(url), `${site}index.js`);
      const connect = () => library.evaluateHandle(({ Engine, indexedDbStore }) => Engine.open({ store: indexedDbStore() }));
      const start = (engine, count) => Promise.all(Array.from({ length: count }, (_, number) => engine.start("waiting", { number }))).then((all) => all.length);

      const first = await connect();
      await first.evaluate((engine) => engine.deploy({ id: "waiting", open: true, body: { id: "review", kind: "task", candidateGroups: ["clerks"] } }));
      assert.equal(await time("IndexedDB: start 10,000 instances at once", () => first.evaluate(start, 10_000 * scale)), 10_000 * scale);
      await first.evaluate((engine) => engine.close());
      const second = await time("IndexedDB: open the store again", connect);
      const { items } = await time("IndexedDB: list 100 tasks", () => second.evaluate((engine) => engine.tasks()));
      await time("IndexedDB: complete one", () => second.evaluate((engine, id) => engine.completeTask(id), items[99].id));
    }),
  );
