import assert from "node:assert/strict";
import { copyFileSync, existsSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import test from "node:test";
import { promisify } from "node:util";
import webpack from "webpack";
import { withChromium, withServer } from "../../browser/chromium.js";
import { PAID, consumer, expectPaid, printed, run, startVite, tool } from "./consumer.js";

const bundled = consumer("bundled");

async function buildWithWebpack(options) {
  const stats = await promisify(webpack)({ context: bundled, ...options });
  const { errors, warnings } = stats.toJson({ all: false, errors: true, warnings: true });
  // Any asset over 244 KiB gets advice on its size.
  assert.deepEqual([...errors, ...warnings.filter(({ message }) => !/size limit|performance recommendations/.test(message))], []);
}

test("in Chromium", (t) =>
  withChromium(async ({ open }) => {
    const visit = async (address, ids = ["page", "worker", "inline", "full"]) => {
      const page = await open(address);
      await expectPaid(page, ...ids);
      await page.close();
    };

    await t.test("a build by Vite", async () => {
      const { stderr } = await run(bundled, [tool("vite"), "build"]);
      assert.doesNotMatch(stderr, /externalized|doesn't exist at build time/);
      await withServer(join(bundled, "dist"), visit, "/");
    });

    await t.test("Vite's development server", async (t) => {
      await visit(await startVite(t, bundled));
      assert.ok(existsSync(join(bundled, "node_modules/.vite/deps/tabane.js")), "the package was pre-bundled");
    });

    for (const mode of ["production", "development"]) {
      await t.test(`a ${mode} build by webpack`, async () => {
        const path = join(bundled, mode);
        await buildWithWebpack({ mode, output: { path } });
        copyFileSync(join(bundled, "webpack.html"), join(path, "index.html"));
        await withServer(path, visit);
      });
    }

    const unbundled = consumer("unbundled");
    await withServer(dirname(unbundled), async (url) => {
      await t.test("a module script and a worker, under a content security policy", () => visit(`${url}unbundled/`, ["page", "worker"]));

      await t.test("the manual loader and the inline build, with no module beside the script", () => {
        renameSync(join(unbundled, "node_modules/tabane/lib/tabane.wasm"), join(unbundled, "moved.wasm"));
        return visit(`${url}unbundled/manual.html`, ["manual", "inline"]);
      });
    });
  }));

test("webpack bundles it for Node", async () => {
  const output = { path: join(bundled, "server"), filename: "main.cjs" };
  await buildWithWebpack({ mode: "development", target: "node", entry: "./src/server.js", output });
  assert.equal(await printed(bundled, "server/main.cjs"), PAID);
});
