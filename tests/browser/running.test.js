import assert from "node:assert/strict";
import test from "node:test";
import * as ui from "./designer.js";
import { withPage } from "./harness.js";
import * as run from "./run.js";

const { sequence, task } = run;

test("a process built in the page runs down two paths, across a reload, to its end", () =>
  withPage(async (page) => {
    await ui.buildOrderProcess(page);
    await run.press(page, "Run");
    await run.submit(page, "Start Order handling", "Start", { total: 5000 });
    await run.expectStates(page, { "Task: Take order": "Waiting, Sales", "Task: Pack": "Pending" });
    await run.complete(page, "Take order");
    await run.expectStates(page, { "Service call: Reserve stock": "Running", "Task: Pack": "Pending, Awaits Reserve stock" });

    await run.start(page, "Order handling", { total: 40 });
    await run.complete(page, "Take order");
    await run.answer(page, "Reserve stock");

    await page.reload();
    await run.expectVariable(page, "total", "40");
    await run.expectStates(page, { "Service call: Reserve stock": "Completed", "Link: Reserve stock → Pack": "true", "Task: Pack": "Waiting" });
    await run.complete(page, "Pack");
    await run.answer(page, "Charge card");
    await run.expectInstance(page, "Completed");
    await run.expectStates(page, { "Task: Approve": "Skipped", "Set variables: Count reminder": "Completed, count 2", "Service call: Charge card": "Completed" });
    await run.expectVariable(page, "reminders", "2");

    await run.select(page, "Instance 1");
    await run.answer(page, "Reserve stock");
    await run.complete(page, "Pack");
    await run.complete(page, "Approve");
    await run.submit(page, "Charge card", "Raise fault", { "Fault name": "cardRefused" });
    await run.expectStates(page, { "Service call: Charge card": "Faulted, Fault cardRefused", "Scope: Payment": "Handling fault" });
    await page.reload();
    await run.complete(page, "Invoice by hand");
    await run.expectInstance(page, "Completed");
    await run.expectStates(page, { "Task: Approve": "Completed", "Task: Invoice by hand": "Completed", "Scope: Payment": "Completed" });
    assert.match(await ui.row(page, "Service call: Charge card").innerText(), /Faulted/);
  }));

test("the expense approval is chased after two days, reworked and paid", () =>
  withPage(async (page) => {
    await run.press(page, "Run");
    await run.press(page, "Start");
    await run.expectVariable(page, "amount", "1250");
    await run.submit(page, "Submit claim", "Complete", { "Amount (€)": -5 });
    await run.expectText(run.card(page, "Submit claim").getByRole("alert"), /Must be at least 0/);
    await run.complete(page, "Submit claim", { "Amount (€)": 1300 });
    await run.expectText(run.fact(page, "Variables", "amount"), /1300was 1250/);
    await run.answer(page, "Check budget");
    await run.expectText(run.fact(page, "Variables", "amount"), /1300$/);

    await run.card(page, "Manager approval").getByRole("checkbox").check();
    await run.press(page, "+1 day");
    await run.expectStates(page, { "Task: Manager approval": "Waiting, Managers · due in 1 day" });
    assert.equal(await run.card(page, "Chase the approval").count(), 0);
    await run.press(page, "Next timer");
    await run.complete(page, "Chase the approval");
    assert.ok(await run.card(page, "Manager approval").getByRole("checkbox").isChecked(), "a refresh keeps what was filled in");
    await run.complete(page, "Manager approval");
    await run.complete(page, "Finance approval", { Approve: false });
    await run.expectStates(page, { "Task: Submit claim": "Waiting", "Task: Finance approval": "Pending, count 1", "While loop: Until approved": "Running, approved is false, so it repeats, count 2" });

    await run.complete(page, "Submit claim", { "Amount (€)": 900 });
    await run.answer(page, "Check budget");
    await run.complete(page, "Manager approval", { Approve: true });
    await run.answer(page, "Pay claim", { paid: { option: "Yes" } });
    await run.expectInstance(page, "Completed");
    await run.expectVariable(page, "paid", "true");
    await ui.shape(page, "Task: Finance approval").click();
    await run.expectText(run.fact(page, "Selected activity", "Engine state"), /Omitted/);
    const story = await run.timeline(page).innerText();
    assert.match(story, /Manager approval completed after 2 days/);
    assert.doesNotMatch(story, /managerApproval|P2D|#/);
  }));

test("a draft with errors is refused, with the way to each", () =>
  withPage(async (page) => {
    await run.run(page, { id: "broken", body: { id: "loop", kind: "while", condition: "amont > 1", body: task("work") } });
    await run.expectText(run.panel(page), /cannot run while it has errors/);
    await run.panel(page).getByRole("button", { name: /amont is unknown/ }).click();
    assert.equal(await ui.field(page, "Condition").inputValue(), "amont > 1");
  }));

test("messages start an instance, find it by its key and get replies, and a signal reaches all", () =>
  withPage(async (page) => {
    const correlate = (key, initiate) => [{ set: "order", key, initiate }];
    await run.run(page, {
      id: "sale",
      variables: [{ name: "sum", type: "number" }],
      correlationSets: [{ name: "order" }],
      body: sequence(
        { id: "ordered", kind: "receive", message: "order", start: true, output: [], correlate: correlate("message.id", "yes") },
        { id: "confirm", kind: "reply", message: "order", data: { accepted: "true" } },
        { id: "paid", kind: "receive", message: "payment", output: [{ to: "sum", value: "message.total" }], correlate: correlate("message.order.id") },
        { id: "opening", kind: "wait", signal: "opened" },
        { id: "thank", kind: "reply", message: "payment", data: "sum * 2" },
      ),
    });
    for (const id of ["A-7", "B-8"]) {
      await run.press(page, "New instance");
      await run.send(page, "Message order", { id });
      await run.expectText(run.fact(page, "Replies", "order"), /{"accepted":true}/);
      await run.expectStates(page, { "Receive: Paid": "Waiting, Awaits message payment" });
      assert.equal(await run.card(page, "Message payment").getByRole("textbox", { name: "order.id" }).inputValue(), id);
      await run.send(page, "Message payment", { total: 21 });
      await run.expectText(run.fact(page, "Replies", "payment"), /No reply yet/);
    }
    await run.send(page, "Signal opened");
    await run.expectText(run.fact(page, "Replies", "payment"), /42/);
    await run.select(page, "Instance 1");
    await run.expectInstance(page, "Completed");
  }));

test("a batch is held, fills, gives up a member, is claimed and completes for all", () =>
  withPage(async (page) => {
    const batch = { key: "product", max: 4, min: 2, maxWait: "PT4H" };
    await run.run(page, {
      id: "lab",
      variables: [{ name: "product", type: "string", input: "required" }, { name: "verdict" }],
      body: task("inspect", { batch, form: [{ name: "verdict", type: "string", options: ["pass", "fail"], required: true }] }),
    });
    for (const [product, state] of [["tea", "1 of 4 · held"], ["rice", "1 of 4 · held"], ["tea", "2 of 4 · open"], ["tea", "3 of 4 · open"]]) {
      await run.start(page, "Lab", { product });
      await run.expectStates(page, { "Task: Inspect": `Waiting, Batch ${state}` });
    }
    await ui.button(run.card(page, "Inspect").getByRole("listitem", { name: "Instance 3" }), "Take out").click();
    await run.expectText(run.card(page, "Inspect"), /Batch 2 of 4 · open/);
    await run.press(page, "Claim");
    await run.expectStates(page, { "Task: Inspect": "Waiting, Batch 2 of 4 · claimed" });
    await run.start(page, "Lab", { product: "tea" });
    await run.expectStates(page, { "Task: Inspect": "Waiting, Batch 1 of 4 · held" });

    await run.select(page, "Instance 4");
    await run.complete(page, "Inspect", { verdict: { option: "pass" } });
    await run.select(page, "Instance 1");
    await run.expectInstance(page, "Completed");
    await run.expectVariable(page, "verdict", '"pass"');
    await run.select(page, "Instance 3");
    await run.expectInstance(page, "Running");
  }));

test("failures are retried and become incidents, which are repaired or skipped", () =>
  withPage(async (page) => {
    await run.run(page, {
      id: "ledger",
      variables: [{ name: "rate", initial: "'high'" }, { name: "fee" }],
      body: sequence(
        { id: "post", kind: "invoke", topic: "post", retry: { attempts: 2, delay: "PT1M" } },
        { id: "price", kind: "assign", set: [{ to: "fee", value: "rate * 2" }] },
        { id: "notify", kind: "function", function: "notify" },
      ),
    });
    await run.submit(page, "Post", "Fail attempt", { Reason: "Timed out" });
    await run.expectStates(page, { "Service call: Post": "Running, Retries in 1 minute" });
    await run.press(page, "Next timer");
    await run.expectStates(page, { "Service call: Post": "Running, Awaits an answer" });
    await run.submit(page, "Post", "Fail attempt");
    await run.expectInstance(page, "Incident");
    await run.expectStates(page, { "Service call: Post": "Incident, Timed out" });
    await run.expectText(run.card(page, "Incident in Post"), /Timed out/);
    await run.submit(page, "Incident in Post", "Retry");
    await run.answer(page, "Post");

    await run.submit(page, "Incident in Price", "Retry", { rate: 4 });
    await run.expectVariable(page, "fee", "8");
    await run.submit(page, "Notify", "Fail for good", { Reason: "Gone" });
    await run.submit(page, "Incident in Notify", "Skip");
    await run.expectInstance(page, "Completed");
  }));

test("parallel repetitions are counted, and have variables of their own", () =>
  withPage(async (page) => {
    await run.run(page, { id: "poll", body: { id: "each", kind: "forEach", in: "['a', 'b', 'c']", item: "voter", parallel: true, body: task("vote") } });
    await run.expectStates(page, { "Task: Vote": "Waiting, 3 under way, count 3" });
    await ui.button(run.card(page, "Vote").first(), "Complete").click();
    await run.expectStates(page, { "Task: Vote": "Waiting, 2 under way, count 3" });
    await run.expectVariable(page, "voter", '"b"\n"c"', "Variables of Vote");
  }));

test("a cron timer starts instances in its own time zone", () =>
  withPage(async (page) => {
    await run.run(page, { id: "morning", startTimers: [{ every: "0 9 * * *", zone: "Asia/Kolkata" }], body: task("open") });
    await run.press(page, "Next timer");
    await run.select(page, "Instance 1");
    await run.expectText(run.clock(page), /3:30\sAM/);
  }, { timezoneId: "UTC", locale: "en-US" }));

test("an endless loop leaves the page usable, and can be terminated", () =>
  withPage(async (page) => {
    const count = { id: "count", kind: "assign", set: [{ to: "turns", value: "turns + 1" }] };
    await run.run(page, { id: "forever", variables: [{ name: "turns", initial: "0" }], body: { id: "loop", kind: "while", condition: "true", body: count } });
    const turns = async () => Number(await run.fact(page, "Variables", "turns").locator(".value").innerText());
    const first = await turns();
    await ui.eventually(async () => (await turns()) > first, true);
    await run.press(page, "Terminate");
    await run.expectInstance(page, "Terminated");
    await run.expectText(run.timeline(page), /Step (\d+) of \1.*Forever ended/);
    await run.expectStates(page, { "While loop: Loop": "Canceled" });
    assert.ok((await run.timeline(page).getByRole("listitem").count()) <= 200);
  }));

test("an endless loop that is left alone stops as an incident, and goes on once repaired", () =>
  withPage(async (page) => {
    const loop = { id: "loop", kind: "while", condition: "more", body: { id: "idle", kind: "empty" } };
    await run.run(page, { id: "forever", variables: [{ name: "more", initial: "true" }], body: loop });
    await run.card(page, "Incident in Forever").getByText("endless loop").waitFor({ timeout: 120_000 });
    await run.submit(page, "Incident in Forever", "Retry", { more: "false" });
    await run.expectInstance(page, "Completed");
  }));

test("hostile text stays text", () =>
  withPage(async (page) => {
    const attack = "<img src=x onerror=document.title='owned'>";
    const form = [{ name: "remark", type: "string", label: attack }, { name: "kind", type: "string", options: [attack] }];
    await run.run(page, {
      id: "hostile",
      variables: [{ name: "remark" }, { name: "kind" }],
      body: sequence(task("read", { name: attack, description: attack, form }), { id: "call", kind: "invoke", topic: attack }),
    });
    await run.complete(page, attack, { [attack]: attack, kind: { option: attack } });
    await run.expectVariable(page, "remark", JSON.stringify(attack));
    await run.submit(page, "Call", "Raise fault", { "Fault name": attack, Reason: attack });
    await run.expectInstance(page, "Faulted");
    assert.ok((await run.timeline(page).innerText()).includes(`raised the fault ${attack}`));
    assert.equal(await page.locator("img").count(), 0);
  }));

test("a call waits for another process, and takes its result", () =>
  withPage(async (page) => {
    await run.run(page, { id: "shipping", variables: [{ name: "to", input: "required" }, { name: "parcel" }], body: task("pack", { form: [{ name: "parcel", type: "string" }] }) });
    await run.card(page, "Start Shipping").waitFor();
    const ship = { id: "ship", kind: "call", process: "shipping", input: { to: "'Oslo'" }, output: [{ to: "tracking", value: "result.parcel" }] };
    await run.run(page, { id: "order", variables: [{ name: "tracking" }], body: ship });
    await run.expectText(run.fact(page, "Waiting", "Ship"), /Awaits process shipping/);
    await run.press(page, "Waits for Instance 2");
    await run.expectVariable(page, "to", '"Oslo"');
    await run.complete(page, "Pack", { parcel: "P-1" });
    await run.press(page, "Called by Instance 1");
    await run.expectInstance(page, "Completed");
    await run.expectVariable(page, "tracking", '"P-1"');

    const saved = JSON.parse((await ui.download(page, "Save scenario")).text);
    assert.deepEqual(saved.definitions, ["order.tabane.json", "shipping.tabane.json"]);
    await run.openScenario(page, JSON.stringify(saved));
    await run.expectText(run.replay(page), /As expected/);
  }));

test("a pick takes whichever comes first", () =>
  withPage(async (page) => {
    const branches = [{ id: "paid", name: "Paid", message: "payment", body: task("thank") }, { id: "late", name: "Late", timer: { after: "P14D" }, body: task("remind") }];
    await run.run(page, { id: "invoice", body: { id: "outcome", kind: "pick", branches } });
    await run.expectText(run.fact(page, "Waiting", "Late"), /Fires in 14 days/);
    await run.expectText(run.fact(page, "Waiting", "Paid"), /Awaits message payment/);
    await run.send(page, "Message payment");
    await run.expectStates(page, { "Task: Thank": "Waiting", "Task: Remind": "Skipped" });
    await run.start(page, "Invoice");
    await run.press(page, "Next timer");
    await run.expectStates(page, { "Task: Thank": "Skipped", "Task: Remind": "Waiting" });
    assert.equal(await run.card(page, "Message payment").count(), 0);
  }));

test("one answer to a batch of jobs serves every member", () =>
  withPage(async (page) => {
    const variables = [{ name: "to", input: "required" }, { name: "lorry" }];
    await run.run(page, { id: "delivery", variables, body: { id: "ship", kind: "invoke", topic: "ship", batch: { key: "to", max: 2 } } });
    for (const state of ["1 of 2 · open", "2 of 2 · full"]) {
      await run.start(page, "Delivery", { to: "Rome" });
      await run.expectStates(page, { "Service call: Ship": `Running, Batch ${state}` });
    }
    await run.answer(page, "Ship", { lorry: 7 });
    await run.select(page, "Instance 1");
    await run.expectInstance(page, "Completed");
    await run.expectVariable(page, "lorry", "7");
    const { steps } = JSON.parse((await ui.download(page, "Save scenario")).text);
    assert.equal(steps.filter((step) => step.start).length, 2);
  }));
