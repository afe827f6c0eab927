import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import test from "node:test";
import axe from "axe-core";
import * as ui from "./designer.js";
import { withPage } from "./harness.js";

const exactly = (name) => ({ name, exact: true });
const results = (page) => page.getByRole("region", exactly("Results"));
const load = (page) => page.getByRole("region", exactly("Load"));
const cell = (page, name) => load(page).getByLabel(name, { exact: true });
const status = (page, text) => page.getByRole("status", exactly("Simulation")).getByText(text).waitFor({ timeout: 120_000 });
const sentences = (page) => results(page).locator(".sentence").allTextContents();
const description = (page, name) => ui.shape(page, name).getAttribute("aria-description");

const DESK = {
  id: "desk",
  variables: [{ name: "amount", type: "number", input: "required" }],
  body: {
    id: "large",
    kind: "switch",
    cases: [{ when: "amount > 1000", body: { id: "review", name: "Review", kind: "task", candidateGroups: ["clerks"] } }],
  },
};

async function type(page, name, text) {
  await cell(page, name).fill(text);
  await cell(page, name).press("Enter");
}

async function choose(page, button, name, content) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), ui.button(load(page), button).click()]);
  await chooser.setFiles({ name, mimeType: "text/plain", buffer: Buffer.from(content) });
}

async function audit(page) {
  await page.addScriptTag({ content: axe.source });
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"], rules: { "target-size": { enabled: true } } }));
    assert.deepEqual(violations.flatMap(({ id, nodes }) => nodes.map((node) => `${colorScheme}: ${id} at ${node.target}: ${node.failureSummary}`)), []);
  }
}

test("the example shows its bottleneck, a third manager relieves it, and a slow case opens in Run", () =>
  withPage(async (page) => {
    await ui.button(page, "Capacity").click();
    await type(page, "Replications", "1");
    await status(page, "Up to date");
    assert.match((await sentences(page))[0], /^Managers are overloaded: 2\d\d tasks × .* 2 people supply 16\. The queue never settles/);
    assert.match(await description(page, "Task: Manager approval"), /^Waits [\d.]+ [dh], 9[\d.]+% of all waiting/);
    await results(page).getByRole("img", { name: /^Cases in progress: .* at most\.$/ }).waitFor();

    await ui.button(page, "Compare with").click();
    await ui.pick(page, "Add one to managers");
    await results(page).getByRole("heading", exactly("With 3 in managers")).waitFor({ timeout: 120_000 });
    assert.match((await sentences(page))[1], /^Every queue settles\. Managers are busy \d\d% of the time/);
    const before = await description(page, "Task: Manager approval");
    await ui.button(page, "On the canvas: With 3 in managers").click();
    await ui.eventually(async () => (await description(page, "Task: Manager approval")) !== before, true);
    await audit(page);

    await results(page).getByRole("button", { name: /^Open in Run/ }).first().click();
    await ui.eventually(() => ui.button(page, "Run").getAttribute("aria-current"), "true");
    await ui.eventually(async () => (await description(page, "Task: Chase the approval")).split(",")[0], "Completed");
    await ui.button(page, "Design").click();
    assert.doesNotMatch(await description(page, "Task: Manager approval"), /Waits/);
  }));

test("the bottleneck example compares batching off and on", () =>
  withPage(async (page) => {
    await ui.openFile(page, "bottleneck.tabane.json", await readFile(new URL("../../examples/bottleneck.tabane.json", import.meta.url)));
    await ui.button(page, "Capacity").click();
    await status(page, "Up to date");
    const [off, on] = await sentences(page);
    assert.match(off, /^Examiners are overloaded/);
    assert.match(on, /^Every queue settles/);
    await results(page).getByRole("table", exactly("Waiting and working · Batching on")).getByRole("columnheader", exactly("Batch")).waitFor();
  }));

test("a guessed load is edited, kept, saved, and filled from files", () =>
  withPage(async (page) => {
    await ui.openFile(page, "desk.tabane.json", DESK);
    await ui.button(page, "Capacity").click();
    await ui.eventually(() => load(page).getByText("guess", { exact: true }).count(), 3);
    await type(page, "Review: Takes", "soon");
    await load(page).getByText("Write 6 min").waitFor();
    for (const [name, text] of [["Review: Takes", "6 minutes"], ["Arrivals", "5 min"], ["Clerks: How many", "0"]]) await type(page, name, text);
    await results(page).getByRole("alert").getByText("expected a whole number from 1").waitFor();
    assert.equal(await cell(page, "Clerks: How many").getAttribute("aria-invalid"), "true");
    await audit(page);
    await type(page, "Clerks: How many", "1");
    await type(page, "Cases", "100");
    await choose(page, "CSV cases", "claims.csv", "\uFEFFClaims;\r\nAmount;Who\r\n1.250,50;Kim\r\n80;Ann\r\n");
    await results(page).getByText("is no input").waitFor();
    await type(page, "Ignored columns", "Who");
    await status(page, "Up to date");
    assert.match((await sentences(page))[0], /^Clerks are busy 60% of the time/);

    await page.reload();
    await status(page, "Up to date");
    assert.match((await sentences(page))[0], /^Clerks are busy 60% of the time/);
    const file = await ui.download(page, "Save load");
    const saved = JSON.parse(file.text);
    assert.deepEqual([file.name, saved.durations, saved.guesses], ["desk.load.json", { review: "PT6M" }, undefined]);

    await choose(page, "Open load", "broken.json", "{");
    await ui.notices(page).getByText("The load is unchanged").waitFor();
    await choose(page, "Open load", "other.json", JSON.stringify({ ...saved, durations: { review: "PT3M", gone: "PT1M" } }));
    await ui.button(results(page), "Remove it").click();
    await status(page, "Up to date");
    assert.match((await sentences(page))[0], /^Clerks are busy 30% of the time/);
  }));

test("a long simulation shows its progress, leaves the page free, and can be canceled", () =>
  withPage(async (page) => {
    await ui.openFile(page, "desk.tabane.json", DESK);
    await ui.button(page, "Capacity").click();
    await status(page, "Up to date");
    await choose(page, "Open load", "long.json", JSON.stringify({ cases: 100_000_000, arrivals: "PT1S" }));
    await page.waitForFunction(() => document.querySelector("progress")?.value > 0);
    await ui.button(page, "Cancel").click();
    await status(page, "Out of date");
    await ui.eventually(() => page.workers().length, 0);
    await ui.button(page, "Simulate").click();
    await status(page, "Simulating");
    await ui.button(page, "Design").click();
    await ui.eventually(() => page.workers().length, 0);
  }));
