// Finding, reading and repairing instances, and administering people, on one server.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import test from "node:test";
import { audit } from "./audit.js";
import * as ui from "./console.js";
import { PASSWORD, PHONE, withConsole } from "./console.js";
import { button, download, eventually, shape } from "./designer.js";

const dialog = (page) => page.locator(".console dialog[open]");
const rows = (page) => page.locator(".console tbody tr");
const column = (page, index) => rows(page).locator(`td:nth-child(${index})`).allInnerTexts();
const marks = (page, name) => shape(page, name).getAttribute("aria-description");
const expectMarks = (page, name, pattern) => eventually(async () => pattern.test(await marks(page, name)) || marks(page, name), true);
const choose = (scope, name, label) => ui.field(scope, name).selectOption({ label });

/** Submits the open dialog, and waits for it to close. */
async function confirm(page, name) {
  await button(dialog(page), name).click();
  await dialog(page).waitFor({ state: "detached" });
}

const order = (approval) => ({
  id: "order",
  name: "Order",
  variables: [
    { name: "total", type: "number", label: "Total", input: "optional" },
    { name: "note", type: "string", input: "optional" },
  ],
  body: {
    id: "all",
    kind: "sequence",
    steps: [
      { id: "charge", name: "Charge card", kind: "invoke", topic: "charge", retry: { attempts: 1 } },
      { ...approval, kind: "task" },
      { id: "ship", name: "Ship", kind: "call", process: "shipping" },
    ],
  },
});
const SHIPPING = { id: "shipping", name: "Shipping", body: { id: "arrival", name: "Arrival", kind: "receive", message: "arrived", output: [] } };

/** Starts an order for each reference, and gives their ids by it. */
async function startOrders(server, orders) {
  await server.deploy(SHIPPING);
  await server.deploy(order({ id: "approve", name: "Approve" }));
  const ids = {};
  for (const [businessKey, variables] of Object.entries(orders)) ids[businessKey] = (await server.call("start", { process: "order", businessKey, variables })).id;
  return ids;
}

async function serveJobs(server, operation, outcome = {}) {
  const jobs = await server.call("acquireJobs", { topic: "charge", worker: "till", limit: 50 });
  for (const { job } of jobs) await server.call(operation, { job: job.id, worker: "till", ...outcome });
  return jobs.length;
}

test("a broken service is found, its incidents are repaired, and the lists are exported", () =>
  withConsole(async ({ server, enter, errors }) => {
    const orders = { "=1+1": { total: -5, note: 'a "b",\nc' }, "007": { total: 20, note: "20" }, "A-3": { total: 300 }, "A-4": { total: 400 }, "A-5": {} };
    const ids = await startOrders(server, orders);
    await serveJobs(server, "failJob", { message: "<b>Gateway</b> is down" });
    await server.call("start", { process: "order", businessKey: "A-6" });
    await server.addUser("olga", [], ["operator"]);
    const page = await enter("olga", "#/operate");
    await eventually(() => column(page, 1), ["A-6", "A-5", "A-4", "A-3", "007", "=1+1"]);

    await choose(page, "State", "Incident");
    await page.getByText("Time and variable").click();
    await ui.field(page, "Variable").fill("total");
    await choose(page, "Comparison", "≤");
    await ui.field(page, "Value").fill("20");
    await eventually(() => column(page, 1), ["007", "=1+1"]);
    await page.reload();
    await eventually(() => column(page, 1), ["007", "=1+1"]);
    await audit(page, "instances");
    const { name, text } = await download(page, "Export as CSV");
    assert.equal(name, "instances.csv");
    assert.deepEqual(text.replace(/\d{4}-[\d-]+T[\d:.]+Z/g, "TIME").split("\r\n"), [
      "\ufeffInstance,Process,Version,Reference,State,Started by,Started,Ended,note,total",
      `#${ids["007"]},order,1,'007,Incident,admin,TIME,,'20,20`,
      `#${ids["=1+1"]},order,1,'=1+1,Incident,admin,TIME,,"a ""b"",\nc",-5`,
      "",
    ]);
    await ui.field(page, "Started before").fill("2001-01-01T00:00");
    await ui.link(page, "Show all").click();
    await ui.field(page, "Find by exact reference").fill("A-3");
    await eventually(() => column(page, 1), ["A-3"]);

    await ui.link(page, "Processes").click();
    await ui.link(page, "Order").waitFor();
    await audit(page, "processes");
    await ui.link(page, "Order").click();
    await eventually(() => rows(page).locator("td").allInnerTexts(), ["Charge card", "1", "5"]);
    await expectMarks(page, "Service call: Charge card", /^Incident, 1 waiting, count 5/);
    await audit(page, "live counts");
    await ui.link(page, "5").click();
    await eventually(() => column(page, 3), Array(5).fill("<b>Gateway</b> is down"));
    assert.equal((await download(page, "Export as CSV")).text.split("\r\n").length, 7);
    await button(rows(page).first(), "Retry").click();
    await eventually(() => rows(page).count(), 4);
    for (const index of [0, 1]) await rows(page).nth(index).getByRole("checkbox").check();
    await audit(page, "incidents");
    await button(page, "Retry selected").click();
    await eventually(() => column(page, 4), [`#${ids["007"]}`, `#${ids["=1+1"]}`]);
    await button(page, "Retry all").click();
    await dialog(page).getByText("2 in all").waitFor();
    await confirm(page, "Retry");
    await page.getByText("No incidents").waitFor();
    assert.equal(await serveJobs(server, "completeJob"), 6);

    const [task] = (await server.call("tasks", { instance: ids["A-3"] })).items;
    await server.call("completeTask", { task: task.id });
    await server.call("send", { name: "arrived", instance: (await server.call("instances", { parent: ids["A-3"] })).items[0].id });
    await eventually(async () => (await server.call("getInstance", { instance: ids["A-3"] })).state, "Completed");
    await page.goto(page.url().replace(/#.*/, "#/operate/processes/order"));
    await expectMarks(page, "Task: Approve", /^Waiting, count 5/);
    await ui.link(page, "Durations").click();
    await eventually(async () => [(await column(page, 1))[0], await column(page, 2)], ["Charge card", ["1", "1", "1"]]);
    await expectMarks(page, "Service call: Charge card", /% of all waiting/);
    await audit(page, "durations");

    const steps = [{ id: "charge", kind: "invoke", topic: "charge", retry: { attempts: 1 } }, { id: "share", kind: "assign", set: [{ to: "n", value: "1 / n" }] }];
    await server.deploy({ id: "split", variables: [{ name: "n", type: "number", initial: "0" }], body: { id: "all", kind: "sequence", steps } });
    for (const outcome of [["completeJob"], ["failJob", { message: "Down" }]]) {
      await server.call("start", { process: "split" });
      await serveJobs(server, ...outcome);
    }
    await page.goto(page.url().replace(/#.*/, "#/operate/incidents"));
    await button(page, "Retry all").click();
    await confirm(page, "Retry");
    await ui.notice(page, /Retried: 1\. Still failing: 1\./);
    await eventually(() => rows(page).locator(".strong").allInnerTexts(), ["Share"]);
    // That is how the server refuses a step that fails.
    errors.splice(0, Infinity, ...errors.filter((error) => !error.includes("status of 500")));
  }));

test("an instance is read step by step, changed, moved, migrated and terminated", () =>
  withConsole(async ({ server, enter }) => {
    const ids = await startOrders(server, { "A-1": { total: 10 }, "A-2": {} });
    const instance = () => server.call("getInstance", { instance: ids["A-1"] });
    await serveJobs(server, "failJob", { message: "Card refused" });
    const page = await enter("admin", `#/operate/instances/${ids["A-1"]}`);
    await expectMarks(page, "Service call: Charge card", /^Incident, Card refused/);
    await audit(page, "instance");
    await button(page, "Change a variable").click();
    await ui.field(page, "Value, as JSON or text").fill("twelve");
    await button(dialog(page), "Save").click();
    await dialog(page).getByRole("alert").waitFor();
    await ui.field(page, "Value, as JSON or text").fill("12");
    await confirm(page, "Save");
    await button(ui.block(page, "Incidents"), "Skip").click();
    await confirm(page, "Skip");
    await expectMarks(page, "Task: Approve", /^Waiting/);

    const total = () => ui.block(page, "Variables").locator("dd").allInnerTexts();
    await eventually(total, ["12"]);
    await button(page, /Charge card called its service/).click();
    await eventually(total, ["10"]);
    await expectMarks(page, "Task: Approve", /^Pending/);
    await page.reload();
    await page.getByText("As they were after step 2").waitFor();
    await ui.field(page, "Step").press("End");
    await eventually(total, ["12"]);

    await button(page, "Suspend").click();
    await button(page, "Resume").waitFor();
    assert.equal((await instance()).suspended, true);
    await button(page, "Resume").click();
    await button(page, /was resumed by admin/).waitFor();

    await server.deploy(order({ id: "review", name: "Review" }));
    await button(page, "Migrate").click();
    await page.getByText("Cannot be migrated").waitFor();
    await ui.field(page, "Approve becomes").waitFor();
    await audit(page, "migration");
    await choose(page, "Approve becomes", "Review");
    await page.getByText("Can be migrated").waitFor();
    assert.equal((await instance()).version, 1);
    await confirm(page, "Migrate");
    await expectMarks(page, "Task: Review", /^Waiting/);

    await button(page, "Move").click();
    await choose(page, "Activity to go on at", "Ship");
    await eventually(() => dialog(page).locator("dd").allInnerTexts(), ["Review", "Ship"]);
    await audit(page, "move");
    await confirm(page, "Move");
    await ui.block(page, "Related instances").getByRole("link").click();
    await ui.block(page, "Messages").getByText("Awaited").waitFor();
    await page.setViewportSize(PHONE);
    await audit(page, "instance on a phone");
    await page.goBack();
    await ui.title(page, "Order: A-1").waitFor();
    await button(page, "Terminate").click();
    await ui.field(page, "Reason").fill("Duplicate");
    await confirm(page, "Terminate");
    await button(page, "Move").waitFor({ state: "detached" });
    assert.equal((await instance()).reason, "Duplicate");

    await page.goto(page.url().replace(/#.*/, "#/operate/processes/order?version=1"));
    await button(page, "Migrate its instances").click();
    await page.getByText("Can be migrated").waitFor();
    await confirm(page, "Migrate");
    assert.equal((await server.call("getInstance", { instance: ids["A-2"] })).version, 2);

    const content = await readFile(new URL("../../engine/bpmn/tests/bpmn/orders.bpmn", import.meta.url), "base64");
    const { definitions } = await server.call("deploy", { files: [{ name: "orders.bpmn", content }] });
    await page.goto(page.url().replace(/#.*/, `#/operate/processes/${definitions[0].process}`));
    await page.locator(".diagram .bpmn .figure").first().waitFor();
  }));

test("an administrator manages groups, users, tokens and tenants", () =>
  withConsole(async ({ server, enter }) => {
    const page = await enter("admin", "#/admin/groups");
    const typePassword = async () => {
      for (const name of ["New password", "New password again"]) await ui.field(page, name).fill(PASSWORD);
    };
    await button(page, "New group").click();
    await ui.field(page, "Id").fill("night shift");
    await ui.field(page, "Operator").check();
    await confirm(page, "Create");
    await eventually(() => column(page, 3), ["Operator"]);
    await audit(page, "groups");

    await ui.link(page, "Users").click();
    await button(page, "New user").click();
    await ui.field(page, "User name").fill("admin");
    await typePassword();
    await button(page, "Create").click();
    await dialog(page).getByText(/exists/).waitFor();
    await audit(page, "new user");
    await ui.field(page, "User name").fill("ann");
    await confirm(page, "Create");
    await ui.field(page, "First name").fill("Ann");
    await ui.field(page, "Deployer").check();
    await button(page, "Save").click();
    await ui.notice(page, "Saved");
    await button(page, "Add to group").click();
    await button(page, "Remove from night shift").waitFor();
    await button(page, "New token").click();
    await ui.field(page, "Name").fill("reports");
    await ui.field(page, "Expires, if ever").fill("2099-01-01T00:00");
    await button(page, "Create").click();
    const headers = { authorization: `Bearer ${await ui.field(page, "Token").inputValue()}` };
    await confirm(page, "I have copied it");
    const whoAmI = () => fetch(`${server.url}/process-api/identity/me`, { headers });
    const { user, groups, roles } = await (await whoAmI()).json();
    assert.deepEqual([user, groups, roles.sort()], ["ann", ["night shift"], ["deployer", "operator", "user"]]);
    await page.getByText(/^Expires in \d+ years/).waitFor();
    await audit(page, "user");
    await button(page, "Revoke").click();
    await confirm(page, "Revoke");
    assert.equal((await whoAmI()).status, 401);
    await button(page, "Set password").click();
    await typePassword();
    await confirm(page, "Set password");
    const ann = await enter("ann", "#/admin");
    await ui.title(ann, "Not found").waitFor();

    await ui.link(page, "Users").click();
    await eventually(() => column(page, 2), ["", "Ann"]);
    await audit(page, "users");
    await ui.field(page, "Find by exact user name").fill("ann");
    await eventually(() => column(page, 1), ["ann"]);
    await ui.link(page, "ann").click();
    await button(page, "Delete").click();
    await confirm(page, "Delete");
    await ui.link(rows(page), "admin").click();
    await ui.field(page, "Administrator").uncheck();
    await button(page, "Save").click();
    await page.getByText("Only another administrator").waitFor();
    assert.deepEqual((await server.call("users")).items.map((it) => [it.id, it.roles]), [["admin", ["admin"]]]);

    await page.goBack();
    await ui.link(page, "Tenants").click();
    await page.getByText("There are no other tenants").waitFor();
    await button(page, "New tenant").click();
    await ui.field(page, "Id").fill("acme");
    await typePassword();
    await confirm(page, "Create");
    await eventually(() => column(page, 1), ["acme"]);
    await audit(page, "tenants");
    const acme = await enter("acme/admin", "#/admin/groups");
    await acme.getByText("There are no groups yet").waitFor();
    assert.equal(await ui.link(acme, "Tenants").count(), 0);
  }));
