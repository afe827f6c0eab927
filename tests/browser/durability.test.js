import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import test from "node:test";
import * as ui from "./designer.js";
import { withBrowser, withPage } from "./harness.js";
import * as run from "./run.js";

test("instances and the clock outlive the browser, until the runs are cleared", () =>
  withBrowser(async ({ open, restart }) => {
    let page = await open();
    await run.submitClaim(page);
    await run.start(page, "Expense approval", { "Amount (€)": 70 });
    await run.start(page, "Expense approval", { "Amount (€)": 80 });
    await run.press(page, "Terminate");
    await run.expectInstance(page, "Terminated");
    await run.select(page, "Instance 1");
    await run.press(page, "+1 day");
    await run.expectText(run.card(page, "Manager approval"), /due in 1 day/);
    const [address, time] = [page.url(), await run.clock(page).innerText()];

    await restart();
    page = await open(address);
    await run.expectText(run.card(page, "Manager approval"), /due in 1 day/);
    assert.equal(await run.clock(page).innerText(), time);
    await run.expectText(run.list(page), /Instance 3Terminatedamount\s80.*Instance 2Runningamount\s70.*Instance 1Runningamount\s1250/);

    await run.press(page, "Clear runs");
    await ui.pick(page, "Delete");
    await run.expectText(run.list(page), /None yet/);
    await run.press(page, "Start");
    await run.expectText(run.list(page), /^InstancesInstance 1Running/);
    assert.equal(await run.clock(page).innerText(), time);
  }));

test("an instance of an earlier version is drawn on that version, and the draft is left alone", () =>
  withPage(async (page) => {
    await run.submitClaim(page);
    await run.press(page, "Design");
    await ui.rename(page, "Task: Manager approval", "Team lead approval");
    await run.press(page, "Run");
    await run.press(page, "Start");
    await run.expectStates(page, { "Task: Team lead approval": "Pending" });
    await run.select(page, "Instance 1");
    await run.expectText(run.panel(page), /runs version 1/);
    await run.expectStates(page, { "Task: Manager approval": "Waiting" });
    assert.match((await ui.download(page)).text, /Team lead approval/);
    await page.reload();
    await run.complete(page, "Manager approval");
    await run.press(page, "Design");
    await ui.shape(page, "Task: Team lead approval").waitFor();
  }));

/** Presses a button in every tab at the same moment. */
async function together(buttons) {
  const at = Date.now() + 500;
  const handles = await Promise.all(buttons.map((button) => button.elementHandle()));
  const press = (button, time) => {
    while (Date.now() < time);
    button.click();
  };
  await Promise.all(handles.map((handle) => handle.evaluate(press, at)));
}

test("two tabs that race on a task and on a timer run each step once, and lose nothing", () =>
  withBrowser(async ({ open }) => {
    const count = (id) => ({ id, kind: "assign", set: [{ to: id, value: `${id} + 1` }] });
    const task = (id) => ({ id, kind: "task", assignee: "kim" });
    const steps = [
      task("sign"), count("signed"),
      { id: "pause", kind: "wait", timer: { after: "PT3H" } }, count("fired"),
      { id: "both", kind: "flow", branches: [task("left"), task("right")] },
    ];
    const first = await open();
    await run.run(first, { id: "race", variables: ["signed", "fired"].map((name) => ({ name, initial: "0" })), body: { id: "main", kind: "sequence", steps } });
    await run.expectInstance(first, "Running");
    await ui.expectSaveStatus(first, "Saved");
    const tabs = [first, await open(first.url())];

    await together(tabs.map((tab) => ui.button(run.card(tab, "Sign"), "Complete")));
    for (const tab of tabs) await run.expectText(run.fact(tab, "Waiting", "Pause"), /in 3 hours/);
    const notices = async () => (await Promise.all(tabs.map((tab) => ui.notices(tab).innerText()))).filter((text) => /already/.test(text));
    await ui.eventually(async () => (await notices()).length, 1);
    await together(tabs.map((tab) => ui.button(tab, "Next timer")));
    await together([ui.button(run.card(tabs[0], "Left"), "Complete"), ui.button(run.card(tabs[1], "Right"), "Complete")]);
    for (const tab of tabs) {
      await run.expectInstance(tab, "Completed");
      await run.expectVariable(tab, "signed", "1");
      await run.expectVariable(tab, "fired", "1");
      await run.expectText(run.panel(tab), /Took 3 hours/);
    }

    const before = await run.clock(first).innerText();
    await run.press(tabs[1], "+1 day");
    await ui.eventually(async () => (await run.clock(first).innerText()) === before, false);
    await ui.eventually(async () => new Set(await Promise.all(tabs.map((tab) => run.clock(tab).innerText()))).size, 1);
  }));

test("without IndexedDB, runs go on in memory and the page says so", () =>
  withBrowser(async ({ context, open }) => {
    await context.addInitScript(() => Object.defineProperty(window, "indexedDB", { value: undefined }));
    const page = await open();
    await run.submitClaim(page);
    await page.getByRole("alert").getByText(/unavailable.*Runs are kept in this tab's memory/).waitFor();
    await run.press(page, "Next timer");
    await run.card(page, "Chase the approval").waitFor();
  }));

test("a full IndexedDB refuses the step, keeps the instance and the draft, and offers memory", () =>
  withBrowser(async ({ context, url, open }) => {
    const devtools = await context.newCDPSession(context.pages()[0]);
    await devtools.send("Storage.overrideQuotaForOrigin", { origin: new URL(url).origin, quotaSize: 400_000 });
    const page = await open();
    await ui.rename(page, "Task: Submit claim", "Kept");
    await run.press(page, "Run");
    await run.press(page, "Start");
    await run.submit(page, "Kept", "Complete", { Purpose: randomBytes(400_000).toString("base64") });
    await page.getByRole("alert").getByText("storage is full").waitFor();
    await run.expectStates(page, { "Task: Kept": "Waiting" });
    await run.press(page, "Go on in memory");
    await page.getByRole("alert").getByText("kept in this tab's memory").waitFor();
    await run.press(page, "Start");
    await run.complete(page, "Kept");

    await run.press(page, "Design");
    await page.reload();
    await run.press(page, "Run");
    await run.select(page, "Instance 1");
    await run.expectStates(page, { "Task: Kept": "Waiting" });
  }));
