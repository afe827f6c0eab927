// Follows the tutorial from top to bottom. It saves a block if the paragraph before it says "Save … as `name`:", and runs
// each shell block. That must print the text block after it, or nothing, and succeed unless its paragraph ends in "fails:".

import assert from "node:assert/strict";
import test from "node:test";
import { startPostgres } from "../browser/postgres.js";
import { examples } from "./manual.js";
import { assertShown, openShell } from "./shell.js";

test("the tutorial's commands print what it shows", { timeout: 120_000 }, async (t) => {
  const postgres = startPostgres();
  t.after(postgres.stop);
  const standIns = { "postgres://tabane:secret@db.example.com/tabane": await postgres.ask("url") };
  const shell = await openShell(t, { standIns, path: [await postgres.ask("bin")] });

  const steps = examples("docs/tutorial.md").filter(({ language }) => language !== "text");
  assert.ok(steps.some(({ output }) => output));
  for (const step of steps) {
    if (step.language === "sh") {
      const { printed, failed } = await shell.attempt(step.code);
      assertShown(printed, step);
      assert.equal(failed, step.lead.endsWith("fails:"), `whether ${step.place} fails`);
    } else {
      const [, name] = step.lead.match(/Save \w+ as\s`(.+)`:$/) ?? assert.fail(`${step.place} is neither run nor saved`);
      await shell.save(name, step.code);
    }
  }
});
