// Opens the built site in Chromium.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { withChromium, withServer } from "./chromium.js";

export const SITE = process.env.TABANE_DIST ?? fileURLToPath(new URL("../../dist", import.meta.url));

/**
 * Like `withChromium`, but `use` also gets the site's `url`, and `open()` gives a new tab once the designer is
 * usable in it.
 */
export async function withBrowser(use, options) {
  assert.ok(existsSync(path.join(SITE, "index.html")), `${SITE} holds no site. Run make designer.`);
  await withServer(SITE, (url) =>
    withChromium(async (browser) => {
      const open = async (address = url) => {
        const page = await browser.open(address);
        await page.getByRole("application", { name: "Canvas" }).waitFor();
        return page;
      };
      await use({ ...browser, url, open });
    }, options),
  );
}

/** Runs `use` with one tab of the designer. */
export function withPage(use, options) {
  return withBrowser(async (browser) => use(await browser.open(), browser), options);
}
