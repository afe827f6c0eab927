// One process goes all the way, through the page alone: from design into use, and from use back to design.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import test from "node:test";
import { audit } from "./audit.js";
import * as ui from "./console.js";
import { BINARY, withConsole } from "./console.js";
import * as designer from "./designer.js";
import { button, eventually, shape } from "./designer.js";
import { withBrowser } from "./harness.js";
import * as run from "./run.js";

const load = (page) => ui.block(page, "Load");
const cell = (page, name) => load(page).getByLabel(name, { exact: true });
const basis = (page, name) => load(page).locator(".line", { has: page.getByLabel(name, { exact: true }) });
const banner = (page) => ui.block(page, "Deployed version");
const simulated = (page) => page.getByRole("status", { name: "Simulation" }).getByText("Up to date").waitFor();

async function designPurchase(page) {
  await designer.startBlank(page, "Purchase");
  for (const [index, [name, type]] of [["item", "Text"], ["price", "Number"]].entries()) {
    await button(designer.inspector(page), "Add variable").click();
    await page.keyboard.type(name);
    await designer.field(page, `Variable ${index + 1} type`).selectOption(type);
    await designer.field(page, `Variable ${index + 1} start form`).selectOption("Required");
  }
  await designer.add(page, "to Purchase", "approval Approve purchase @managers", "");
  await designer.field(page, "Batch like work together").check();
  await designer.field(page, "Batch key").fill("item");
  await designer.add(page, "after Approve purchase", "if approved", "");
  await designer.add(page, "to approved of Approved?", "service Place order", "");
  await designer.expectProblems(page, "No problems");
}

/** A worker, which is no part of the page. Gives how many jobs it found. */
async function serveOrders(server, operation, outcome) {
  const jobs = await server.call("acquireJobs", { topic: "placeOrder", worker: "shop", limit: 10 });
  for (const { job } of jobs) await server.call(operation, { job: job.id, worker: "shop", ...outcome });
  return jobs.length;
}

async function expectToPass(files) {
  const folder = await mkdtemp(path.join(tmpdir(), "tabane-scenario-"));
  try {
    for (const { name, text } of files) await writeFile(path.join(folder, name), text);
    assert.match(execFileSync(BINARY, ["test", folder], { encoding: "utf8" }), /passed: 1, failed: 0/);
  } finally {
    await rm(folder, { recursive: true });
  }
}

test("a process is designed, deployed, used, broken, repaired, and taken back to the designer", () =>
  withConsole(async ({ server, enter }) => {
    await Promise.all([server.addUser("ann"), server.addUser("bob"), server.addUser("meg", ["managers"])]);
    const [page, ann, bob, meg] = await Promise.all(["admin", "ann", "bob", "meg"].map((user) => enter(user)));
    await ui.link(page, "Designer").click();
    await designPurchase(page);
    await button(page, "Deploy").click();
    await button(page, "Deploy version 1").click();
    await page.getByText("The draft is deployed.").waitFor();

    const request = (user, reference, Item, Price) => ui.submit(user, "Purchase", { Item, Price, "Reference, if you have one": reference });
    await request(ann, "P-1", "Chair", "120");
    await request(bob, "P-2", "Chair", "4,000");
    await request(ann, "P-3", "Chair", "90");
    await ui.openTask(meg, /Batch of 3.*Chair/s);
    await button(meg, "Claim").click();
    await button(meg, "Release").waitFor();
    await ui.block(meg, "Your decision").getByLabel("Yes").check();
    await button(meg, "Complete").click();
    await ui.notice(meg, "Completed: Approve purchase");

    assert.equal(await serveOrders(server, "failJob", { message: "The shop is down", permanent: true }), 3);
    await ui.go(page, "Operate");
    await ui.link(page, "Incidents").click();
    await eventually(() => page.getByText("The shop is down").count(), 3);
    await button(page, "Retry all").click();
    await button(page.locator(".console dialog[open]"), "Retry").click();
    await page.getByText("No incidents").waitFor();
    assert.equal(await serveOrders(server, "completeJob"), 3);
    await bob.getByText("Completed", { exact: true }).first().waitFor();
    await Promise.all([ann, bob, meg].map((it) => it.close()));

    // The draft moves on, and nothing from production may replace it unasked.
    await ui.link(page, "Designer").click();
    await designer.rename(page, "Service call: Place order", "My unfinished idea");
    await button(page, "Console").click();
    await ui.go(page, "Operate");
    await ui.link(page, "P-2").click();
    const story = /started.*by bob.*was claimed.*by meg.*approved: false → true.*failed an attempt: The shop is down.*was retried.*by admin.*ended/s;
    await run.expectText(run.timeline(page), story);
    const instances = await server.call("instances");
    const commands = [];
    page.on("request", (it) => it.headers()["idempotency-key"] && commands.push(it.url()));

    await run.timeline(page).getByRole("button", { name: /stopped with an incident/ }).click();
    await ui.link(page, "Open in the debugger").click();
    await run.expectText(run.paused(page), /Place order stopped with an incident: The shop is down/);
    await run.expectStates(page, { "Service call: Place order": "Incident", "Task: Approve purchase": "Completed" });
    await run.expectText(run.timeline(page), story);
    await run.expectText(banner(page), /A copy of P-2, on version 1.*Your draft is unchanged/);
    await run.timeline(page).getByRole("button", { name: /Approve purchase completed/ }).click();
    await run.expectVariable(page, "approved", "true");
    await run.press(page, "Step back");
    await run.expectVariable(page, "approved", "false");
    await shape(page, "Service call: Place order").click();
    await run.press(page, "Add breakpoint");
    await run.press(page, "Continue");
    await run.expectText(run.paused(page), /At a breakpoint.*Place order called its service/);
    await run.press(page, "Remove breakpoint");
    const scenario = await designer.download(page, "Save scenario");
    assert.deepEqual(JSON.parse(scenario.text).steps.map((step) => Object.keys(step)[0]).filter((verb) => verb !== "wait"), ["start", "complete", "fail", "retry", "complete"]);

    await run.press(page, "Design");
    await shape(page, "Service call: My unfinished idea").waitFor();
    await page.goBack();
    await ui.link(page, "Open in the debugger").click();
    await run.press(page, "Edit this version");
    await shape(page, "Switch: Approved?").click();
    await expectToPass([scenario, await designer.download(page)]);
    await designer.field(page, "Case 1 condition").fill("approved && price < 1000");
    await run.press(page, "Run");
    await run.press(page, "Replay P-2");
    await run.expectText(run.replay(page), /Diverged.*price 4,000/s);

    await run.press(page, "Capacity");
    await cell(page, "Arrivals").fill("7 a day");
    await cell(page, "Arrivals").press("Enter");
    await button(page, "Console").click();
    await ui.go(page, "Operate");
    await ui.link(page, "Processes").click();
    await ui.link(page, "Purchase").click();
    await ui.link(page, "Simulate with real cases").click();
    await run.expectText(ui.block(page, "From history"), /real cases of version 1: 3 in all/);
    await run.expectText(banner(page), /Version 1, as it is deployed. Your draft is unchanged/);
    await run.expectText(basis(page, "Approve purchase: Set-up"), /guess.*From claim to completion. Observed: 1$/);
    assert.deepEqual([await cell(page, "Managers: How many").inputValue(), await cell(page, "Place order: Fails").inputValue()], ["1", "50%"]);
    await simulated(page);
    const { samples } = JSON.parse((await designer.download(page, "Save load")).text);
    assert.deepEqual(samples, [120, 4000, 90].map((price) => ({ item: "Chair", price })));

    await run.press(page, "Simulate my draft");
    await banner(page).waitFor({ state: "detached" });
    assert.equal(await cell(page, "Place order: Fails").inputValue(), "50%");
    await run.press(page, "Discard");
    await eventually(() => cell(page, "Arrivals").inputValue(), "7 a day");
    await run.press(page, "From history");
    await eventually(() => cell(page, "Place order: Fails").inputValue(), "50%");
    assert.equal(await banner(page).count(), 0);
    assert.deepEqual([commands, await server.call("instances")], [[], instances]);

    await run.press(page, "Library");
    await button(page.getByRole("listitem", { name: "Purchase" }), "Open").click();
    await shape(page, "Service call: My unfinished idea").waitFor();
  }));

test("without a server, an instance of a BPMN file goes to the debugger and to a simulation as it is drawn", () =>
  withBrowser(async ({ open }) => {
    const page = await open();
    await designer.openFile(page, "orders.bpmn", await readFile(new URL("../../engine/bpmn/tests/bpmn/orders.bpmn", import.meta.url)));
    await run.press(page, "Capacity");
    await run.press(page, "From history");
    await page.getByText("There are no real cases yet").waitFor();
    await ui.go(page, "Deploy");
    await button(page, "Deploy version 1").click();
    await ui.link(page, "New request").first().click();
    await ui.link(page, "Orders").click();
    await button(page, "Submit").click();
    await ui.block(page, "Progress").waitFor();
    await ui.link(page, "Designer").click();
    await designer.startBlank(page, "Something else");
    await button(page, "Console").click();
    await ui.go(page, "Operate");
    await ui.link(page, /^#\d+$/).click();
    await ui.link(page, "Open in the debugger").click();
    await run.expectStates(page, { "User task: Check order": "Waiting" });
    assert.equal(await button(page, "Replay on the draft").count(), 0);
    await audit(page, "a real instance");

    await run.press(page, "Back to the console");
    await ui.link(page, "Version 1").click();
    await ui.link(page, "Simulate with real cases").click();
    await simulated(page);
    await audit(page, "a measured load");
    const kept = () => page.evaluate(() => localStorage.getItem("tabane-load:orders"));
    await cell(page, "Arrivals").fill("7 a day");
    await cell(page, "Arrivals").press("Enter");
    await simulated(page);
    assert.equal(await kept(), null);
    await run.press(page, "Keep in this browser");
    await designer.pick(page, "Keep this load");
    await eventually(async () => JSON.parse(await kept())?.arrivals, { perDay: 7 });
    await page.reload();
    await ui.title(page, "Something else").waitFor();
  }));
