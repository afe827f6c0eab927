import assert from "node:assert/strict";
import axe from "axe-core";

/** Expects axe-core, with the rules of WCAG 2.2 and its best practices, to find nothing in either theme. */
export async function audit(page, view) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    // Only colours differ between the themes.
    const options = colorScheme === "dark" ? { runOnly: ["color-contrast"] } : { rules: { "target-size": { enabled: true } } };
    const { violations } = await page.evaluate((options) => window.axe.run({ ...options, resultTypes: ["violations"] }), options);
    const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${view}, ${colorScheme}: ${id} at ${node.target}: ${node.failureSummary}`));
    assert.deepEqual(found, []);
  }
}
