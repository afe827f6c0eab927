import assert from "node:assert/strict";
import test from "node:test";
import { audit } from "./audit.js";
import * as ui from "./designer.js";
import { withPage } from "./harness.js";
import * as run from "./run.js";

const REASON = /Large claim\? approved is true and amount 1,250 > 1,000, so Finance approval/;

async function runClaim(page) {
  await run.press(page, "Run a €1,250 claim");
  await run.expectStates(page, { "Service call: Check budget": "Completed", "Task: Manager approval": "Waiting" });
}

test("the first minute: a claim is run, chased after two days, approved role by role and paid", () =>
  withPage(async (page) => {
    await runClaim(page);
    await run.expectText(run.fact(page, "Waiting", "Review"), /Awaits Manager approval/);
    await run.panel(page).getByText("Change", { exact: true }).click();
    await run.submit(page, "Change variables", "Set", { purpose: "Training" });
    await run.expectVariable(page, "purpose", '"Training"');
    await run.press(page, "Skip two days");
    await run.expectText(run.inbox(page), /Manager approval.*Chase the approval/);

    await page.getByRole("combobox", { name: "Acting as" }).selectOption("Directors");
    await run.expectText(run.inbox(page), /^Chase the approval/);
    assert.equal(await ui.button(run.card(page, "Manager approval"), "Complete").count(), 0);
    await audit(page, "inbox");
    await run.complete(page, "Chase the approval");
    await run.expectText(run.inbox(page), /Nothing to do/);
    await run.press(page, "Act as Managers");
    await ui.button(run.card(page, "Manager approval"), "Complete").waitFor();
    await run.complete(page, "Manager approval", { Approve: true });
    await run.expectText(run.timeline(page), REASON);

    await run.start(page, "Expense approval");
    await page.getByRole("combobox", { name: "Acting as" }).selectOption("Finance");
    await run.inbox(page).getByRole("button", { name: "Finance approval Instance 1" }).click();
    await run.complete(page, "Finance approval");
    await run.expectInstance(page, "Completed");
    await run.expectVariable(page, "paid", "true");
  }));

test("a breakpoint stops before its activity and holds the mocks back, and steps go both ways", () =>
  withPage(async (page) => {
    await runClaim(page);
    for (const name of ["Task: Finance approval", "Service call: Pay claim"]) {
      await ui.row(page, name).click();
      await page.keyboard.press("F9");
      await run.expectStates(page, { [name]: "Pending, breakpoint" });
    }
    await run.complete(page, "Manager approval", { Approve: true });
    await run.expectText(run.paused(page), /At a breakpointFinance approval/);
    await run.press(page, "Step back");
    await run.expectText(run.paused(page), REASON);
    await run.expectStates(page, { "Task: Finance approval": "Pending" });

    await run.timeline(page).getByRole("button", { name: /Manager approval completed approved: false → true/ }).click();
    await run.expectText(run.fact(page, "Variables", "approved"), /truewas false/);
    await ui.canvas(page).press(",");
    await run.expectVariable(page, "approved", "false");
    await run.expectStates(page, { "Task: Manager approval": "Waiting" });
    await run.press(page, "Step forward");
    await run.expectStates(page, { "Task: Manager approval": "Completed" });
    await run.press(page, "Continue");
    await run.expectText(run.paused(page), /At a breakpointFinance approval/);
    await page.keyboard.press("F8");

    await run.complete(page, "Finance approval");
    await run.expectText(run.paused(page), /At a breakpointPay claim/);
    await run.expectText(run.list(page), /Instance 1Running/);
    await run.press(page, "Continue");
    await run.expectInstance(page, "Completed");

    await page.getByRole("slider", { name: "Step" }).press("Home");
    await run.expectText(run.paused(page), /step 1 of/);
    await run.timeline(page).getByRole("button", { name: /Check budget completed/ }).click();
    await run.expectText(run.paused(page), /Check budget completed/);
    await run.press(page, "Try another way");
    await run.expectText(run.replay(page), /A copy of Instance 1/);
    await run.complete(page, "Manager approval", { Approve: false });
    await run.expectText(run.timeline(page), /Until approved: approved is false, so it repeats/);
    await run.press(page, "Back to my runs");
    await run.expectText(run.list(page), /Instance 1Completed/);
  }));

test("mocks delay, fail, raise faults and return data, across a reload", () =>
  withPage(async (page) => {
    const post = { id: "post", kind: "invoke", topic: "post", retry: { delay: "PT1M" }, output: [{ to: "receipt", value: "result.id" }] };
    await run.run(page, { id: "ledger", variables: [{ name: "receipt" }], body: post });
    await run.mock(page, "post", "Fail", { Delay: "soon" }, /By hand/);
    await run.expectText(run.panel(page).getByRole("alert"), /The delay is a duration/);
    await run.mock(page, "post", "Fail", { Delay: "2 minutes", Reason: "Busy", Failures: 1, id: 7 }, /Fails 1 time, after 2 minutes/);
    await run.expectStates(page, { "Service call: Post": "Running, The mock answers in 2 minutes" });
    // What has been scrolled half under the clock would count as too small.
    await run.panel(page).evaluate((panel) => panel.scrollTo(0, 0));
    await audit(page, "mocks");
    await page.reload();
    await run.expectStates(page, { "Service call: Post": "Running, The mock answers in 2 minutes" });
    await run.press(page, "Next timer");
    await run.expectStates(page, { "Service call: Post": "Running, Retries in 1 minute" });
    await run.press(page, "+1 hour");
    await run.expectVariable(page, "receipt", "7");
    await run.expectText(run.panel(page), /Took 5 minutes/);

    await run.mock(page, "post", "Fault", { Delay: "", "Fault name": "closed" }, /Raises closed$/);
    await run.start(page, "Ledger");
    await run.expectInstance(page, "Faulted");
    await run.mock(page, "post", "By hand", undefined, /By hand/);
    await run.start(page, "Ledger");
    await run.submit(page, "Post", "Always answer so", { id: 8 });
    await run.expectInstance(page, "Completed");
    await run.start(page, "Ledger");
    await run.expectVariable(page, "receipt", "8");
  }));

test("a run is saved as a scenario and opened again, and an edit that changes its way is flagged", () =>
  withPage(async (page) => {
    await runClaim(page);
    await run.press(page, "+1 day");
    await run.expectText(run.card(page, "Manager approval"), /due in 1 day/);
    await run.complete(page, "Manager approval", { Approve: true });
    await page.reload();
    await run.complete(page, "Finance approval");
    await run.expectInstance(page, "Completed");
    const { name, text } = await ui.download(page, "Save scenario");
    assert.equal(name, "expense.scenario.json");
    const steps = JSON.parse(text).steps.map((step) => step.start ?? step.complete ?? step.wait);
    assert.deepEqual(steps, ["expense", "submit", "P1D", "managerApproval", "financeApproval"]);

    const setLimit = async (limit) => {
      await run.press(page, "Design");
      await ui.row(page, "Switch: Large claim?").click();
      await ui.field(page, "Case 1 condition").fill(`approved && amount > ${limit}`);
      await run.press(page, "Run");
    };
    await setLimit(2000);
    await run.press(page, "Replay Instance 1");
    await run.expectText(run.replay(page), /Divergedat input 4 of 5.*expected Finance approval, found nothing.*amount 1,250 ≤ 2,000/);
    await run.expectText(run.timeline(page).locator("[aria-current]"), /so no case applies Diverges here/);
    await audit(page, "replay");
    await setLimit(1100);
    await run.expectText(run.replay(page), /As expectedin all 5 inputs/);
    await run.press(page, "Back to my runs");

    await run.openScenario(page, text.replace('"wait"', '"wiat"'));
    await run.expectText(ui.notices(page), /Line \d+, column \d+: unknown property wiat. Use wait\?/);
    await run.openScenario(page, text);
    await run.expectText(run.replay(page), /saved.scenario.jsonAs expected.*9 of 11 activities/);
    await run.expectInstance(page, "Completed");
  }));
